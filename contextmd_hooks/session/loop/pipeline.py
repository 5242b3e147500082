"""The pipeline mode, which does the queue's items in order."""

from __future__ import annotations

from ...claude import skills
from ...core import text
from ...core.errors import Error
from ..queue import holding, item_text
from ..queue.queue_file import Queue
from ..state.records import Loop
from ..state.store import Session

_LONGEST_REMINDER = 1500


def held_item(loop: Loop) -> holding.Held:
    return holding.Held(Queue(loop.queue), loop.item)


def first_item(session: Session, queue: Queue) -> str:
    """The item to do now. Empty if the queue is."""
    waiting = holding.waiting(queue, session.project)
    if not waiting:
        return ""
    item = waiting[0].text
    if skills.user_only(item, session.start_dir):
        raise Error(f"the next item is a command that only you can run: {text.line(item)}")
    return item


def hold(session: Session, queue: Queue, item: str) -> str:
    """Keep other sessions off the queue, and describe the item for the model."""
    holding.hold_for_loop(queue.path, session)
    return item_text.describe(session, item)


def reminder(session: Session, loop: Loop) -> str:
    """The item in hand again, in short."""
    return text.clip(hold(session, Queue(loop.queue), loop.item), _LONGEST_REMINDER)
