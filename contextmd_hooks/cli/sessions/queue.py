"""`context-md queue`."""

from __future__ import annotations

import click

from ...core import paths, text
from ...session.queue.queue_file import Queue
from ..options import Group, json_option
from ..output import project, say, show, show_json

_global = click.option("--global", "is_global", is_flag=True, help="Use your own queue, not the project's.")


def _chosen(is_global: bool) -> Queue:
    return Queue(paths.global_queue() if is_global else paths.project_queue(project()))


@click.group(cls=Group, example='context-md queue add "write the release notes"')
def queue() -> None:
    """Queue work. A new session, or /clear, starts the first item."""


@queue.command(example='context-md queue add "/gsd:plan-phase 3"')
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@_global
@json_option
def add(words: tuple[str, ...], is_global: bool, as_json: bool) -> None:
    """Add a task or a slash command to the end of the queue."""
    task = " ".join(words)
    position = _chosen(is_global).add(task)
    if as_json:
        show_json({"position": position, "task": task.strip()})
    else:
        say(f"Queued as item {position}: {text.line(task)}")


@queue.command("list", example="context-md queue list --json")
@_global
@json_option
def list_items(is_global: bool, as_json: bool) -> None:
    """Show the queue that the next session would use."""
    shown = _chosen(True) if is_global else Queue.of(project())
    if as_json:
        items = enumerate(shown.items(), 1)
        show_json([{"position": n, "task": i.text, "project": i.project or None, "file": shown.path} for n, i in items])
    else:
        show(shown.listing(project()))


@queue.command(example="context-md queue remove 2")
@click.argument("position", type=int)
@_global
def remove(position: int, is_global: bool) -> None:
    """Remove the item at POSITION, counting from 1."""
    say(f"Removed: {text.line(Queue.to_change(project(), is_global).remove(position).text)}")


@queue.command(example="context-md queue clear")
@_global
def clear(is_global: bool) -> None:
    """Remove every item."""
    say(f"Removed {text.plural(Queue.to_change(project(), is_global).clear(), 'item')}.")
