"""One Stop of a running loop: check the work, then end the loop or send the model back."""

from __future__ import annotations

import os

from ...claude import transcript
from ...claude.protocol import Answer, Event
from ...core import fastjson, files, paths
from ..context import monitor
from ..loop import control as loops
from ..loop import loop_text, verdict
from ..loop.verdict import Verdict
from ..state import loop_state
from ..state.loop_state import FRESH_CONTEXT, SUBAGENT, Loop
from ..state.store import ASKED, Session
from ..words import scheduled_prompts

# Claude Code gives up after eight, with no word of why.
_MAX_IDLE_STOPS = 3
_MAX_SAME_FAILURES = 5


def handle(session: Session, event: Event) -> Answer | None:
    with session.lock():
        loop = loop_state.active(session)
        if loop is None or loop.paused:
            return None
        loop.lastStop = loop_state.stop_key(event)
        moved = session.workdir != loop.projectDir and paths.is_linked_worktree(session.workdir)
        loop.movedTo = session.workdir if moved or not os.path.isdir(loop.projectDir) else ""
        early = _without_judging(session, event, loop)
        loop_state.save(session, loop)
    if early := early or _held_cancel(session, loop):
        return early

    # Checks can take minutes, and a cancel must get through meanwhile, so the lock is not held.
    reply = event.text("last_assistant_message")
    tree = _tree_key(loop) if loop.failureKey else ""
    found = verdict.judge(session, loop, reply)
    if not found.ending and (cancelled := _held_cancel(session, loop)):
        return cancelled
    _count_failure(loop, found, tree)

    with session.lock():
        latest = loop_state.active(session)
        if latest is None or latest.id != loop.id:
            return None
        loop.touch(event)
        if ending := found.ending or _limit_reached(session, loop):
            ended = _end(session, loop, ending)
        else:
            loop_state.save(session, loop)
    if ending:
        if ending[0] in loop_state.SUCCESSES and monitor.may_turn_over(session):
            from . import turnover

            ended.add(turnover.after_turn(session, event))
        return ended

    answer = _mind_the_context(session, loop, reply)
    if (latest := loop_state.active(session)) is None or latest.id != loop.id or latest.paused:
        return Answer(user=answer.user)
    shown = f"contextmd: {loop.progress()}" + (
        f", {found.failure or found.news}" if found.failure or found.news else ""
    )
    return Answer(user=shown, model=loop_text.feedback(loop, found.status)).add(answer)


def _without_judging(session: Session, event: Event, loop: Loop) -> Answer | None:
    """The cases that cost no count and run no command."""
    if loop.stale:
        return _end(session, loop, loops.STALE)
    if not loop.waiting and loops.was_interrupted(session, loop):
        return loops.pause_after_interrupt(loop)
    if (
        loop.until
        and not (loop.lastVerification or session.state.run)
        and scheduled_prompts.until_was_not_typed(session, loop)
    ):
        return _end(session, loop, ("not_typed", "its --until command was not typed by you, so it was not run."))
    loop.touch(event)
    tasks = fastjson.objects(event.data.get("background_tasks"))
    # A shell or a monitor may run for ever; an agent reports back, and that wakes the model.
    if any(
        t.get("type") in ("subagent", "workflow") and t.get("status") in (None, "running", "pending") for t in tasks
    ):
        loop.waiting = SUBAGENT
        return Answer()
    return None


def _held_cancel(session: Session, loop: Loop) -> Answer | None:
    ended = loops.cancel(session) if loops.cancel_is_held(session, loop.transcriptOffset) else None
    return Answer(user=f"contextmd: {ended.progress()} is cancelled.") if ended else None


def _tree_key(loop: Loop) -> str:
    from ...checks import stall

    return stall.tree_key(loop.folder)


def _count_failure(loop: Loop, found: Verdict, tree_before_checks: str) -> None:
    if not found.failure:
        loop.sameFailures, loop.failureKey = 0, ""
        return
    from ...checks import stall

    key = stall.failure_key(found.status)
    same = key == loop.failureKey and tree_before_checks == loop.treeKey
    # Taken after the checks and compared before the next, so that what they write does not look like work.
    loop.sameFailures, loop.failureKey, loop.treeKey = loop.sameFailures + 1 if same else 1, key, _tree_key(loop)


def _limit_reached(session: Session, loop: Loop) -> tuple[str, str] | None:
    # Batches are counted as they happen. The transcript is written late, so it is only the fallback.
    counted = loop.batches != loop.batchesAtStop
    worked = counted if loop.batches else transcript.used_a_tool(session.transcript, loop.transcriptOffset)
    loop.batchesAtStop, loop.transcriptOffset = loop.batches, files.size(session.transcript)
    loop.idleStops = 0 if worked else loop.idleStops + 1
    if loop.idleStops >= _MAX_IDLE_STOPS:
        return "idle", f"the model stopped {_MAX_IDLE_STOPS} times in a row without using a tool. The work is not done."
    if loop.sameFailures >= _MAX_SAME_FAILURES:
        return "no_progress", f"the same failure came {_MAX_SAME_FAILURES} times in a row with no file changed."
    loop.reinforcement_count += 1
    if loop.reinforcement_count > loop.maxReinforcements:
        return "max_reinforcements_exceeded", f"it reached its limit of {loop.maxReinforcements} rounds unfinished."
    return None


def _end(session: Session, loop: Loop, ending: tuple[str, str]) -> Answer:
    loop.end(*ending)
    loop_state.save(session, loop)
    with session.edit() as state:
        state.call_off()
    if state.handoff and ending[0] in loop_state.SUCCESSES:
        from ..handoff import handoff_file

        handoff_file.set_status(state.handoff, handoff_file.FINISHED)
    return Answer(user=f"contextmd: {loop_text.summary(loop)}")


def _mind_the_context(session: Session, loop: Loop, reply: str) -> Answer:
    """context-monitor's part of this Stop, now that the loop is known to go on."""
    usage = monitor.current(session)
    crossing = monitor.crossing(session, usage)
    if not crossing and not session.state.wrap and session.state.level < monitor.WRAP_UP:
        return Answer()
    from . import wrapup

    if crossing and (usage.assumed or crossing[1] == monitor.WARN):
        return wrapup.crossed(session, usage, *crossing, None)
    if session.state.wrap == ASKED or (crossing and wrapup.needs_fresh_context(session, usage)):
        with session.lock():
            if latest := loop_state.active(session):
                latest.paused = FRESH_CONTEXT
                loop_state.save(session, latest)
        return wrapup.close(session, usage, reply) if latest else Answer()
    return wrapup.in_passing(session, usage, reply, announce=bool(crossing))
