"""The lines that a branch adds or changes."""

from __future__ import annotations

import os
import re

from ...core.git import Git

# These fix the form of the diff, whatever the user's git settings are. No added line can then pass for a header.
_OPTIONS = ("-r", "--patch", "--unified=0", "--find-renames", "--no-prefix", "--output-indicator-new=>")
_ROW = re.compile(rb"^(?:\+\+\+ (?P<path>.*)|@@ \S+ \+(?P<first>\d+)(?:,(?P<count>\d+))? )", re.MULTILINE)


class ChangedLines:
    def __init__(self, git: Git, start: str, commit: str) -> None:
        self._by_path: dict[str, list[range]] = {}
        spans: list[range] = []
        for row in _ROW.finditer(git.raw("-c", "core.quotePath=true", "diff-tree", *_OPTIONS, start, commit)):
            if row["path"]:
                spans = self._by_path.setdefault(_unquoted(row["path"]), [])
            elif row["count"] != b"0":
                first = int(row["first"])
                spans.append(range(first, first + int(row["count"] or 1)))

    def touch(self, path: str, first: int, last: int) -> bool:
        """Line 0 stands for the whole file."""
        if not first:
            return path in self._by_path
        return any(span.start <= last and first < span.stop for span in self._by_path.get(path, []))


def _unquoted(name: bytes) -> str:
    """Git puts a tab after a name that has a space, and quotes an unusual one as C does."""
    name = name.removesuffix(b"\t")
    if name.startswith(b'"'):
        name = name[1:-1].decode("unicode_escape").encode("latin-1")
    return os.fsdecode(name)
