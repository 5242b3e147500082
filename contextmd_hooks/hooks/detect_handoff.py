"""detect-handoff: reads each prompt, and answers the ones that are meant for contextmd."""

from __future__ import annotations

from ..claude import host, protocol
from ..claude.answer import Answer
from ..claude.events import Expansion, Prompt
from ..session.events import hearing
from ..session.state.store import Session


def on_prompt(event: Prompt) -> Answer:
    if not event.mod:
        host.remove_idle_flag()
    # Holding up a prompt when the context is exhausted would deadlock the session.
    if event.in_subagent or event.context_is_exhausted:
        return Answer()
    session = Session.of(event)
    heard = hearing.note_prompt(session, event)
    if hearing.is_idle(session, heard, event.text):
        return Answer()
    from ..session.events import prompt

    return prompt.handle(session, event, heard)


def on_expansion(event: Expansion) -> Answer:
    """hooks.json sends only `/contextmd:resume` here, for the second part of its handoff."""
    from ..session.events import resume_command

    return resume_command.second_part(Session.of(event), event)


HANDLERS: protocol.Handlers = {Prompt: on_prompt, Expansion: on_expansion}


def main() -> None:
    protocol.serve("detect-handoff", HANDLERS)
