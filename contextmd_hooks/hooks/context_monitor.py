"""context-monitor: warns as the context fills, and saves the work before it is full."""

from __future__ import annotations

from ..core.protocol import Answer, Event, serve
from ..session import monitor
from ..session.state import Session


def handle(event: Event) -> Answer | None:
    if event.agent_id:
        return None
    session = Session.of(event)
    monitor.observe(session, event)
    if event.name in ("PreCompact", "StopFailure"):
        from ..session import wrapup

        wrapup.rescue(session, event)
        return None
    if event.name not in ("PostToolBatch", "PostToolUse", "Stop"):
        return None

    reply = event.text("last_assistant_message") if event.name == "Stop" else None
    usage = monitor.current(session, monitor.batch_tokens(event))
    if crossing := monitor.crossing(session, usage):
        from ..session import wrapup

        return wrapup.crossed(session, usage, *crossing, reply)
    if reply is None:
        return Answer(model=note) if (note := monitor.take_note(session)) else None
    if session.state.wrap or session.state.level == monitor.WRAP_UP:
        from ..session import wrapup

        return wrapup.at_stop(session, usage, reply)
    return None


def main() -> None:
    serve("context-monitor", "PostToolBatch", handle)
