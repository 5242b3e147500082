"""context-monitor: warns as the context fills, and saves the work before it is full."""

from __future__ import annotations

from ..claude import protocol
from ..claude.answer import Answer
from ..claude.events import PostCompact, PreCompact, Stop, StopFailure, ToolBatch
from ..session.events import bookkeeping, idle
from ..session.state.store import Session


def on_tool_batch(event: ToolBatch) -> Answer:
    session = Session.of(event)
    if event.in_subagent:
        bookkeeping.note_subagent_activity(session)
        return Answer()
    reading = bookkeeping.note_tool_batch(session, event)
    if idle.tool_batch(session.state, reading.level):
        return Answer()
    from ..session.events import tool_batch

    return tool_batch.handle(session, reading)


def on_stop(event: Stop) -> Answer:
    """For a monitor that was registered by hand. The plugin gives every Stop to persistent-mode."""
    from . import shared_stop

    session = Session.of(event)
    if shared_stop.belongs_to_a_loop(session):
        return Answer()
    return shared_stop.answer(session, event)


def on_compaction(event: PreCompact) -> Answer:
    if event.in_subagent:
        return Answer()
    from ..session.events import compaction

    return compaction.before(Session.of(event), event)


def on_summary(event: PostCompact) -> Answer:
    if event.in_subagent or not event.summary:
        return Answer()
    from ..session.events import compaction

    return compaction.keep_summary(Session.of(event), event)


def on_api_error(event: StopFailure) -> Answer:
    if event.in_subagent:
        return Answer()
    from ..session.events import api_error

    return api_error.handle(Session.of(event), event)


HANDLERS: protocol.Handlers = {
    ToolBatch: on_tool_batch,
    Stop: on_stop,
    PreCompact: on_compaction,
    PostCompact: on_summary,
    StopFailure: on_api_error,
}


def main() -> None:
    protocol.serve("context-monitor", HANDLERS)
