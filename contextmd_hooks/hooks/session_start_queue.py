"""session-start-queue: picks work up in a fresh context. With `--wake` it starts a turn on that work."""

from __future__ import annotations

import sys

from ..claude import protocol
from ..claude.answer import Answer
from ..claude.events import SessionEnd, SessionStart
from ..session.state.store import Session


def on_start(event: SessionStart) -> Answer:
    if event.in_subagent:
        return Answer()
    if "--wake" in sys.argv:
        from ..session.events import waking

        return waking.handle(Session.of(event), event)
    from ..session.events import session_start

    return session_start.handle(Session.of(event), event, protocol.part_number())


def on_end(event: SessionEnd) -> Answer:
    if event.in_subagent:
        return Answer()
    from ..session.events import session_end

    return session_end.handle(Session.of(event), event)


HANDLERS: protocol.Handlers = {SessionStart: on_start, SessionEnd: on_end}


def main() -> None:
    protocol.serve("session-start-queue", HANDLERS)
