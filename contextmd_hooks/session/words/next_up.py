"""The "Next Up" block that GSD-style workflows print between phases."""

from __future__ import annotations

import re
from itertools import takewhile

from ...claude import messages
from . import markers

_TITLE = re.compile(r"[\W_]{0,12}next up\b[*_ ]*(?:[:—–-](.*)|[\W_]*)$", re.IGNORECASE)
_ALTERNATIVES = re.compile(r"\W*(also|alternative|or\b)", re.IGNORECASE)
_INLINE_COMMAND = re.compile(r"`(/[^`]+)`")
_REMARK = re.compile(r" +(?:—|→|#) ")
_MAX_BLOCK_LINES = 30
_MAX_BLOCK_LENGTH = 6000


def command(reply: str) -> str:
    """The slash command that the block at the end of `reply` names, if there is one."""
    if markers.blocked_because(reply):
        return ""
    block = _up_to_the_alternatives(_last_block(reply))
    if any(line.startswith("#") for line in block):
        return ""  # another section follows, so the reply does not end with the block
    for candidate in _candidates(block):
        name, _ = messages.slash_command(candidate)
        if name and name not in messages.BUILT_IN_COMMANDS:
            return _REMARK.split(candidate)[0].strip()
    return ""


def _last_block(reply: str) -> list[str]:
    """All that follows the last title, beginning with the rest of its own line."""
    lines = [line.strip() for line in reply[-_MAX_BLOCK_LENGTH:].split("\n") if line.strip()]
    lines = lines[-_MAX_BLOCK_LINES:]
    for index in reversed(range(len(lines))):
        title = _TITLE.match(lines[index])
        if title:
            return [title[1] or "", *lines[index + 1 :]]
    return []


def _up_to_the_alternatives(block: list[str]) -> list[str]:
    return list(takewhile(lambda line: not _ALTERNATIVES.match(line), block))


def _candidates(block: list[str]) -> list[str]:
    """The surest come first: a line to itself, then a name with a namespace. Inline, `/health` may be an endpoint."""
    bare_lines = [line.strip("*`> ").removeprefix("- ").strip("`") for line in block]
    alone = [line for line in bare_lines if "`" not in line]
    inline = [span for line in block for span in _INLINE_COMMAND.findall(line)]
    inline.sort(key=lambda span: ":" not in span.split()[0])
    return alone + inline
