"""Giving a queue item to a session in a terminal, and going on to the next."""

from __future__ import annotations

import time

from ....claude import skills
from ....claude.answer import Answer
from ....core import log, text
from ....core.redact import redact
from ...handoff import carried
from ...queue import auto_start, following, holding, item_text, marks, receipts
from ...queue.following import Followed
from ...queue.queue_file import Queue
from ...queue.queue_format import Item
from ...state import item_in_hand, wrap_up
from ...state.store import Session
from . import alerts, auto_clear, loops

_FOLLOWED_KEPT = 50


def start_or_announce(session: Session, previous: Session | None, at_launch: bool) -> Answer | None:
    """Start the first item, or only announce it if starting would come as a surprise. None if nothing is queued."""
    queue = Queue.of(session.project)
    if not queue.items():  # asked first, because the lock would create the queue's folder
        return None
    with queue.edit(keep_age=True) as items:
        if not items:
            return None
        item = _first_for(session, queue, items) or items[0]
        reason = auto_start.reason_not_to(session, queue, item, previous, at_launch)
        if reason:
            return Answer(user=_announcement(session, queue, items, item, reason))
        if skills.user_only(item.text, session.start_dir):
            return Answer(user=_ask_to_type(session, item))
        return _deliver(session, queue, items, item)


def start_on_request(session: Session) -> Answer:
    """Start the first item because the user asked for it."""
    put_back_unanswered(session)  # an item that was delivered and never begun is still the first
    queue = Queue.of(session.project)
    holder = holding.holder(queue.path)
    if holder:
        return Answer(block=f"contextmd: {holder} is working through the queue.")
    nothing_queued = Answer(block="contextmd: nothing is queued for this project.")
    if not queue.items_for(session.project):
        return nothing_queued

    # The session's lock comes before the queue's, as at a start.
    with session.edit(), queue.edit(keep_age=True) as items:
        item = _first_for(session, queue, items)
        if item is None:
            return nothing_queued
        loops.set_aside_for_other_work(session)
        if skills.user_only(item.text, session.start_dir):
            return Answer(block=_ask_to_type(session, item))
        delivered = _deliver(session, queue, items, item)
    return Answer(model=delivered.model, user=delivered.user)


def put_back_unanswered(session: Session) -> None:
    receipts.put_back(session.receipt_file)
    if item_in_hand.stage(session.state) in item_in_hand.UNANSWERED:
        with session.edit() as state:
            item_in_hand.apply(state, item_in_hand.DROPPED)


def _first_for(session: Session, queue: Queue, items: list[Item]) -> Item | None:
    return next((item for item in items if queue.is_for(item, session.project)), None)


def _announcement(session: Session, queue: Queue, items: list[Item], first: Item, reason: str) -> str:
    message = f"contextmd: {text.plural(len(items), 'item')} queued, not started because {reason}."
    message += f" First: {text.line(first.text, 200)}"
    if queue.is_for(first, session.project):
        message += ". /contextmd:queue next starts it."
    return message


def _ask_to_type(session: Session, item: Item) -> str:
    with session.edit() as state:
        item_in_hand.announce(state, item.text)
    return f"contextmd: the next queued item is a command that only you can run. Type:\n{text.line(item.text, 2000)}"


def _deliver(session: Session, queue: Queue, items: list[Item], item: Item) -> Answer:
    """Call this while the queue is being edited. `items` is its list."""
    receipts.write(session, queue, item)
    items.remove(item)
    marks.remove(marks.CANCELLED, queue.path, item.text)
    with session.edit() as state:
        item_in_hand.deliver(state, item.text)
    carried.start_new_handoff(session)
    carried.add_request(session, item.text)
    log.write("queue", f"delivered from {queue.path}: {text.line(redact(item.text), 300)}", session.id)

    brief = item_text.describe(session, item.text)
    more = f" ({len(items)} more queued)" if items else ""
    return Answer(user=f"contextmd: from the queue{more}: {text.line(item.text, 200)}", model=brief, wake=brief)


def go_on_to_next(session: Session, next_up: str, may_clear: bool) -> Answer:
    """After a turn: queue the command that it named next, and clear if an item would then start."""
    answer = Answer()
    if next_up:
        followed = following.follow(session.project, next_up, session.state.followed)
        if followed is Followed.CIRCLING:
            return Answer(user=f"contextmd: {text.line(next_up)} keeps being named next, so it is not queued again.")
        if followed is Followed.QUEUED:
            with session.edit() as state:
                state.followed = [*state.followed[-_FOLLOWED_KEPT:], next_up]
            answer.user = f"contextmd: queued {text.line(next_up)}."
            if not auto_start.next_must_be_typed(session):
                answer.user += " /clear starts it."
    if may_clear:
        answer.add(_clear_for_next(session))
    return answer


def _clear_for_next(session: Session) -> Answer:
    if auto_start.would_start_after_clear(session):
        auto_clear.arrange(session)
        return Answer(user="contextmd: clearing for the next queued item.")
    if not auto_start.next_must_be_typed(session):
        return Answer()
    news = "is a command that only you can run. /clear shows it."
    alerts.leave(session, f"The next queued item {news}")
    return Answer(user=f"contextmd: the next queued item {news}")


def confirm_clear(session: Session) -> None:
    """A dialog can put off the clear for the next item for any time, and another terminal can change the queue."""
    with session.edit() as state:
        if not state.clearing or wrap_up.is_resumable(state):
            return
        item_in_hand.note_stop(state, time.time())
        if not auto_start.would_start_after_clear(session):
            wrap_up.set_clear_ticket(state, "")
            alerts.leave(session, "Not cleared, because no queued item would start now.")
