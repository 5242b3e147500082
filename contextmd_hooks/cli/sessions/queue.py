"""`context-md queue`."""

from __future__ import annotations

import click

from ...core import paths, text
from ...session.queue.queue_file import Queue
from ..options import Group, json_option
from ..output import project, say, show, show_json

_global_option = click.option("--global", "is_global", is_flag=True, help="Use your own queue, not the project's.")


@click.group(cls=Group, example='context-md queue add "write the release notes"')
def queue() -> None:
    """Queue work. A new session, or /clear, starts the first item."""


@queue.command(example='context-md queue add "/gsd:plan-phase 3"')
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@_global_option
@json_option
def add(words: tuple[str, ...], is_global: bool, as_json: bool) -> None:
    """Add a task or a slash command to the end of the queue."""
    task = " ".join(words)
    path = paths.global_queue() if is_global else paths.project_queue(project())
    position = Queue(path).add(task)
    if as_json:
        show_json({"position": position, "task": task.strip()})
    else:
        say(f"Queued as item {position}: {text.line(task)}")


@queue.command("list", example="context-md queue list --json")
@_global_option
@json_option
def list_items(is_global: bool, as_json: bool) -> None:
    """Show the queue that the next session would use."""
    shown = Queue(paths.global_queue()) if is_global else Queue.of(project())
    if as_json:
        show_json(_as_json(shown))
    else:
        show(shown.listing(project()))


def _as_json(shown: Queue) -> list[dict[str, object]]:
    return [
        {"position": position, "task": item.text, "project": item.project or None, "file": shown.path}
        for position, item in enumerate(shown.items(), 1)
    ]


@queue.command(example="context-md queue remove 2")
@click.argument("position", type=int)
@_global_option
def remove(position: int, is_global: bool) -> None:
    """Remove the item at POSITION, counting from 1."""
    removed = Queue.to_change(project(), is_global).remove(position)
    say(f"Removed: {text.line(removed.text)}")


@queue.command(example="context-md queue clear")
@_global_option
def clear(is_global: bool) -> None:
    """Remove every item."""
    count = Queue.to_change(project(), is_global).clear()
    say(f"Removed {text.plural(count, 'item')}.")
