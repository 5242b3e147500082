"""Finding the YAML block that may open a Markdown file. Hooks use this, so it needs no YAML library."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

_OPENING = "---"
_CLOSINGS = ("---", "...")
# A file may also open with a horizontal rule. It is front matter only if a key or a comment comes next.
_KEY_OR_COMMENT = re.compile(r"""\s*(?:[\w"'-][^:]{0,200}:|#)""")


class Parts(NamedTuple):
    # The lines between the two marks. Empty if the file has no front matter.
    front: str
    body: str


def line_count(lines: Iterable[str]) -> int:
    """How many lines the front matter takes, with its marks and any blank lines before it. 0 if there is none."""
    filled = ((number, line.rstrip()) for number, line in enumerate(lines, 1) if line.strip())
    _, first = next(filled, (0, ""))
    if first != _OPENING:
        return 0
    for position, (number, line) in enumerate(filled):
        if line in _CLOSINGS:
            return number
        if position == 0 and not _KEY_OR_COMMENT.match(line):
            return 0
    return 0


def split(content: str) -> Parts:
    lines = content.split("\n")
    count = line_count(lines)
    if not count:
        return Parts(front="", body=content)
    opening = next(index for index, line in enumerate(lines) if line.strip())
    return Parts(front="\n".join(lines[opening + 1 : count - 1]), body="\n".join(lines[count:]))


def flat_values(front: str) -> dict[str, str]:
    """The `key: value` lines of front matter that has no nesting. Keys are put in lower case."""
    values = {}
    for line in front.split("\n"):
        key, _, value = line.partition(":")
        if key.strip():
            values[key.strip().lower()] = value.strip()
    return values
