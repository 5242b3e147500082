"""Receipts for items that have left the queue and had no reply. If their session ends, they go back."""

from __future__ import annotations

import os

from ...claude import host, transcript
from ...core import files, locks, log, paths, process_info, text
from ...core.record import Record
from ...core.redact import redact
from ..state.store import Session, receipts_dir
from . import marks
from .queue_file import Queue
from .queue_format import Item


class Receipt(Record):
    queue = ""
    queue_age = 0.0
    entries: list[object] = []
    pid = 0
    # A reply after this offset in the transcript means that the item was begun.
    transcript = ""
    offset = 0

    @property
    def is_unanswered(self) -> bool:
        return bool(self.entries) and not transcript.has_reply(self.transcript, self.offset)


def write(session: Session, queue: Queue, item: Item) -> None:
    """Call this before the item leaves the queue, so that no crash can lose it."""
    paths.private_dir(receipts_dir())
    _give(session, Receipt(queue=queue.path, queue_age=files.modified(queue.path), entries=[item.raw]))


def pass_on(previous: Session, session: Session) -> None:
    """The item goes to a fresh context inside a handoff. Putting it back as well would have it done twice."""
    if not os.path.exists(previous.receipt_file):
        return
    with locks.Lock(receipts_dir()):
        receipt = Receipt.load(previous.receipt_file)
        if receipt.is_unanswered:
            _give(session, receipt)
        files.remove(previous.receipt_file)


def _give(session: Session, receipt: Receipt) -> None:
    receipt.pid = host.pid()
    receipt.transcript = session.transcript
    receipt.offset = files.size(session.transcript)
    receipt.save(session.receipt_file, durable=True)


def mark_cancelled(session: Session) -> None:
    """The item still goes back to the queue, but `/clear` does not start it again."""
    receipt = Receipt.load(session.receipt_file)
    if receipt.is_unanswered:
        marks.add(marks.CANCELLED, receipt.queue, Item(receipt.entries[0]).text)


def put_back(path: str) -> None:
    """Return a receipt's item to the head of its queue, unless the session did reply."""
    if not os.path.exists(path):
        return
    with locks.Lock(receipts_dir()):
        receipt = Receipt.load(path)
        if receipt.is_unanswered and os.path.isdir(os.path.dirname(receipt.queue)):
            _requeue(receipt)
        files.remove(path)


def _requeue(receipt: Receipt) -> None:
    queue = Queue(receipt.queue)
    item = Item(receipt.entries[0])
    # The queue keeps its age, so that it does not look newly written.
    age = files.modified(queue.path) or receipt.queue_age
    with queue.edit() as items:
        items.insert(0, item)
    os.utime(queue.path, (age, age))
    log.write("queue", f"put back in {queue.path}: {text.line(redact(item.text), 300)}")


def put_back_abandoned() -> None:
    """Put back the items of sessions that were killed, and so sent no SessionEnd."""
    for name in paths.entries(receipts_dir()):
        if not name.endswith(".json"):
            continue
        path = os.path.join(receipts_dir(), name)
        pid = Receipt.load(path).pid
        if pid and not process_info.alive(pid):
            put_back(path)
