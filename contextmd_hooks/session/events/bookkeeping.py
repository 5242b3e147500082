"""Recording what an event shows and later ones will not. Every hook does this first, so it imports nothing slow."""

from __future__ import annotations

import time

from ...claude import messages, scheduled_prompts, transcript
from ...core import files
from ..context import levels, usage
from ..state import item_in_hand, loop_state, wrap_up
from ..words import commands

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ...claude.events import Event, Prompt, Stop, ToolBatch
    from ..state.records import Loop
    from ..state.store import Session

_SCHEDULED_PROMPTS_KEPT = 50


class Reading:
    """How full the context is at this event."""

    def __init__(self, measured: usage.Usage, level: int) -> None:
        self.usage = measured
        self.level = level


class Heard:
    """What a prompt turned out to be."""

    def __init__(self, was_typed: bool, command: commands.Command | None = None) -> None:
        self.was_typed = was_typed
        self.command = command


def note_tool_batch(session: Session, event: ToolBatch) -> Reading:
    _note_scheduled(session, event.scheduled_prompts)
    if session.state.prompted or item_in_hand.stage(session.state) in item_in_hand.UNANSWERED:
        with session.edit() as state:
            wrap_up.note_tool_batch(state)
            _discard_receipt(session)
            item_in_hand.apply(state, item_in_hand.REPLIED)
    _change_loop(session, lambda loop: loop_state.note_tool_batch(loop, time.time(), event.turn))
    return measure(session, event, event.result_tokens)


def note_subagent_activity(session: Session) -> None:
    _change_loop(session, lambda loop: loop_state.note_subagent_activity(loop, time.time()))


def note_stop(session: Session, event: Stop) -> Reading:
    _note_scheduled(session, event.scheduled_prompts)
    if session.state.item or session.state.prompted:
        with session.edit() as state:
            wrap_up.note_stop(state)
            _discard_receipt(session)
            item_in_hand.note_stop(state, time.time())
    return measure(session, event)


def note_prompt(session: Session, event: Prompt) -> Heard:
    _change_loop(session, loop_state.forget_stop)
    if session.state.run or messages.is_machine_text(event.text):
        return Heard(was_typed=False)

    if messages.was_typed(event.as_sent, session.state.scheduled, session.start_dir):
        heard = Heard(was_typed=True, command=commands.recognise(event.text, session.aliases))
    else:
        heard = Heard(was_typed=False)
    if heard.command is None and wrap_up.phase(session.state) in wrap_up.OVER:
        with session.edit() as state:
            wrap_up.note_prompt(state, heard.was_typed)
    return heard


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


def _change_loop(session: Session, change: Callable[[Loop], None]) -> None:
    """A loop that has ended is changed too, for as long as it is marked as having answered the last Stop."""
    loop = session.latest_loop()
    if loop is None or not (loop.active or loop.lastStop):
        return
    with session.lock():
        loop = session.latest_loop()
        if loop:
            change(loop)
            session.save_loop(loop)
