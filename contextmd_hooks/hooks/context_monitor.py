"""context-monitor: warns as the context fills, and saves the work before it is full."""

from __future__ import annotations

from ..claude.protocol import Answer, Event, serve
from ..session.context import monitor
from ..session.state.store import Session


def handle(event: Event) -> Answer | None:
    session = Session.of(event)
    if not event.agent_id:
        monitor.observe(session, event)
    if (session.has_had_loop() and _left_to_the_loop(session, event)) or event.agent_id:
        return None
    if event.name in ("PreCompact", "StopFailure"):
        from ..session.events import wrapup

        return wrapup.rescue(session, event)
    if event.name not in ("PostToolBatch", "PostToolUse", "Stop"):
        return None

    reply = event.text("last_assistant_message") if event.name == "Stop" else None
    answer = _mind_the_context(session, event, reply)
    if session.state.quota_alert:
        from ..session.context import quota

        answer.add(quota.alert(session, reply or ""))
    if reply is not None and monitor.may_turn_over(session):
        from ..session.events import turnover

        answer.add(turnover.after_turn(session, event))
    return answer if any(vars(answer).values()) else None


def _mind_the_context(session: Session, event: Event, reply: str | None) -> Answer:
    usage = monitor.current(session, monitor.batch_tokens(event))
    crossing = monitor.crossing(session, usage)
    if not crossing and not session.state.wrap and session.state.level < monitor.WRAP_UP:
        return Answer(model=monitor.take_note(session) if reply is None else "")
    from ..session.events import wrapup

    if crossing:
        return wrapup.crossed(session, usage, *crossing, reply)
    if reply is not None:
        return wrapup.at_stop(session, usage, reply)
    # The model has had two thirds of what was left to wind down in.
    if session.state.run and usage.left <= session.settings["context.wrap_up_at"] / 3:
        return wrapup.cut_short(session, usage)
    return Answer()


def _left_to_the_loop(session: Session, event: Event) -> bool:
    from ..session.state import loop_state

    if event.name == "Stop":
        return loop_state.owns_stop(session, event)
    if event.name != "PreCompact":
        loop_state.note_activity(session, event)
    return False


def main() -> None:
    serve("context-monitor", "PostToolBatch", handle)
