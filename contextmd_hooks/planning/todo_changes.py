"""Adding a todo, and moving one from folder to folder."""

from __future__ import annotations

import itertools
import os
import re

from ..core import clock, files, paths
from ..core.errors import Error
from . import todos, yaml_values
from .document import FRONT, editing, locked
from .roadmap import slug
from .todos import COMPLETED, IN_PROGRESS, PENDING, Todo


def _free_path(folder: str, name: str) -> str:
    os.makedirs(folder, exist_ok=True)
    candidates = (os.path.join(folder, name if n == 1 else f"{name[:-3]}-{n}.md") for n in itertools.count(1))
    return next(path for path in candidates if not os.path.lexists(path))


def add(project: str, title: str, touched: tuple[str, ...], body: str) -> Todo:
    if not (title := " ".join(title.split())):
        raise Error("The todo has no title.")
    front = [f"created: {clock.stamp()}", f"title: {yaml_values.quoted(title)}"]
    front += ["files:", *(f"  - {yaml_values.quoted(path)}" for path in touched)] if touched else []
    os.makedirs(os.path.join(project, paths.PLANNING), exist_ok=True)
    with locked(project):
        name, taken = f"{clock.stamp()[:10]}-{slug(title) or 'todo'}", {todo.file for todo in todos.read_all(project)}
        name = next(
            n for n in itertools.chain([f"{name}.md"], (f"{name}-{i}.md" for i in itertools.count(2))) if n not in taken
        )
        path = _free_path(todos.folder(project, PENDING), name)
        files.write_atomic(
            path, ("\n".join(["---", *front, "---", "", body.strip()]).rstrip() + "\n").encode("utf-8", "replace")
        )
    return todos.read(path, PENDING)


def _undated(name: str) -> str:
    return re.sub(r"^\d{4}-\d\d-\d\d-|\.md$", "", name).casefold()


def _find(project: str, given: str) -> Todo:
    everything, name, part = todos.read_all(project), os.path.basename(given), given.strip().casefold()
    unfinished = [todo for todo in everything if todo.status != COMPLETED]
    for pool in (unfinished, everything):
        found = [todo for todo in pool if name in (todo.file, todo.file[:-3])]
        found = found or [todo for todo in pool if todo.title.casefold() == part]
        found = found or [
            todo for todo in pool if part and (part in todo.title.casefold() or part in _undated(todo.file))
        ]
        if len(found) > 1:
            listing = "\n".join(f"  {todo.file}: {todo.title}" for todo in found[:20])
            raise Error(f"{len(found)} todos match {given!r}:\n{listing}", "Give its file name.")
        if found:
            return found[0]
    raise Error(f"No todo matches {given!r}.", "context-md todo list")


def _move(project: str, todo: Todo, status: str) -> Todo:
    if todo.status == status:
        return todo
    uses_done = os.path.isdir(todos.folder(project, "done")) and not os.path.isdir(todos.folder(project, COMPLETED))
    target = _free_path(todos.folder(project, "done" if status == COMPLETED and uses_done else status), todo.file)
    with editing(project, os.path.relpath(todo.path, os.path.join(project, paths.PLANNING))) as document:
        for scalar in yaml_values.find(document, "status")[:1]:
            yaml_values.write(document, scalar, status)
        closing = sum(line.kind == FRONT for line in document.lines) - 1
        if status == COMPLETED and (earlier := yaml_values.find(document, "completed")):
            yaml_values.write(document, earlier[0], clock.stamp()[:10])
        elif status == COMPLETED and closing > 0:
            document.replace(closing, closing, [f"completed: {clock.stamp()[:10]}"])
    os.rename(todo.path, target)
    return todos.read(target, status)


def start(project: str, given: str) -> tuple[Todo, list[str]]:
    """Also returns a warning for each todo in progress that touches the same files."""
    with locked(project):
        todo = _find(project, given)
        if todo.status == COMPLETED:
            raise Error(f"{todo.file} is already completed.")
        others = [
            (other, todos.overlap(todo, other)) for other in todos.read_all(project, IN_PROGRESS) if other != todo
        ]
        warnings = [
            f'"{other.title}" is in progress and also touches {", ".join(both)}' for other, both in others if both
        ]
        return _move(project, todo, IN_PROGRESS), warnings


def complete(project: str, given: str) -> Todo:
    with locked(project):
        return _move(project, _find(project, given), COMPLETED)
