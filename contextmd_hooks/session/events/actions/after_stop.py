"""Carrying out what was decided at a Stop. The machines have already moved."""

from __future__ import annotations

from ....claude.answer import Answer
from ...context.usage import Usage
from ...decisions.context import Action
from ...decisions.stop import Clear, Decision, LoopStep
from ...loop import endings
from ...state import wrap_up
from ...state.records import Loop
from ...state.store import Session
from . import auto_clear, handoffs, items, loops, steps


def carry_out(
    session: Session, decision: Decision, usage: Usage, reply: str, loop: Loop | None, about_loop: Answer
) -> Answer:
    """Returns the whole answer to the Stop, which begins with `about_loop`."""
    clears = decision.clear is Clear.TO_RESUME
    about_context = steps.carry_out(session, decision.step, usage, reply, will_clear=clears)
    if loop and decision.ending == endings.CANCELLED:
        loops.after_cancel(session, loop)
    elif decision.step.trigger == wrap_up.DONE and decision.step.action is Action.NOTHING:
        handoffs.save_the_ending(session, reply)
    if clears:
        auto_clear.send_when_idle(session, only_if_resumable=True)

    answer = about_loop
    if loop and decision.loop is LoopStep.SEND_BACK and not _is_still_going(session, loop):
        answer = Answer()  # it was cancelled while the handoff was being saved
    if not answer.model:
        _hold_note(session, about_context)
    answer.add(about_context)

    answer.add(handoffs.save_at_quota_alert(session, reply))
    return answer.add(items.go_on_to_next(session, decision.follow, decision.clear is Clear.FOR_NEXT_ITEM))


def _is_still_going(session: Session, loop: Loop) -> bool:
    latest = session.going_loop()
    return latest is not None and latest.id == loop.id


def _hold_note(session: Session, answer: Answer) -> None:
    """Saying anything to the model at a Stop would cost a turn, so it waits for the next prompt."""
    if answer.model:
        with session.edit() as state:
            wrap_up.hold_note(state, answer.model)
        answer.model = ""
