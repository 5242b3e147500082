"""inject-claude-md: gives the project's instructions to the subagents that Claude Code skips."""

from __future__ import annotations

import os
import sys

from ..claude.protocol import Answer, Event, serve
from ..core import switches


def handle(event: Event) -> Answer | None:
    wanted = [name.lower() for name in event.settings["subagents.inject"]]
    if "*" not in wanted and event.text("agent_type").lower() not in wanted:
        return None
    if switches.is_on("CLAUDE_CODE_DISABLE_CLAUDE_MDS") or not _may_have_instructions(event.start_dir):
        return None
    from ..claude import instructions

    number = int(sys.argv[-1]) if "--part" in sys.argv else 1
    return Answer(model="".join(instructions.parts(event.start_dir, event.project)[number - 1 : number]))


def _may_have_instructions(folder: str) -> bool:
    folder = os.path.abspath(folder)
    names = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules")
    while not any(os.path.exists(os.path.join(folder, name)) for name in names):
        folder, name = os.path.split(folder)
        if not name:
            return False
    return True


def main() -> None:
    serve("inject-claude-md", "SubagentStart", handle)
