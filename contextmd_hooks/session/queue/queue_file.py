"""Reading and changing a queue file."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ...core import fastjson, files, paths
from ...core.errors import Error
from ...core.locks import Lock
from ...core.text import line, plural
from . import kept_copy, marks
from .queue_format import Item, parse

MAX_BYTES = 4 * 1024 * 1024


class Queue:
    def __init__(self, path: str) -> None:
        self.path = path
        self.is_global = path == paths.global_queue()

    @classmethod
    def of(cls, project: str) -> Queue:
        """The project's queue if it holds anything, else the user's."""
        own = cls(paths.project_queue(project))
        if own.items() or not os.path.exists(paths.global_queue()):
            return own
        return cls(paths.global_queue())

    @classmethod
    def to_change(cls, project: str, is_global: bool) -> Queue:
        """The queue to remove from. The user's own is never changed without being named."""
        if is_global:
            return cls(paths.global_queue())
        if cls.of(project).is_global:
            raise Error(f"This project's queue is empty; the items are in {paths.global_queue()}.", "Add --global.")
        return cls(paths.project_queue(project))

    def items(self) -> list[Item]:
        content = files.read_text(self.path, MAX_BYTES)
        if content is None:  # a run's model may have deleted it
            return kept_copy.load(self.path) or []
        files.require_decoded(self.path)  # a garbled task must be neither started nor written back
        return parse(content, self.path)

    def items_for(self, project: str) -> list[Item]:
        return [item for item in self.items() if self.is_for(item, project)]

    def is_for(self, item: Item, project: str) -> bool:
        """Only the user's own queue can hold items for other projects."""
        return not self.is_global or item.belongs_to(project)

    def listing(self, start_dir: str) -> str:
        items = self.items()
        if not items:
            return "The queue is empty."
        rows = (f"{number:>3}. {line(item.text, 200)}" for number, item in enumerate(items, 1))
        return "\n".join([f"{plural(len(items), 'item')} in {paths.shown(self.path, start_dir)}:", *rows])

    @contextmanager
    def edit(self, *, keep_age: bool = False) -> Iterator[list[Item]]:
        """The items under the lock; changes are written back, and an emptied file is removed.

        Taking an item keeps the file's age, so that the rest do not look newly queued.
        """
        folder = os.path.dirname(self.path)
        os.makedirs(folder, exist_ok=True)
        with Lock(folder):
            before = self.items()
            age = files.modified(self.path)
            items = list(before)
            yield items
            if items == before and (os.path.exists(self.path) or not items):
                return
            with kept_copy.following_edit(self.path, before, items):
                self._write(items)
            if items and keep_age and age:
                os.utime(self.path, (age, age))

    def _write(self, items: list[Item]) -> None:
        if items:
            content = fastjson.pretty([item.raw for item in items])
            if len(content) > MAX_BYTES:
                raise Error(f"{self.path} would pass the limit of {MAX_BYTES // 2**20} MB.")
            files.write_atomic(self.path, content)
        elif os.path.islink(self.path):  # removing the link would leave its target full
            files.write_atomic(self.path, b"[]\n")
        else:
            files.remove(self.path)

    def add(self, text: str, *, first: bool = False) -> int:
        """Queue an item and return its position."""
        text = text.strip()
        if not text:
            raise Error("There is nothing to queue.", 'context-md queue add "write the release notes"')
        with self.edit() as items:
            index = 0 if first else len(items)
            items.insert(index, Item(text))
        marks.add(marks.ADDED_BY_USER, self.path, text)
        marks.remove(marks.CANCELLED, self.path, text)
        return index + 1

    def remove(self, position: int) -> Item:
        with self.edit(keep_age=True) as items:
            if not 1 <= position <= len(items):
                raise Error(f"There is no item {position}; the queue has {len(items)}.", "context-md queue list")
            return items.pop(position - 1)

    def drop(self, text: str) -> bool:
        """Remove the first item with this text, if it is still there."""
        if not self.items():
            return False
        with self.edit(keep_age=True) as items:
            match = next((item for item in items if item.text == text), None)
            if match:
                items.remove(match)
        return match is not None

    def clear(self) -> int:
        if not self.items():
            return 0
        with self.edit() as items:
            count = len(items)
            items.clear()
        return count
