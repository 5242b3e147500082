"""Keeping a run's list of work from whatever the model does to the queue file."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ..claude import entries
from ..core import files, text
from ..core.errors import Error
from ..core.git import Git
from ..session.queue import checkout, kept_copy
from ..session.queue.queue_file import Queue
from ..session.queue.queue_format import Item
from ..session.state.store import Session
from .record import events
from .record.run_record import RunRecord


@contextmanager
def guarding(record: RunRecord, queue: Queue) -> Iterator[None]:
    """For as long as one item is worked on."""
    kept_copy.save(queue.path, queue.items())
    try:
        yield
    finally:
        put_right(record, queue)


def put_right(record: RunRecord, queue: Queue, killed_at: float = 0) -> None:
    """Undo what the latest item's sessions did to the queue, except that what they added stays."""
    kept = kept_copy.load(queue.path)
    if kept is None:
        return
    # `context-md queue` writes the copy too, and an editor does not.
    file_is_newer = files.modified(queue.path) > killed_at
    copy_is_older = kept_copy.modified(queue.path) < killed_at
    was_edited_by_hand_since = file_is_newer and copy_is_older
    if not was_edited_by_hand_since:
        was_deleted = not os.path.exists(queue.path)
        _set_aside_if_broken(record, queue)
        with queue.edit(keep_age=True) as items:
            wanted = _as_it_should_be(record, queue, kept, items)
            missing = wanted if was_deleted else kept_copy.without(wanted, items)
            items[:] = wanted
        if missing:
            note = f"a session took {text.plural(len(missing), 'item')} off the queue, which is now put back"
            record.add_if_possible(events.NOTE, text=note)
    kept_copy.discard(queue.path)


def _set_aside_if_broken(record: RunRecord, queue: Queue) -> None:
    try:
        queue.items()
    except Error:
        aside = f"{queue.path}.corrupt-{time.time_ns()}"
        os.rename(queue.path, aside)
        record.add_if_possible(events.NOTE, text=f"warning: the queue could not be read. It is kept as {aside}")


def _as_it_should_be(record: RunRecord, queue: Queue, kept: list[Item], found: list[Item]) -> list[Item]:
    added = kept_copy.without(found, kept)
    is_whole = not kept_copy.without(kept, found)
    if is_whole and not added:
        return found
    if _is_as_git_has_it(queue):
        return kept + [item for item in added if not _came_back(record, queue, item)]
    if is_whole or _was_edited_by_the_user(record, found):
        return found
    return kept + added


def _is_as_git_has_it(queue: Queue) -> bool:
    """As it is after `git stash`, `git reset --hard` or `git checkout`, if it is tracked."""
    folder, name = os.path.split(queue.path)
    git = Git(folder)
    return bool(git.ask("ls-files", "--", name)) and git.succeeds("diff", "--quiet", "--", name)


def _came_back(record: RunRecord, queue: Queue, item: Item) -> bool:
    """Whether it is an old item, which was done or removed before."""
    if any(result.task == item.text for result in record.history.items):
        return True
    start_commit = record.history.latest.start_commit
    return bool(start_commit) and checkout.was_committed(queue.path, start_commit, item.text)


def _was_edited_by_the_user(record: RunRecord, found: list[Item]) -> bool:
    """Taken to be so if the item in hand is still there, and no tool call for it has named the queue."""
    sessions = list(record.history.sessions.values())
    if not sessions:
        return True
    in_hand = sessions[-1].subject.task
    if not any(item.text == in_hand for item in found):
        return False
    return not any(_named_the_queue(entry.session_id) for entry in sessions if entry.subject.task == in_hand)


def _named_the_queue(session_id: str) -> bool:
    for batch in entries.Reader(Session(session_id).transcript, 0, bool).batches():
        if any(entry.kind == entries.CALL and entry.name != "Read" and "queue" in entry.text for entry in batch):
            return True
    return False
