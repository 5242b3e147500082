"""The queue file, which other tools also write."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ...claude import messages
from ...core import fastjson, files, paths
from ...core.errors import Error
from ...core.locks import Lock
from ...core.text import line, plural

MAX_BYTES = 4 * 1024 * 1024


@dataclass
class Item:
    """`raw` is the entry as it was written, and is stored again unchanged."""

    raw: Any

    @property
    def text(self) -> str:
        if isinstance(self.raw, dict):
            return next((v for key in ("command", "task") if isinstance(v := self.raw.get(key), str) and v), "").strip()
        return self.raw.strip() if isinstance(self.raw, str) else ""

    @property
    def project(self) -> str:
        given = fastjson.mapping(self.raw)
        named = given.get("project") or given.get("projectDir") or given.get("cwd")
        return os.path.expanduser(named) if isinstance(named, str) else ""

    def belongs_to(self, project: str) -> bool:
        if not os.path.isabs(self.project):
            return self.project in ("", os.path.basename(project))
        return os.path.realpath(paths.find_project(self.project)) == os.path.realpath(project)


def parse(content: str, path: str) -> list[Item]:
    content = content.strip()
    if fenced := re.fullmatch(r"```(?:json)?\n(.*)\n```", content, re.DOTALL):
        content = fenced[1].strip()
    # JSON under a comment is malformed JSON, not a task.
    if not re.match(r'"|(?:(?://|/\*)[^\n]*\n\s*)*[\[{]', content):
        lines = [line.strip() for line in content.split("\n") if line.strip()]
        one_each = all(messages.slash_command(line)[0] for line in lines)
        return [] if content == "null" else [Item(entry) for entry in (lines if one_each else [content])]
    try:
        value = fastjson.loads(content)
    except ValueError as error:
        raise Error(f"{path} is not valid JSON: {error}. It is left as it is.", "Correct or delete it.") from None
    entries = value if isinstance(value, list) else [value] if value else []
    items = [Item(entry) for entry in entries if not isinstance(entry, str) or entry.strip()]
    for number, item in enumerate(items, 1):
        if not item.text:
            raise Error(
                f'Item {number} in {path} is neither text nor an object with "command" or "task". '
                "The file is left as it is.",
                "Correct or delete it.",
            )
    return items


class Queue:
    def __init__(self, path: str) -> None:
        self.path = path
        self.is_global = path == paths.global_queue()

    @classmethod
    def of(cls, project: str) -> Queue:
        """The project's queue if it holds anything, else the user's."""
        own = cls(paths.project_queue(project))
        return own if own.items() or not os.path.exists(paths.global_queue()) else cls(paths.global_queue())

    @classmethod
    def to_change(cls, project: str, is_global: bool) -> Queue:
        """The queue to remove from. The user's own is never changed without being named."""
        if is_global:
            return cls(paths.global_queue())
        if cls.of(project).is_global:
            raise Error(f"This project's queue is empty; the items are in {paths.global_queue()}.", "Add --global.")
        return cls(paths.project_queue(project))

    def items(self) -> list[Item]:
        return parse(files.read_text(self.path, MAX_BYTES) or "", self.path)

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
            before, age = self.items(), files.modified(self.path)
            items = list(before)
            yield items
            if items == before:
                return
            if not items:
                if os.path.islink(self.path):
                    files.write_atomic(self.path, b"[]\n")
                else:
                    files.remove(self.path)
                return
            content = fastjson.pretty([item.raw for item in items])
            if len(content) > MAX_BYTES:
                raise Error(f"{self.path} would pass the limit of {MAX_BYTES // 2**20} MB.")
            files.write_atomic(self.path, content)
            if keep_age and age:
                os.utime(self.path, (age, age))

    def add(self, text: str, *, first: bool = False) -> int:
        """Queue an item and return its position."""
        if not text.strip():
            raise Error("There is nothing to queue.", 'context-md queue add "write the release notes"')
        item = Item(text.strip())
        with self.edit() as items:
            items.insert(0 if first else len(items), item)
        try:
            paths.private_dir(os.path.dirname(self._mark(item)))
            files.write_atomic(self._mark(item), b"", durable=False)
        except OSError:
            pass  # in a sandbox; the mark matters only if the queue is committed later
        return 1 if first else len(items)

    def remove(self, position: int) -> Item:
        with self.edit(keep_age=True) as items:
            if not 1 <= position <= len(items):
                raise Error(f"There is no item {position}; the queue has {len(items)}.", "context-md queue list")
            return items.pop(position - 1)

    def drop(self, text: str) -> bool:
        """Remove the first item with this text, if it is still there."""
        if not os.path.exists(self.path):
            return False
        with self.edit(keep_age=True) as items:
            match = next((item for item in items if item.text == text), None)
            if match:
                items.remove(match)
        return match is not None

    def clear(self) -> int:
        if not os.path.exists(self.path):
            return 0
        with self.edit() as items:
            count = len(items)
            items.clear()
        return count

    def _mark(self, item: Item) -> str:
        return paths.state_dir(".queued", paths.key(os.path.realpath(self.path) + "\0" + item.text))

    def came_with_checkout(self, item: Item) -> bool:
        """Whether git, and not this user, put the item there."""
        from ...core.git import Git

        if os.path.exists(self._mark(item)):
            return False
        folder, name = os.path.split(self.path)
        holder, folder_name = os.path.split(folder)
        git = Git.find(holder, timeout=10)
        if git is None:
            # A repository that git refuses to read cannot vouch for anything.
            return os.path.exists(os.path.join(holder, ".git"))
        git = Git(holder, timeout=10)
        for entry in git.ask("ls-files", "--stage", "-z", "--", folder_name).split("\0"):
            if entry.startswith(("120000", "160000")) and entry.endswith((f"\t{folder_name}", f"/{name}")):
                return True  # a tracked link or submodule leads to it
        for revision in ("HEAD", ""):
            tracked = git.run("show", f"{revision}:./{folder_name}/{name}")
            try:
                if not tracked.returncode and item.text in [i.text for i in parse(files.decode(tracked.stdout), name)]:
                    return True
            except Error:
                return True
        return False
