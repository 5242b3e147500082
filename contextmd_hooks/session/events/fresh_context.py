"""What a fresh context begins with: this terminal's handoff, a queued item, or a mention of a recent handoff."""

from __future__ import annotations

import os
import time

from ...claude import transcript
from ...claude.answer import Answer
from ...claude.events import SessionStart
from ...core import clock, files, text
from ...core.errors import Error
from ..handoff import folders, handoff_file, handoff_text
from ..queue import receipts
from ..state import item_in_hand, wrap_up
from ..state.records import Opening
from ..state.store import Session
from .actions import items, loops, plans

_HANDOFFS_LOOKED_AT = 5


def pick_up_work(session: Session, event: SessionStart, previous: Session | None, recent_seconds: float) -> Opening:
    """`previous` is the session that `/clear` ended. A handoff is mentioned if it is younger than `recent_seconds`."""
    if previous and wrap_up.is_resumable(previous.state) and os.path.exists(previous.state.handoff):
        opening = _resume(session, previous)
    else:
        answer = _start_something_new(session, event, previous, recent_seconds)
        opening = Opening(model=answer.model, user=answer.user, wake=answer.wake)
    if opening.wake and previous:
        opening.user += _last_notes(previous.state.last_reply)
    if opening.wake and not session.settings["queue.auto_start"]:
        opening.wake = ""
        opening.user += "\nIt starts with your next prompt."
    return opening


def _last_notes(reply: str) -> str:
    """The user may never have seen the screen that was cleared."""
    lines = ["".join(filter(str.isprintable, line)) for line in reply.expandtabs().splitlines()]
    return "\n".join(["", "Claude's last notes:", *lines]) if reply else ""


def _resume(session: Session, previous: Session) -> Opening:
    from .actions import fruitless, taking_up  # slow to load, and most starts resume nothing

    saved = taking_up.inherit(session, previous)
    beside = Answer(user=handoff_text.resuming(saved, session.start_dir))
    beside.add(plans.before_a_fresh_context(previous))
    loop = loops.carry_over(previous, session)
    if loop:
        beside.add(loops.reintroduce(session, loop))
    fruitless.count_context(previous, session)
    receipts.pass_on(previous, session)
    with previous.edit() as state:
        wrap_up.apply(state, wrap_up.MOVED_ON)
    with session.edit() as state:
        item_in_hand.carry_over(previous.state, state)

    opening = taking_up.opening(session, saved, beside)
    # A plan that was approved with "clear context" starts a turn of its own.
    if not transcript.ends_with_a_plan(previous.transcript):
        opening.wake = handoff_text.wake(saved)
    _keep_the_goal(session, opening, saved.quoted(handoff_file.GOAL))
    return opening


def _keep_the_goal(session: Session, opening: Opening, goal: str) -> None:
    """A `/clear` ends a `/goal`."""
    if not goal:
        return
    if session.mod_has_terminal and opening.wake and session.settings["queue.auto_start"]:
        opening.goal = goal
    else:
        opening.user += f"\n/clear has ended the goal. To set it again: /goal {text.line(goal, 500)}"


def _start_something_new(
    session: Session, event: SessionStart, previous: Session | None, recent_seconds: float
) -> Answer:
    receipts.put_back_abandoned()
    if previous:
        receipts.put_back(previous.receipt_file)
    try:
        about_queue = items.start_or_announce(session, previous, event.at_launch)
    except Error as error:
        return Answer(user=f"contextmd: the queue was not started. {error}")
    return about_queue or _mention_recent_handoff(session.project, recent_seconds)


def _mention_recent_handoff(project: str, recent_seconds: float) -> Answer:
    for path in folders.own_handoffs(project)[:_HANDOFFS_LOOKED_AT]:
        try:
            saved = handoff_file.read(path)
        except (Error, OSError):
            continue  # a hint is not worth an error, and `handoff list` reports it
        status = saved.meta.get("status")
        if status == handoff_file.RESUMED or saved.meta.get("reason") == handoff_file.ONLY_FOR_THE_RECORD:
            break  # the newest work has been taken up already, so anything older is stale
        age = time.time() - files.modified(path)
        if status == handoff_file.UNFINISHED and age < recent_seconds:
            which = f'a handoff from {clock.span(age)} ago ("{text.line(saved.task, 60)}")'
            return Answer(user=f"contextmd: {which} exists; /contextmd:resume loads it.")
    return Answer()
