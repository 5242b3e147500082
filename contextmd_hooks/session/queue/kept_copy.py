"""A copy of a queue, kept in the state folder while a run's session works on one of its items.

The model can delete the queue file or bring back an old one, as `git clean` and `git stash` do.
"""

from __future__ import annotations

import os
from typing import Any

from ...claude import host
from ...core import files, paths
from ...core.record import Record
from .queue_format import Item


class Kept(Record):
    # The queue's entries, as they were written.
    entries: list[Any] = []


def save(queue_path: str, items: list[Item]) -> None:
    paths.private_dir(paths.run_dir(queue_path))
    Kept(entries=[item.raw for item in items]).save(_path(queue_path), durable=True)


def load(queue_path: str) -> list[Item] | None:
    """None if no copy is kept."""
    if not os.path.exists(_path(queue_path)):
        return None
    return [Item(entry) for entry in Kept.load(_path(queue_path)).entries]


def modified(queue_path: str) -> float:
    return files.modified(_path(queue_path))


def discard(queue_path: str) -> None:
    files.remove(_path(queue_path))


def follow_edit(queue_path: str, before: list[Item], after: list[Item]) -> None:
    """Make the user's change to the queue in the copy too."""
    kept = load(queue_path)
    if kept is None or host.is_inside_a_run():
        return
    kept = without(kept, without(before, after))
    added = without(after, before)
    is_put_first = bool(before) and after == added + before
    save(queue_path, added + kept if is_put_first else kept + added)


def without(items: list[Item], others: list[Item]) -> list[Item]:
    """Each of the others takes one equal item away, so twins are counted."""
    left = list(items)
    for other in others:
        if other in left:
            left.remove(other)
    return left


def _path(queue_path: str) -> str:
    return os.path.join(paths.run_dir(queue_path), "kept-queue.json")
