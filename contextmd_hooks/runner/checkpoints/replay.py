"""Making a series of changes to a tree in memory, around whatever else has been changed in it."""

from __future__ import annotations

import os

from ...core import snapshot
from ...core.git import Git
from . import checkpoint
from .checkpoint import FileChange, Version


class Replay:
    def __init__(self, git: Git, start: str) -> None:
        """`start` is a commit or a tree."""
        self._git = git
        self.start = start
        self._at_start = checkpoint.files_of(git, start)
        self._now: dict[str, Version | None] = {}

    def apply(self, change: FileChange) -> bool:
        """False if the file has been changed otherwise in the same lines. It then stays as it is."""
        current = self._now.get(change.path, self._at_start.get(change.path))
        if current in (change.old, change.new):
            self._now[change.path] = change.new
            return True
        merged = self._merged(current, change)
        if merged:
            self._now[change.path] = merged
        return merged is not None

    def force(self, change: FileChange) -> None:
        self._now[change.path] = change.new

    def forget(self, path: str) -> None:
        """Leave the file as it was at the start."""
        self._now.pop(path, None)

    def changes(self) -> list[FileChange]:
        """All that differs from the start."""
        found = [FileChange(path, self._at_start.get(path), version) for path, version in sorted(self._now.items())]
        return [change for change in found if change.old != change.new]

    def tree(self) -> str:
        with snapshot.scratch_index(self._git, self.start) as scratch:
            scratch("update-index", "--replace", "-z", "--index-info", stdin=self.index_entries())
            return scratch.write_tree()

    def index_entries(self) -> bytes:
        """The changes, as `git update-index -z --index-info` takes them."""
        entries = []
        # Deletions first: they may clear the way for a folder or file of the same name.
        for change in sorted(self.changes(), key=lambda change: change.new is not None):
            version = change.new or Version("0", "0" * len(self.start))
            entries.append(f"{version.mode} {version.id}\t{change.path}\0")
        return os.fsencode("".join(entries))

    def _merged(self, current: Version | None, change: FileChange) -> Version | None:
        if current is None or change.old is None or change.new is None:
            return None
        versions = (current, change.old, change.new)
        if any(version.mode not in checkpoint.REGULAR_MODES for version in versions):
            return None

        merged = self._git.merge_file(*(self._git.raw("cat-file", "blob", version.id) for version in versions))
        if merged is None:
            return None
        mode = change.new.mode if current.mode == change.old.mode else current.mode
        return Version(mode, self._git("hash-object", "-w", "--stdin", stdin=merged))
