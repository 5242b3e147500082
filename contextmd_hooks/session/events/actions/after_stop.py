"""Carrying out what was decided at a Stop. The machines have already moved."""

from __future__ import annotations

from ....claude.answer import Answer
from ...context.usage import Usage
from ...decisions.context import Action
from ...decisions.stop import Clear, Decision, LoopStep
from ...loop import endings, loop_text
from ...state import wrap_up
from ...state.records import Loop
from ...state.store import Session
from ...words import markers
from . import alerts, carrying_on, handoffs, items, loops, plans, steps


def carry_out(
    session: Session, decision: Decision, usage: Usage, reply: str, loop: Loop | None, about_loop: Answer
) -> Answer:
    """Returns the whole answer to the Stop, which begins with `about_loop`."""
    about_context = steps.carry_out(session, decision.step, usage, reply)
    if loop and decision.ending:
        about_loop.add(plans.put_down(session, loop))
    if loop and decision.ending == endings.CANCELLED:
        loops.after_cancel(session, loop)
    elif decision.step.trigger == wrap_up.DONE and decision.step.action is Action.NOTHING:
        handoffs.save_the_ending(session, reply)
    if decision.needs_the_user and session.counts_down:
        carrying_on.hold(session, wrap_up.BY_A_QUESTION)
    may_be_cleared = decision.clear is not Clear.NO or decision.step.waits_for_agent
    if may_be_cleared and session.can_clear_itself:
        carrying_on.keep_reply(session, reply)
    about_context.add(carrying_on.after_wrap_up(session, decision))
    _alert(session, decision, reply, loop)

    answer = about_loop
    if loop and decision.loop is LoopStep.SEND_BACK and not _is_still_going(session, loop):
        answer = Answer()  # it was cancelled while the handoff was being saved
    if not answer.model:
        _hold_note(session, about_context)
    answer.add(about_context)

    answer.add(handoffs.save_at_quota_alert(session, reply))
    return answer.add(items.go_on_to_next(session, decision.follow, decision.clear is Clear.FOR_NEXT_ITEM))


def _alert(session: Session, decision: Decision, reply: str, loop: Loop | None) -> None:
    if loop and decision.ending and decision.ending != endings.CANCELLED:
        alerts.leave(session, loop_text.summary(loop))
    elif decision.needs_the_user:
        question = markers.blocked_because(reply) or markers.closing_question(reply)
        alerts.leave(session, f"Claude asks: {question}" if question else carrying_on.CONTEXT_IS_FULL)


def _is_still_going(session: Session, loop: Loop) -> bool:
    latest = session.going_loop()
    return latest is not None and latest.id == loop.id


def _hold_note(session: Session, answer: Answer) -> None:
    """Saying anything to the model at a Stop would cost a turn, so it waits for the next prompt."""
    if answer.model:
        with session.edit() as state:
            wrap_up.hold_note(state, answer.model)
        answer.model = ""
