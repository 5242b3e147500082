"""`context-md plan items`, and the steps that a plan loop's hooks ask for."""

from __future__ import annotations

import os
import sys

import click

from ...core import command_lock, fastjson, paths, text
from ...planning.plans.plan import Item
from ..options import Command, json_option
from ..output import project, show, show_json, table, warn

_TITLE_WIDTH = 80
_DEPENDENCIES_WIDTH = 30
_LOCK_SECONDS = 300


@click.command(cls=Command, example="context-md plan items tasks.md")
@click.argument("file")
@json_option
def items(file: str, as_json: bool) -> None:
    """Show how FILE is read as a plan: its items, which are done, and what each depends on."""
    from ...runner.plans.plan_file import PlanFile  # the other `plan` commands need not load it

    plan = PlanFile(file, os.getcwd()).as_it_stands()
    done = sum(item.done for item in plan.items)
    for warning in plan.warnings:
        warn(warning)
    if as_json:
        show_json({"done": done, "total": len(plan.items), "items": [item.as_json() for item in plan.items]})
        return
    table(("ID", "STATE", "DEPENDS ON", "TITLE"), map(_row, plan.items))
    show(f"\n{done:,} of {text.plural(len(plan.items), 'item')} done.")


def _row(item: Item) -> tuple[str, ...]:
    depends_on = text.line(", ".join(item.depends_on), _DEPENDENCIES_WIDTH)
    return item.id, _state(item), depends_on, text.line(item.title, _TITLE_WIDTH)


def _state(item: Item) -> str:
    if item.done:
        return "done"
    return "optional" if item.optional else "open"


@click.command(cls=Command, hidden=True, example="context-md plan step guard PLAN.md")
@click.argument("name", type=click.Choice(("begin", "guard", "pause", "resume", "hand_in", "end")))
@click.argument("file")
def step(name: str, file: str) -> None:
    """Take a step for a loop's hook. Its arguments come as JSON on standard input."""
    from ...runner.plans.loop_steps import Steps
    from ...runner.plans.plan_file import PlanFile

    plan_file = PlanFile(file, os.getcwd())
    arguments = fastjson.loads(sys.stdin.read())
    folder = paths.private_dir(paths.run_dir(plan_file.path))
    # A cancel can come while an item is being committed.
    with command_lock.held(os.path.join(folder, "steps.lock"), _LOCK_SECONDS):
        steps = Steps(plan_file, project())
        getattr(steps, name)(**arguments)
    show_json(steps.answer)
