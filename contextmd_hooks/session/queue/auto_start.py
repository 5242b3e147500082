"""Whether a queued item may start with nothing typed, or would come as a surprise."""

from __future__ import annotations

import os
import time

from ...claude import command_line, host, skills, transcript
from ...core import files, paths, text
from ...core.errors import Error
from ..state import item_in_hand
from ..state.store import Session
from . import checkout, holding, marks
from .queue_file import Queue
from .queue_format import Item


def reason_not_to(session: Session, queue: Queue, item: Item, previous: Session | None, at_launch: bool) -> str:
    """Why the item is only announced. Empty if it may start. `previous` is the session that `/clear` ended."""
    if not queue.is_for(item, session.project):
        return f"it is for {text.line(item.project)}"
    holder = holding.holder(queue.path, other_than=session)
    if holder:
        return f"{holder} is working through the queue"
    if os.path.exists(paths.worktree_marker(session.project)):
        return "this is an issue's worktree"
    if at_launch and command_line.has_prompt(command_line.current()):
        return "this session was started with a prompt"
    if previous and transcript.ends_with_a_plan(previous.transcript):
        return "a plan comes first"
    if previous and marks.has(marks.CANCELLED, queue.path, item.text):
        return "the first was cancelled"
    if checkout.brought(queue.path, item.text):
        return "the queue came with the checkout"
    if not _is_expected(queue, previous, at_launch):
        return f"the queue has lain untouched for over {item_in_hand.FRESH_SECONDS // 60} minutes"
    return ""


def _is_expected(queue: Queue, previous: Session | None, at_launch: bool) -> bool:
    now = time.time()
    if now - files.modified(queue.path) < item_in_hand.FRESH_SECONDS:
        return True
    if previous and item_in_hand.just_finished(previous.state, now):
        return True
    return at_launch and bool(os.environ.get(host.SPAWNED))


def next_must_be_typed(session: Session) -> bool:
    items = Queue.of(session.project).items_for(session.project)
    return bool(items and skills.user_only(items[0].text, session.start_dir))


def would_start_after_clear(session: Session) -> bool:
    if not session.settings["queue.auto_start"]:
        return False
    try:
        queue = Queue.of(session.project)
        items = queue.items_for(session.project)
    except Error:  # it is being edited by hand, say
        return False
    if not items or skills.user_only(items[0].text, session.start_dir):
        return False
    return not reason_not_to(session, queue, items[0], previous=session, at_launch=False)
