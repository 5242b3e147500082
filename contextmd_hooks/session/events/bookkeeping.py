"""Recording what a tool batch or a Stop shows and later events will not. It comes first, so it imports nothing slow."""

from __future__ import annotations

import time

from ...claude import scheduled_prompts, transcript
from ...core import files
from ..context import levels, usage
from ..state import item_in_hand, wrap_up

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...claude.events import Event, Stop, ToolBatch
    from ..state.records import Loop
    from ..state.store import Session

_SCHEDULED_PROMPTS_KEPT = 50


class Reading:
    """How full the context is at this event."""

    def __init__(self, measured: usage.Usage, level: int) -> None:
        self.usage = measured
        self.level = level


def note_tool_batch(session: Session, event: ToolBatch) -> Reading:
    _note_scheduled(session, event.scheduled_prompts)
    if session.state.prompted or item_in_hand.stage(session.state) in item_in_hand.UNANSWERED:
        with session.edit() as state:
            wrap_up.note_tool_batch(state)
            _discard_receipt(session)
            item_in_hand.apply(state, item_in_hand.REPLIED)
    loop = session.latest_loop()
    if loop:
        from ..state import loop_state  # an idle hook has no time for a machine that it does not use

        session.change_loop(lambda loop: loop_state.note_tool_batch(loop, time.time(), event.turn))
        _note_life_of_a_plan(loop)
    return measure(session, event, event.result_tokens)


def note_subagent_activity(session: Session) -> None:
    from ..state import loop_state

    session.change_loop(lambda loop: loop_state.note_subagent_activity(loop, time.time()))
    _note_life_of_a_plan(session.latest_loop())


def _note_life_of_a_plan(loop: Loop | None) -> None:
    if loop and loop.planItem and loop.is_going:
        from ...planning.plans import ledger  # few loops need it

        ledger.note_life(loop.plan)


def note_stop(session: Session, event: Stop) -> Reading:
    _note_scheduled(session, event.scheduled_prompts)
    if session.state.item or session.state.prompted:
        with session.edit() as state:
            wrap_up.note_stop(state)
            _discard_receipt(session)
            item_in_hand.note_stop(state, time.time())
    return measure(session, event)


def measure(session: Session, event: Event, extra_tokens: int = 0) -> Reading:
    """Measure the context, and start its levels afresh if it has been freed."""
    if event.window and event.window != session.state.window:
        with session.edit() as state:
            state.window = event.window
    # Not stored, which would cost a write. The versions that give the model here give it every time.
    session.state.model = event.model or session.state.model
    measured = usage.of_session(session, extra_tokens)

    freed_by = _freed_by(session, measured)
    if freed_by:
        with session.edit() as state:
            wrap_up.apply(state, freed_by)
    return Reading(measured, levels.level(measured.left, session.settings))


def _freed_by(session: Session, measured: usage.Usage) -> str:
    """The trigger for whatever has freed context since a level was reached. No hook is told of a rewind."""
    if session.state.level == wrap_up.ROOMY:
        return ""
    if transcript.compacted_since(session.transcript, session.state.level_offset):
        return wrap_up.COMPACTED
    if levels.is_well_clear(measured.left, session.settings):
        return wrap_up.REWOUND
    return ""


def _discard_receipt(session: Session) -> None:
    """The model has replied, so its item no longer goes back to the queue."""
    if item_in_hand.stage(session.state) in item_in_hand.UNANSWERED:
        files.remove(session.receipt_file)


def _note_scheduled(session: Session, prompts: list[str]) -> None:
    new_keys = [key for key in map(scheduled_prompts.key, prompts) if key not in session.state.scheduled]
    if new_keys:
        with session.edit() as state:
            state.scheduled = (state.scheduled + new_keys)[-_SCHEDULED_PROMPTS_KEPT:]
