"""Adding a todo, and moving one from folder to folder."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..core import clock, files
from ..core.errors import Error
from . import names, planning_dir, todos, yaml_values
from .document import Document
from .todos import COMPLETED, DONE_FOLDER, IN_PROGRESS, PENDING, Todo


class Started(NamedTuple):
    todo: Todo
    # One for each other todo in progress that touches the same files.
    warnings: list[str]


def add(project: str, title: str, touched: list[str], body: str) -> Todo:
    title = " ".join(title.split())
    if not title:
        raise Error("The todo has no title.")
    content = _new_content(title, touched, body)

    planning_dir.make_folder(project, "todos", PENDING)
    with planning_dir.locked(project):
        path = _free_path(todos.folder(project, PENDING), _new_name(project, title))
        files.write_atomic(path, content.encode("utf-8", "replace"))
    return todos.read(path, PENDING)


def start(project: str, given: str) -> Started:
    with planning_dir.locked(project):
        todo = _find(project, given)
        if todo.status == COMPLETED:
            raise Error(f"{todo.file} is already completed.")
        warnings = _overlap_warnings(project, todo)
        return Started(_move(project, todo, IN_PROGRESS), warnings)


def complete(project: str, given: str) -> Todo:
    with planning_dir.locked(project):
        return _move(project, _find(project, given), COMPLETED)


def _new_content(title: str, touched: list[str], body: str) -> str:
    lines = ["---", f"created: {clock.stamp()}", f"title: {yaml_values.quoted(title)}"]
    if touched:
        lines.append("files:")
        lines += [f"  - {yaml_values.quoted(path)}" for path in touched]
    lines += ["---", "", body.strip()]
    return "\n".join(lines).rstrip() + "\n"


def _new_name(project: str, title: str) -> str:
    """A file name that no todo has, in any folder."""
    today = clock.today()
    slug = names.slug(title) or "todo"
    taken = {todo.file for todo in todos.read_all(project)}
    return next(name for name in _numbered_names(f"{today}-{slug}.md") if name not in taken)


def _free_path(folder: str, wanted_name: str) -> str:
    os.makedirs(folder, exist_ok=True)
    candidates = (os.path.join(folder, name) for name in _numbered_names(wanted_name))
    return next(path for path in candidates if not os.path.lexists(path))


def _numbered_names(name: str) -> Iterator[str]:
    """`a.md`, `a-2.md`, `a-3.md` and so on."""
    yield name
    for number in itertools.count(2):
        yield f"{todos.stem(name)}-{number}.md"


def _overlap_warnings(project: str, todo: Todo) -> list[str]:
    warnings = []
    for other in todos.read_all(project, IN_PROGRESS):
        shared = todos.overlap(todo, other)
        if shared and other != todo:
            warnings.append(f'"{other.title}" is in progress and also touches {", ".join(shared)}')
    return warnings


def _find(project: str, given: str) -> Todo:
    """The one todo that is meant. A completed one is considered only if no other matches."""
    everything = todos.read_all(project)
    unfinished = [todo for todo in everything if todo.status != COMPLETED]
    found = _best_matches(unfinished, given) or _best_matches(everything, given)

    if not found:
        raise Error(f"No todo matches {given!r}.", "context-md todo list")
    if len(found) > 1:
        listing = "\n".join(f"  {todo.file}: {todo.title}" for todo in found[:20])
        raise Error(f"{len(found)} todos match {given!r}:\n{listing}", "Give its file name.")
    return found[0]


def _best_matches(candidates: list[Todo], given: str) -> list[Todo]:
    """Those with this file name, or else with this title, or else with this as a part of either."""
    file_name = os.path.basename(given)
    by_file_name = [todo for todo in candidates if file_name in (todo.file, todos.stem(todo.file))]
    if by_file_name:
        return by_file_name

    wanted = given.strip().casefold()
    by_title = [todo for todo in candidates if todo.title.casefold() == wanted]
    if by_title or not wanted:
        return by_title
    return [todo for todo in candidates if _mentions(todo, wanted)]


def _mentions(todo: Todo, wanted: str) -> bool:
    undated_name = re.sub(r"^\d{4}-\d\d-\d\d-|\.md$", "", todo.file)
    return wanted in todo.title.casefold() or wanted in undated_name.casefold()


def _move(project: str, todo: Todo, status: str) -> Todo:
    if todo.status == status:
        return todo
    target = _free_path(_folder_for(project, status), todo.file)

    source = os.path.relpath(todo.path, planning_dir.path(project))
    with planning_dir.editing(project, source) as document:
        _update_status(document, status)
        if status == COMPLETED:
            _set_completion_date(document)
    os.rename(todo.path, target)
    return todos.read(target, status)


def _folder_for(project: str, status: str) -> str:
    """A project that has `done/` and no `completed/` goes on using `done/`."""
    usual = todos.folder(project, status)
    done = todos.folder(project, DONE_FOLDER)
    if status == COMPLETED and os.path.isdir(done) and not os.path.isdir(usual):
        return done
    return usual


def _update_status(document: Document, status: str) -> None:
    existing = yaml_values.find(document, "status")
    if existing:
        yaml_values.write(document, existing[0], status)


def _set_completion_date(document: Document) -> None:
    """A file without front matter is left as it is."""
    today = clock.today()
    existing = yaml_values.find(document, "completed")
    front = document.front_matter()
    if existing:
        yaml_values.write(document, existing[0], today)
    elif front:
        document.insert(len(front), [f"completed: {today}"])
