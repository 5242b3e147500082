"""persistent-mode: keeps a loop going until its work is checked."""

from __future__ import annotations

from ..claude.protocol import Answer, Event, serve
from ..session.state import loop_state
from ..session.state.store import Session


def handle(event: Event) -> Answer | None:
    if event.agent_id or event.name != "Stop":
        return None
    session = Session.of(event)
    if not loop_state.active(session):
        return None
    from ..session.events import loop_stop
    from ..session.words import keywords

    return None if keywords.context_limit_stop(event) else loop_stop.handle(session, event)


def main() -> None:
    serve("persistent-mode", "Stop", handle)
