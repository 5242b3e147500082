"""A copy of a queue, kept in the state folder while a run's session works on one of its items.

The model can delete the queue file or bring back an old one, as `git clean` and `git stash` do.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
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
    _store(_path(queue_path), items)


def _store(path: str, items: list[Item]) -> None:
    Kept(entries=[item.raw for item in items]).save(path, durable=True)


def load(queue_path: str) -> list[Item] | None:
    """None if no copy is kept."""
    if not os.path.exists(_path(queue_path)):
        return None
    return [Item(entry) for entry in Kept.load(_path(queue_path)).entries]


def modified(queue_path: str) -> float:
    return files.modified(_path(queue_path))


def discard(queue_path: str) -> None:
    files.remove(_path(queue_path))


@contextmanager
def following_edit(queue_path: str, before: list[Item], after: list[Item]) -> Iterator[None]:
    """Make the user's change in the copy, and take it back if the queue then cannot be written."""
    kept = load(queue_path)
    if kept is None or host.is_inside_a_run():
        yield
        return
    # It is written now, so that going back needs no room on a full disk.
    way_back = _path(queue_path) + ".before"
    _store(way_back, kept)
    try:
        save(queue_path, _with_edit(kept, before, after))
        yield
    except BaseException:
        os.replace(way_back, _path(queue_path))
        raise
    files.remove(way_back)


def _with_edit(kept: list[Item], before: list[Item], after: list[Item]) -> list[Item]:
    kept = without(kept, without(before, after))
    added = without(after, before)
    is_put_first = bool(before) and after == added + before
    return added + kept if is_put_first else kept + added


def without(items: list[Item], others: list[Item]) -> list[Item]:
    """Each of the others takes one equal item away, so twins are counted."""
    left = list(items)
    for other in others:
        if other in left:
            left.remove(other)
    return left


def _path(queue_path: str) -> str:
    return os.path.join(paths.run_dir(queue_path), "kept-queue.json")
