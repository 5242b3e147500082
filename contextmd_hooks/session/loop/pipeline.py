"""The pipeline mode's hold on the queue. An item stays queued until it is done, so no ending loses it."""

from __future__ import annotations

from ...claude import skills
from ...core import text
from ...core.errors import Error
from ..queue import delivery
from ..queue.queue_file import Queue
from ..state.loop_state import Loop
from ..state.store import Session


def queue_of(loop: Loop) -> Queue:
    return Queue(loop.queue)


def begin(session: Session, loop: Loop) -> str:
    loop.queue = Queue.of(session.project).path
    if worker := delivery.worker_of(queue_of(loop), session):
        raise Error(f"{worker} is already working through the queue.")
    if not (status := advance(session, loop)):
        raise Error("pipeline has nothing to do: the queue is empty.", "/contextmd:queue add TEXT")
    return status


def still_queued(loop: Loop) -> bool:
    return any(item.text == loop.item for item in queue_of(loop).items())


def advance(session: Session, loop: Loop) -> str:
    """Drop the item in hand and describe the next; nothing if the queue is empty."""
    if loop.item:
        queue_of(loop).drop(loop.item)
    loop.item = next((item.text for item in queue_of(loop).items_for(session.project)), "")
    if skills.user_only(loop.item, session.start_dir):
        raise Error(f"the next item is a command that only you can run: {text.line(loop.item)}")
    return hold(session, loop) if loop.item else ""


def hold(session: Session, loop: Loop) -> str:
    """Keep other sessions off the queue, and describe the item in hand."""
    delivery.mark_pipeline(queue_of(loop), session)
    return delivery.describe_item(session, loop.item)
