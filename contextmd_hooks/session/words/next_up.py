"""The "Next Up" block that GSD-style workflows print between phases."""

from __future__ import annotations

import re

from ...claude import messages
from . import markers

_TITLE = re.compile(r"[\W_]{0,12}next up\b[*_ ]*(?:[:—–-](.*)|[\W_]*)$", re.IGNORECASE)
_MAX_BLOCK_LINES = 30


def command(reply: str) -> str:
    """The slash command that the block at the end of `reply` names, if there is one."""
    lines = [line.strip() for line in reply[-6000:].split("\n") if line.strip()][-_MAX_BLOCK_LINES:]
    titles = [(index, title) for index, line in enumerate(lines) if (title := _TITLE.match(line))]
    if not titles or markers.blocked_because(reply):
        return ""
    index, title = titles[-1]
    block = [title[1] or "", *lines[index + 1 :]]
    end = next((i for i, line in enumerate(block) if re.match(r"\W*(also|alternative|or\b)", line, re.I)), len(block))
    if any(line.startswith("#") for line in block[:end]):
        return ""  # another section follows, so the reply does not end with the block
    alone = [line.strip("*`> ").removeprefix("- ").strip("`") for line in block[:end]]
    inline = [span for line in block[:end] for span in re.findall(r"`(/[^`]+)`", line)]
    # A line to itself is surest. Inline, `/health` may be an endpoint, so a namespaced name comes first.
    for candidate in [c for c in alone if "`" not in c] + sorted(inline, key=lambda span: ":" not in span.split()[0]):
        name = messages.slash_command(candidate)[0]
        if name and name not in messages.BUILT_IN_COMMANDS:
            return re.split(r" +(?:—|→|#) ", candidate)[0].strip()
    return ""
