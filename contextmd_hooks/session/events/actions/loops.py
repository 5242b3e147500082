"""Starting, cancelling and carrying over a session's loop."""

from __future__ import annotations

import time

from ....claude.answer import Answer
from ....core import files, settings, text
from ....core.errors import Error
from ...handoff import carried
from ...loop import endings, loop_text, modes, new_loop, pipeline, plan_loop, swarm, verdict
from ...queue import holding, marks, receipts
from ...queue.queue_file import Queue
from ...state import item_in_hand, loop_state, wrap_up
from ...state.records import Loop
from ...state.store import Session
from ...words import options
from . import handoffs, plans

# The prompt's hook has 30 s.
_SURVEY_SECONDS = 20
# The setting that --max-iterations stands in for.
_ROUNDS = "loop.max_reinforcements"


def start(session: Session, mode: str, typed: str) -> Answer:
    """Start a loop on a task, with its options, that the user has typed."""
    request = options.read(typed)
    task = request.task or (f"Work through the plan in {request.plan.file}." if request.plan else "")
    loop = new_loop.prepare(session, mode, task, request.until, rounds=_rounds(request))

    told: list[str] = []
    first_work = ""
    if request.plan:
        begun = plans.begin(session, loop, request.task, request.plan)
        first_work = begun.model
        told.append(begun.user)
    elif modes.done_rule(loop) == modes.QUEUE:
        first_work = _begin_pipeline(session, loop)
        told.append(Queue(loop.queue).listing(session.start_dir))
    elif modes.done_rule(loop) == modes.ISSUES:
        first_work = _begin_swarm(session, loop)
    told += _about_flags_left_in(request)
    rounds = f"{loop.maxReinforcements} rounds" + (" for each item" if request.plan else "")
    told.insert(0, f"contextmd: {mode} started, for up to {rounds}. {loop_text.checked_by(loop)}")
    loop_state.begin_work(loop, verdict.starting_point(session, loop))

    with session.edit() as state:
        replaced = end(session, loop_state.REPLACED, f"replaced by {mode}.")
        session.save_loop(loop)
        wrap_up.start_other_work(state)
    if carried.load(session).cancelled == loop.task:
        carried.forget_cancel(session)
    if replaced:
        told.append(f"It replaces {replaced.mode} ({text.line(replaced.task, 60)}).")
    if replaced and replaced.planItem and replaced.plan != loop.plan:
        told += plans.put_down(session, replaced).user.splitlines()
    told.append(loop_text.HOW_TO_CANCEL)
    return Answer(user="\n".join(told), model=loop_text.brief(loop)).add(Answer(model=first_work))


def _rounds(request: options.Request) -> int | None:
    if request.max_iterations is None:
        return None
    try:
        return int(settings.check(_ROUNDS, request.max_iterations))
    except Error:
        given = text.line(request.max_iterations, 40) or "nothing"
        fact = f"no loop was started. --max-iterations takes {settings.expected(_ROUNDS)}, and was given {given}."
        raise Error(fact, "Write --max-iterations 10. If it is part of the task, put it in backticks.") from None


def _about_flags_left_in(request: options.Request) -> list[str]:
    told = []
    if request.unknown_flags:
        flags = text.line(", ".join(request.unknown_flags))
        told.append(f"Left in the task: {flags}. A loop's options are --until, --max-iterations and --plan FILE.")
    left = request.task.replace("—", "--").replace("–", "--").replace("=", " ").split()
    if "--until" in left:
        told.append('--until was left in the task. As a check it goes at the end, in quotes: --until "pytest -q"')
    if "--max-iterations" in left:
        told.append("--max-iterations was left in the task. As a limit it goes at the end: --max-iterations 10")
    return told


def _begin_pipeline(session: Session, loop: Loop) -> str:
    queue = Queue.of(session.project)
    holder = holding.holder(queue.path, other_than=session)
    if holder:
        raise Error(f"{holder} is already working through the queue.")
    item = pipeline.first_item(session, queue)
    if not item:
        raise Error("pipeline has nothing to do: the queue is empty.", "/contextmd:queue add TEXT")
    marks.remove(marks.CANCELLED, queue.path, item)
    loop.queue = queue.path
    loop_state.record_work(loop, item=item, issues=[], next_up="", verification={})
    return pipeline.hold(session, queue, item)


def _begin_swarm(session: Session, loop: Loop) -> str:
    progress = swarm.survey(session, _SURVEY_SECONDS)
    if not progress.workable:
        raise Error("swarm has nothing to do: no issue is ready.", "context-md issue list")
    loop_state.record_work(loop, item="", issues=progress.workable, next_up="", verification={})
    return swarm.describe(progress)


def end(session: Session, reason: str, message: str) -> Loop | None:
    """End the session's loop. Returns it, if there was one."""
    with session.lock():
        loop = session.active_loop()
        if loop:
            loop_state.end(loop, reason, message, time.time())
            session.save_loop(loop)
    return loop


def cancel(session: Session) -> Loop | None:
    """Cancel the session's work, so that nothing restarts it. Returns the loop, if there was one."""
    with session.edit() as state:
        had_wrap_up = wrap_up.is_resumable(state)
        wrap_up.apply(state, wrap_up.CANCELLED)
        item_in_hand.apply(state, item_in_hand.DROPPED)
        loop = end(session, endings.CANCELLED.reason, endings.CANCELLED.message)
    if loop:
        after_cancel(session, loop)
        return loop
    hold_back_item(session, None)
    # A plain "stop" may only mean "not now", so the handoff of an earlier compaction stays on offer.
    if had_wrap_up:
        handoffs.settle_status(session)
    return None


def after_cancel(session: Session, loop: Loop) -> None:
    """Mark all that a fresh context could take a cancelled loop's work from."""
    handoffs.settle_status(session)
    carried.note_cancel(session, loop.task)
    hold_back_item(session, loop)


def hold_back_item(session: Session, loop: Loop | None) -> None:
    """Keep `/clear` from starting the queue item that the session or its pipeline had."""
    receipts.mark_cancelled(session)
    if loop and loop.queue and loop.item:
        marks.add(marks.CANCELLED, loop.queue, loop.item)


def ignore_last_interrupt(session: Session) -> None:
    """The user pressed Esc only to ask for a handoff, and wants the loop to go with it."""
    with session.lock():
        loop = session.active_loop()
        if loop:
            loop_state.ignore_last_interrupt(loop, files.size(session.transcript))
            loop_state.note_activity(loop, time.time(), session.turn)
            session.save_loop(loop)


def set_aside_for_other_work(session: Session) -> None:
    """The user has turned to a queued item or another handoff. A `/clear` must not bring the earlier work back."""
    with session.edit() as state:
        wrap_up.start_other_work(state)
        loop = session.active_loop()
        if loop and loop_state.status(loop) == loop_state.PAUSED_FOR_CONTEXT:
            loop_state.apply(loop, loop_state.INTERRUPTED)
            session.save_loop(loop)


def go_on_after_compaction(session: Session) -> None:
    """A subagent's report can compact a context in which the loop awaits a `/clear`. None will come then."""
    with session.lock():
        loop = session.active_loop()
        was_discarded = wrap_up.phase(session.state) == wrap_up.DECLINED
        if loop and loop_state.status(loop) == loop_state.PAUSED_FOR_CONTEXT and not was_discarded:
            loop_state.apply(loop, loop_state.ROOM_MADE)
            loop_state.note_activity(loop, time.time(), session.turn)
            session.save_loop(loop)


def carry_over(previous: Session, session: Session) -> Loop | None:
    """Move a loop to the session that continues its work.

    It comes from the state folder and never from the handoff file, which the model can write.
    """
    with previous.lock():
        loop = previous.active_loop()
        if loop is None:
            return None
        moved = loop_state.carried_over(loop, time.time())
        with session.lock():
            session.save_loop(moved)
        end(previous, loop_state.HANDED_OFF, "carried on in a fresh context.")
    return moved


def reintroduce(session: Session, loop: Loop) -> Answer:
    """The loop, for a context that has been cleared or compacted."""
    brief = loop_text.brief(loop)
    if loop.planItem:
        brief += "\n\n" + plan_loop.reminder(session, loop)
    elif loop.item:
        brief += "\n\n" + pipeline.reminder(session, loop)
    if loop.awaitsAnAnswer:
        return Answer(user=loop_text.awaits_an_answer(loop))
    if not loop.is_going:
        return Answer(user=f"contextmd: {loop.progress()} is paused. {loop_text.HOW_TO_CONTINUE}")
    return Answer(user=f"contextmd: {loop.progress()} carries on.", model=brief)
