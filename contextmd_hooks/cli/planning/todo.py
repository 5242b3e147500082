"""`context-md todo`."""

from __future__ import annotations

import os

import click

from ...core import paths
from ...planning import todo_changes, todos
from ..options import Group, json_option
from ..output import project, say, show, show_json, warn

_TITLES = {todos.IN_PROGRESS: "Currently working on", todos.PENDING: "Pending", todos.COMPLETED: "Completed"}


def _relative_to_project(path: str) -> str:
    """A file that is named from a subfolder must compare equal to the same one named from the root."""
    root = project()
    absolute = os.path.abspath(path)
    if os.path.exists(absolute) and paths.inside(absolute, root):
        return os.path.relpath(absolute, root).replace(os.sep, "/")
    return path


@click.group(cls=Group, example="context-md todo list")
def todo() -> None:
    """The todos in .planning/todos/. TODO is a file name or a unique part of a title."""


@todo.command(example='context-md todo add "Handle CRLF" --file src/reader.py')
@click.argument("title")
@click.option("--file", "touched", multiple=True, metavar="PATH", help="A file that it touches. Can be repeated.")
@click.option("--body", default="", metavar="TEXT", help="Markdown.")
@json_option
def add(title: str, touched: tuple[str, ...], body: str, as_json: bool) -> None:
    """Add a pending todo."""
    touched_paths = [_relative_to_project(path) for path in touched]
    added = todo_changes.add(project(), title, touched_paths, body)
    if as_json:
        show_json(added._asdict())
    else:
        say(f"Added {added.file}.")


@todo.command("list", example="context-md todo list --all")
@click.option("--all", "everything", is_flag=True, help="The completed ones too.")
@json_option
def list_todos(everything: bool, as_json: bool) -> None:
    """List todos, those in progress first. --json always has them all."""
    found = todos.read_all(project())
    if as_json:
        show_json([entry._asdict() for entry in found])
        return
    if not found:
        say("There are no todos.")
        return

    for status, title in _TITLES.items():
        group = [entry for entry in found if entry.status == status]
        if group:
            show(f"{title} ({len(group)})", bold=True)
        if everything or status != todos.COMPLETED:
            for entry in group:
                show(f"  {entry.title}  [{entry.file}]")


@todo.command(example="context-md todo start crlf")
@click.argument("name", metavar="TODO")
@json_option
def start(name: str, as_json: bool) -> None:
    """Mark a todo as in progress. It stays so across sessions."""
    started = todo_changes.start(project(), name)
    for warning in started.warnings:
        warn(warning)
    if as_json:
        show_json({**started.todo._asdict(), "warnings": started.warnings})
    else:
        say(f"Started: {started.todo.title}")


@todo.command(example="context-md todo complete crlf")
@click.argument("name", metavar="TODO")
@json_option
def complete(name: str, as_json: bool) -> None:
    """Mark a todo as completed."""
    completed = todo_changes.complete(project(), name)
    if as_json:
        show_json(completed._asdict())
    else:
        say(f"Completed: {completed.title}")
