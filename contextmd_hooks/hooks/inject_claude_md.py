"""inject-claude-md: gives the project's instructions to the subagents that Claude Code skips.

One answer holds only so much, so hooks.json runs it once for each `--part`.
"""

from __future__ import annotations

from ..claude import host, protocol
from ..claude.answer import Answer
from ..claude.events import SubagentStart


def on_subagent_start(event: SubagentStart) -> Answer:
    wanted = [name.lower() for name in event.settings["subagents.inject"]]
    is_wanted = "*" in wanted or event.agent_type.lower() in wanted
    if not is_wanted or not host.may_have_instructions(event.start_dir):
        return Answer()
    from ..claude import instructions

    parts = instructions.parts(event.start_dir, event.project)
    number = protocol.part_number() or 1
    if not 1 <= number <= len(parts):
        return Answer()
    return Answer(model=parts[number - 1])


HANDLERS: protocol.Handlers = {SubagentStart: on_subagent_start}


def main() -> None:
    protocol.serve("inject-claude-md", HANDLERS)
