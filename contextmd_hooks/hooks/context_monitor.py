"""context-monitor: warns as the context fills, and saves the work before it is full."""

from __future__ import annotations

from ..core.protocol import Answer, Event, serve
from ..session import monitor
from ..session.state import Session


def handle(event: Event) -> Answer | None:
    session = Session.of(event)
    if not event.agent_id:
        monitor.observe(session, event)
    if (session.has_had_loop() and _left_to_the_loop(session, event)) or event.agent_id:
        return None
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


def _left_to_the_loop(session: Session, event: Event) -> bool:
    from ..session import loop_state

    if event.name == "Stop":
        return loop_state.owns_stop(session, event)
    if event.name != "PreCompact":
        loop_state.note_activity(session, event)
    return False


def main() -> None:
    serve("context-monitor", "PostToolBatch", handle)
