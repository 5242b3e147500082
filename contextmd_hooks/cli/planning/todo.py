"""`context-md todo`."""

from __future__ import annotations

import os
from dataclasses import asdict

import click

from ...core import paths
from ...planning import todo_changes, todos
from ..options import Group, json_option
from ..output import project, say, show, show_json, warn

_TITLES = {todos.IN_PROGRESS: "Currently working on", todos.PENDING: "Pending", todos.COMPLETED: "Completed"}


def _from_project(path: str) -> str:
    """A file that is named from a subfolder must compare equal to the same one named from the root."""
    here = os.path.abspath(path)
    return (
        os.path.relpath(here, project()).replace(os.sep, "/")
        if os.path.exists(here) and paths.inside(here, project())
        else path
    )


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
    made = todo_changes.add(project(), title, tuple(map(_from_project, touched)), body)
    show_json(asdict(made)) if as_json else say(f"Added {made.file}.")


@todo.command("list", example="context-md todo list --all")
@click.option("--all", "everything", is_flag=True, help="The completed ones too.")
@json_option
def list_todos(everything: bool, as_json: bool) -> None:
    """List todos, those in progress first. --json always has them all."""
    found = todos.read_all(project())
    if as_json:
        show_json([asdict(entry) for entry in found])
        return
    for status, title in _TITLES.items():
        if group := [entry for entry in found if entry.status == status]:
            show(f"{title} ({len(group)})", bold=True)
            for entry in group if everything or status != todos.COMPLETED else ():
                show(f"  {entry.title}  [{entry.file}]")
    if not found:
        say("There are no todos.")


@todo.command(example="context-md todo start crlf")
@click.argument("name", metavar="TODO")
@json_option
def start(name: str, as_json: bool) -> None:
    """Mark a todo as in progress. It stays so across sessions."""
    started, warnings = todo_changes.start(project(), name)
    for warning in warnings:
        warn(warning)
    show_json({**asdict(started), "warnings": warnings}) if as_json else say(f"Started: {started.title}")


@todo.command(example="context-md todo complete crlf")
@click.argument("name", metavar="TODO")
@json_option
def complete(name: str, as_json: bool) -> None:
    """Mark a todo as completed."""
    done = todo_changes.complete(project(), name)
    show_json(asdict(done)) if as_json else say(f"Completed: {done.title}")
