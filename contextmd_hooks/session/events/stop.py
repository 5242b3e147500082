"""The model has ended its turn: gather the facts, decide, move the machines, and then act.

A loop's Stop is decided twice. The first decision asks for the work to be checked. That can take
minutes and a cancel must get through meanwhile, so no lock is held, and the second starts from the state as it then is.
"""

from __future__ import annotations

import os
import time
from typing import NamedTuple

from ...claude import host, transcript
from ...claude.answer import Answer
from ...claude.events import Stop
from ...core import files, paths, text
from ..decisions.stop import Decision, Facts, LoopStep, decide
from ..loop import endings, loop_text, signs
from ..loop.endings import Evidence, Round
from ..loop.verdict import Judge, Verdict
from ..state import item_in_hand, loop_state, wrap_up
from ..state.records import ABOUT_TESTS, Loop
from ..state.store import Session
from ..words import commands
from . import bookkeeping, facts
from .bookkeeping import Reading

_LONGEST_HEADLINE = 120


class Checked(NamedTuple):
    """The outcome of checking a loop's work."""

    loop_id: str
    judge: Judge
    verdict: Verdict
    round: Round
    # The failure's key with the files as the checks left them, for later rounds to compare with.
    failure_seen: str


def handle(session: Session, event: Stop, reading: Reading) -> Answer:
    if session.state.run:
        return _in_a_run(session, event, reading)
    return _answer_unheard_cancel(session).add(_decide_and_act(session, event, reading))


def _in_a_run(session: Session, event: Stop, reading: Reading) -> Answer:
    from . import run_link  # slow to load, and only a run needs it

    with run_link.answering_a_stop(session):
        answer = _decide_and_act(session, event, reading)
    if answer.model:
        answer.add(run_link.halt_if_asked(session))
    return answer


def _answer_unheard_cancel(session: Session) -> Answer:
    """A loop's own rules notice a cancel. Other work would be wrapped up and resumed in spite of one."""
    if session.going_loop() or not signs.cancel_went_unheard(session):
        return Answer()
    from . import user_commands  # slow to load, and rarely needed

    told = user_commands.answer(session, commands.Command(commands.CANCEL_WORD))
    return Answer(user=told.user)


def _decide_and_act(session: Session, event: Stop, reading: Reading) -> Answer:
    checked = None
    with session.edit():
        loop = session.going_loop()
        decision = _decide_and_move(session, event, reading, loop, checked)

    if loop and decision.loop is LoopStep.CHECK:
        checked = _check(session, event, loop)
        # Claude Code writes its transcript late, so the last reply may be there only now.
        reading = bookkeeping.measure(session, event)
        with session.edit():
            loop = session.going_loop()
            if loop is None or loop.id != checked.loop_id:
                return Answer()  # it was cancelled or replaced during the checks, and the user was told then
            decision = _decide_and_move(session, event, reading, loop, checked)

    about_loop = _about_the_loop(session, loop, decision, checked)
    if checked and checked.judge.news:
        about_loop = Answer(user=loop_text.news(checked.judge.news)).add(about_loop)
    if decision.is_a_plain_round and not session.state.quota_alert:
        return about_loop
    from .actions import after_stop  # slow to load, and most of a loop's Stops are plain rounds

    return after_stop.carry_out(session, decision, reading.usage, event.reply, loop, about_loop)


def _decide_and_move(
    session: Session, event: Stop, reading: Reading, loop: Loop | None, checked: Checked | None
) -> Decision:
    decision = decide(_gather(session, event, reading, loop, checked))
    if decision.acts_on_level:
        wrap_up.reach_level(session.state, reading.level, files.size(session.transcript))
    if wrap_up.phase(session.state) != wrap_up.READY:
        session.state.last_reply = ""
    wrap_up.apply(session.state, decision.step.trigger, session.turn)
    wrap_up.set_clear_ticket(session.state, "")  # an earlier turn's clear is decided afresh
    if decision.ending == endings.CANCELLED:
        item_in_hand.apply(session.state, item_in_hand.DROPPED)
    if loop and decision.loop is not LoopStep.NOTHING:
        if checked:
            _record_round(session, loop, checked)
        if checked and decision.loop is LoopStep.SEND_BACK:  # after any other decision the model hears nothing
            loop_state.note_asked(loop, checked.verdict.objection.question)
        _move_loop(session, loop, decision, was_checked=checked is not None)
        if checked and checked.verdict.plan_item:
            loop_state.begin_plan_item(loop, checked.verdict.plan_item)
        session.save_loop(loop)
    return decision


def _gather(session: Session, event: Stop, reading: Reading, loop: Loop | None, checked: Checked | None) -> Facts:
    return Facts(
        context=facts.context(session, reading),
        reply=event.reply,
        loop_status=loop_state.status(loop or session.active_loop()),
        evidence=_evidence(session, event, loop, checked) if loop else None,
        round=checked.round if checked else None,
        is_exhausted=event.context_is_exhausted,
        agent_is_running=any(task.will_report for task in event.background_tasks),
        command_is_running=_command_is_running(event),
        has_background_work=any(not task.is_shell for task in event.background_tasks),
        can_clear_itself=session.can_clear_itself,
        counts_down=session.counts_down,
        paused_by=session.state.paused_by,
        was_sent_back=session.state.sent_back,
        follows_next_up=session.settings["queue.follow_next_up"] and host.attended(),
        item_stage=item_in_hand.stage(session.state),
    )


def _command_is_running(event: Stop) -> bool:
    running = [task for task in event.background_tasks if task.is_running_shell]
    if not running:
        return False
    from ..words import background  # it needs `re`, and few Stops have a background command

    return not all(background.runs_for_ever(task.description, task.purpose) for task in running)


def _evidence(session: Session, event: Stop, loop: Loop, checked: Checked | None) -> Evidence:
    evidence = Evidence(
        loop, time.time(), event.reply, cancel_is_held=signs.cancel_is_held(session, loop.transcriptOffset)
    )
    if checked:
        return evidence
    return evidence._replace(
        interrupted=signs.was_interrupted(session, loop),
        until_was_not_typed=signs.until_was_not_typed(session, loop),
    )


def _check(session: Session, event: Stop, loop: Loop) -> Checked:
    judge = _judge_of(loop)(session, loop, event.reply, _command_is_running(event))
    verdict = judge.verdict()
    if session.state.run and judge.acceptance.verification is not loop.lastVerification:
        _tell_the_run(session, loop, judge, verdict)
    round_ = Round(verdict.ending, _used_a_tool(session, loop), begins_an_item=bool(verdict.plan_item))
    if not verdict.objection.failure:
        return Checked(loop.id, judge, verdict, round_, failure_seen="")
    from ...checks import failure_key, tree_key  # slow to load, and needed only after a failure

    failure = failure_key.of(verdict.objection.evidence)
    round_ = round_._replace(failure_key=f"{failure} {judge.acceptance.tree_before()}")
    return Checked(loop.id, judge, verdict, round_, failure_seen=f"{failure} {tree_key.of(loop.folder)}")


def _judge_of(loop: Loop) -> type[Judge]:
    if not loop.planItem:
        return Judge
    from ..loop.plan_verdict import PlanJudge  # few loops need it

    return PlanJudge


def _tell_the_run(session: Session, loop: Loop, judge: Judge, verdict: Verdict) -> None:
    from . import run_link  # slow to load, and only a run needs it

    refused = verdict.objection.failure if verdict.objection.question == ABOUT_TESTS else ""
    run_link.note_checks(session, loop, judge.acceptance.verification, judge.acceptance.tree_before(), refused)


def _used_a_tool(session: Session, loop: Loop) -> bool:
    """Batches are counted as they happen. The transcript is written late, so it is only the fallback."""
    if loop.batches:
        return loop.batches != loop.batchesAtStop
    return transcript.used_a_tool(session.transcript, loop.transcriptOffset)


def _record_round(session: Session, loop: Loop, checked: Checked) -> None:
    judge = checked.judge
    verification = judge.acceptance.verification
    loop_state.record_work(loop, item=judge.item, issues=judge.issues, next_up=judge.next_up, verification=verification)
    loop_state.record_findings(loop, judge.acceptance.work, judge.doubts, judge.remarks)
    loop_state.record_round(
        loop,
        idle_stops=endings.idle_stops(loop, checked.round),
        same_failures=endings.same_failures(loop, checked.round),
        failure_seen=checked.failure_seen,
        transcript_size=files.size(session.transcript),
    )


def _move_loop(session: Session, loop: Loop, decision: Decision, was_checked: bool) -> None:
    now = time.time()
    loop_state.note_stop(loop, now, _moved_to(session, loop))
    loop_state.note_activity(loop, now, session.turn)
    ending = decision.ending
    # A round counts if the work was checked and found unfinished, also when that was one round too many.
    was_unfinished = ending is None or ending.reason == loop_state.OUT_OF_ROUNDS
    if was_checked and was_unfinished and decision.loop is not LoopStep.WAIT_FOR_COMMAND:
        loop_state.count_round(loop)

    if ending:
        loop_state.end(loop, ending.reason, ending.message, now)
    elif decision.loop is LoopStep.WAIT:
        loop_state.wait(loop, loop_state.SUBAGENT)
    elif decision.loop is LoopStep.WAIT_FOR_COMMAND:
        loop_state.wait(loop, loop_state.BACKGROUND_COMMAND)
    elif decision.loop is LoopStep.PAUSE_FOR_USER:
        loop_state.apply(loop, loop_state.INTERRUPTED)
    elif decision.loop is LoopStep.PAUSE_FOR_AN_ANSWER:
        loop_state.pause_for_an_answer(loop)
    elif decision.loop is LoopStep.PAUSE_FOR_CONTEXT:
        loop_state.apply(loop, loop_state.CONTEXT_FULL)


def _moved_to(session: Session, loop: Loop) -> str:
    """Where the checks must run, if that is no longer where the loop began."""
    entered_a_worktree = session.workdir != loop.projectDir and paths.is_linked_worktree(session.workdir)
    if entered_a_worktree or not os.path.isdir(loop.projectDir):
        return session.workdir
    return ""


def _about_the_loop(session: Session, loop: Loop | None, decision: Decision, checked: Checked | None) -> Answer:
    if loop is None:
        return Answer()
    if decision.loop is LoopStep.SEND_BACK and checked:
        return _send_back(session, loop, checked.verdict)
    if decision.ending == endings.CANCELLED:
        return Answer(user=loop_text.cancelled(loop))
    if decision.ending:
        return Answer(user=f"contextmd: {loop_text.summary(loop)}")
    if decision.loop is LoopStep.PAUSE_FOR_USER:
        return Answer(user=loop_text.interrupted(loop))
    if decision.loop is LoopStep.PAUSE_FOR_AN_ANSWER:
        return Answer(user=loop_text.awaits_an_answer(loop))
    if decision.loop is LoopStep.WAIT_FOR_COMMAND:
        return Answer(user=f"contextmd: {loop.progress()} waits for a background command, or for your next prompt.")
    return Answer()


def _send_back(session: Session, loop: Loop, verdict: Verdict) -> Answer:
    shown = f"contextmd: {loop.progress()}"
    remark = verdict.objection.failure or verdict.news
    if verdict.objection.question == ABOUT_TESTS:  # a check that passed does not look like a failure
        remark = f"sent back: {remark}"
    if remark:
        shown += f", {remark}"
    feedback = loop_text.feedback(loop, verdict.objection.status)
    if session.mod_has_terminal:
        # Claude Code prints all that the model is told at a Stop. The mod lets it print only the first line.
        return Answer(model=f"{text.line(shown, _LONGEST_HEADLINE)}\n{feedback}")
    return Answer(user=shown, model=feedback)
