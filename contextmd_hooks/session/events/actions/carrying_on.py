"""How the work goes on after a wrap-up: by a `/clear` that is arranged here, or by one that the user is asked for."""

from __future__ import annotations

import os

from ....claude import transcript
from ....claude.answer import Answer
from ....core import text
from ....core.redact import redact
from ...context import usage
from ...decisions.context import Action, Step
from ...decisions.stop import Clear, Decision, LoopStep
from ...handoff import handoff_file
from ...state import item_in_hand, loop_state, wrap_up
from ...state.store import Session
from ...words import markers
from . import alerts, auto_clear, fruitless, handoffs

CONTEXT_IS_FULL = "The context is full. /clear carries on."
_LONGEST_REPLY = 4_000


def after_wrap_up(session: Session, decision: Decision) -> Answer:
    if decision.clear is Clear.TO_RESUME and wrap_up.is_resumable(session.state):
        return _arrange_clear(session, decision)
    if decision.step.action is Action.CLOSE:
        return Answer(user=_what_clear_does(session, decision.step, decision.loop is not LoopStep.NOTHING))
    return Answer()


def hold(session: Session, by: str = wrap_up.BY_THE_USER) -> None:
    """Leave the next `/clear` to the user, even if a background task starts another turn."""
    with session.edit() as state:
        wrap_up.note_hold(state, by)
        if not wrap_up.is_resumable(state):  # an item that goes on in a fresh context still leads to the next
            item_in_hand.apply(state, item_in_hand.TYPED)


def keep_reply(session: Session, reply: str) -> None:
    """To show it after the clear. A background task's news can add a turn, whose reply goes below the notes."""
    with session.edit() as state:
        replies = f"{state.last_reply}\n\n{redact(markers.without_markers(reply))}".strip()
        state.last_reply = text.clip(replies, _LONGEST_REPLY, keep_start=0.3)  # the end has the next steps


def end_if_the_goal_is_met(session: Session) -> None:
    """Claude Code judges a `/goal` alongside the Stop's hook, so the hook could not know."""
    is_all_the_work = wrap_up.is_resumable(session.state) and session.active_loop() is None
    if is_all_the_work and transcript.goal_was_met(session.transcript, session.state.level_offset):
        with session.edit() as state:
            wrap_up.apply(state, wrap_up.DONE)
        handoffs.settle_status(session)


def after_a_failed_turn(session: Session, has_another_cause: bool) -> str:
    """No Stop has come. Returns what the user is to be told, if anything."""
    loop = session.going_loop()
    was_stopped_by_us = session.state.paused_by == wrap_up.BY_CONTEXTMD
    was_carried_on = bool(session.state.earlier_files)
    if not (loop or session.state.item or was_stopped_by_us or was_carried_on):
        return ""
    measured = usage.of_session(session)
    may_be_out_of_room = not measured.compacts or not measured.left
    if has_another_cause or not (was_stopped_by_us and may_be_out_of_room):
        with session.edit() as state:
            wrap_up.set_clear_ticket(state, "")  # the turn that failed may have been answering an agent's report
        alerts.leave(session, f"{loop.progress() if loop else 'The work'} has stopped at an API error.")
        return ""

    with session.edit() as state:
        wrap_up.apply(state, wrap_up.CLOSED)
        session.change_loop(lambda loop: loop_state.apply(loop, loop_state.CONTEXT_FULL))
    if session.counts_down:
        return _try_to_arrange(session)
    alerts.leave(session, CONTEXT_IS_FULL)
    return ""


def _try_to_arrange(session: Session) -> str:
    """Returns what the user is told if there will be no clear."""
    obstacle = _obstacle(session) if session.counts_down else ""
    if not obstacle:
        auto_clear.arrange(session, only_if_resumable=True)
        return ""
    hold(session)
    alerts.leave(session, f"Paused, because {obstacle}.")
    return f"contextmd: not cleared, because {obstacle}. {_run_clear(session)}"


def _arrange_clear(session: Session, decision: Decision) -> Answer:
    refusal = _try_to_arrange(session)
    if refusal:
        return Answer(user=refusal)
    if session.counts_down and handoff_file.read(session.state.handoff).quoted(handoff_file.GOAL):
        # A goal that is not met would send the model back, and the session would never be free to clear.
        return Answer(halt="contextmd: the /goal goes on in a fresh context.")
    if decision.step.action is not Action.CLOSE:
        return Answer()
    when = "after a countdown" if session.counts_down else "as soon as the prompt is free"
    return Answer(user=f"/clear is sent {when}, and the work resumes {_how(session)}.")


def _obstacle(session: Session) -> str:
    """Why the mod should not clear after all."""
    task_is_stored = session.active_loop() or session.state.item
    if not os.path.exists(session.transcript) and not task_is_stored:
        return "this session keeps no transcript, so the handoff lacks your words"
    if fruitless.gets_nowhere(session):
        return f"{fruitless.MOST_CONTEXTS} contexts in a row changed no file, other than ignored ones"
    return ""


def _what_clear_does(session: Session, step: Step, in_a_loop: bool) -> str:
    if wrap_up.phase(session.state) == wrap_up.FINISHED:
        return "Claude says the work is finished. Run /clear for a fresh context; this task will not restart."
    if not wrap_up.is_resumable(session.state):  # the user cancelled while the handoff was being saved
        return "/clear starts afresh."
    if session.state.run:
        return "The run carries on in a fresh session."
    if not step.waits_for_agent:
        return _run_clear(session)
    if _will_clear_later(session, in_a_loop):
        return f"/clear is sent once the subagent has reported, and the work resumes {_how(session)}."
    return f"Run /clear once the subagent has reported, and the work resumes {_how(session)} in a fresh context."


def _will_clear_later(session: Session, in_a_loop: bool) -> bool:
    if not session.counts_down:
        return session.can_clear_itself
    return wrap_up.is_left_to_contextmd(session.state.paused_by, in_a_loop)


def _run_clear(session: Session) -> str:
    return f"Run /clear, and the work resumes {_how(session)} in a fresh context."


def _how(session: Session) -> str:
    return "by itself" if session.settings["queue.auto_start"] else "with your next prompt"
