"""`context-md plan`."""

from __future__ import annotations

import sys

import click

from ...core import paths
from ...core.settings import Settings
from ...planning import (
    attempts,
    backups,
    completion,
    counts,
    fields,
    health,
    lists,
    phase_folders,
    planning_dir,
    repairs,
    scaffold,
    steps,
    twins,
)
from ...planning.planning_dir import STATE
from ...planning.roadmap import Roadmap
from ..options import Group, json_option
from ..output import project, say, show, show_fields, show_json, warn
from . import plan_items


@click.group(cls=Group, example='context-md plan set Status "In progress"')
def plan() -> None:
    """Show a plan's items. Read and edit the files in .planning/, changing only the bytes that are asked for."""


plan.add_command(plan_items.items)
plan.add_command(plan_items.step)


@plan.command(example="context-md plan init")
def init() -> None:
    """Create the planning files that are missing."""
    made = scaffold.create(project())
    if made:
        say(f"Created in {paths.PLANNING}/: {', '.join(made)}")
    else:
        say("Every planning file exists already.")


@plan.command(example='context-md plan get "Stopped at"')
@click.argument("field")
@json_option
def get(field: str, as_json: bool) -> None:
    """Print a field of STATE.md."""
    state = planning_dir.read(project(), STATE)
    value = fields.get(state, field)
    if as_json:
        show_json({"field": field, "value": value})
    elif sys.stdout.isatty():
        show(value)
    else:
        print(value)  # a script gets the exact value, with any control characters


@plan.command("set", example='context-md plan set Plan "3 of 5"', literal_arguments=2)
@click.argument("field")
@click.argument("value")
def set_field(field: str, value: str) -> None:
    """Set a field of STATE.md, and its twin in the front matter. A missing or ambiguous field is refused."""
    with planning_dir.editing(project(), STATE) as state:
        twins.put(state, field, value)
    say(f"{field}: {value}")


@plan.command(example='context-md plan add decision "Store times in UTC"', literal_arguments=2)
@click.argument("kind", type=click.Choice(("decision", "blocker"), case_sensitive=False))
@click.argument("text")
def add(kind: str, text: str) -> None:
    """Add a decision or a blocker to STATE.md."""
    with planning_dir.editing(project(), STATE) as state:
        lists.add(state, kind, text)
    say(f"Added the {kind}.")


@plan.command(example="context-md plan progress --write")
@click.option("--write", is_flag=True, help="Also set the Progress field of STATE.md.")
@json_option
def progress(write: bool, as_json: bool) -> None:
    """Show summaries over plans, as a bar."""
    root = project()
    found = phase_folders.progress(root)
    written = _write_progress(root) if write else None

    if as_json:
        show_json({**found._asdict(), "percent": found.percent, "bar": found.bar})
        return
    show(f"{found.bar} ({found.summaries} of {found.plans} plans)")
    if written is None or written.percent == found.percent:
        return
    if written.total_phases:
        phases = f"{written.completed_phases} of {written.total_phases} phases"
        say(f"STATE.md counts its milestone's phases too ({phases}), so it shows {written.percent}%.")
    else:
        say(f"STATE.md counts phases that have no folder too, so it shows {written.percent}%.")


def _write_progress(root: str) -> counts.Counts:
    with planning_dir.editing(root, STATE) as state:
        measured = counts.measure(root, state, Roadmap.read_if_present(root))
        counts.write_with_bar(state, measured)
    return measured


@plan.command(example="context-md plan phase 3 --step plan --json")
@click.argument("number", metavar="N")
@click.option("--step", type=click.Choice(("discuss", "plan", "execute")), help="The step that is about to begin.")
@json_option
def phase(number: str, step: str | None, as_json: bool) -> None:
    """Show a phase's goal, requirements and files. A step taken out of order warns, and is never blocked."""
    report = steps.begin(project(), number, step)
    if as_json:
        show_json(report._asdict())
        return

    for warning in report.warnings:
        warn(warning)
    show(f"Phase {report.phase}: {report.name}", bold=True)
    shown_above = ("warnings", "phase", "name")
    show_fields({name: value for name, value in report._asdict().items() if name not in shown_above})


@plan.command(example="context-md plan complete 3")
@click.argument("number", metavar="N")
@json_option
def complete(number: str, as_json: bool) -> None:
    """Tick a phase and its requirements, and move STATE.md on to the next."""
    result = completion.complete(project(), number)
    if as_json:
        show_json(result._asdict())
        return

    for warning in result.warnings:
        warn(warning)
    if result.ticked_requirement_ids:
        say(f"Ticked {', '.join(result.ticked_requirement_ids)}.")
    outcome = "was complete already" if result.already_complete else "is complete"
    ahead = f"Next is {result.next_phase}." if result.next_phase else "No phase is left."
    say(f"Phase {result.completed} {outcome}. {ahead}")


@plan.command(example='context-md plan attempt "Task 2" --plan 03-01')
@click.argument("task")
@click.option(
    "--plan", "plan_id", default="", metavar="ID", help="By default, the current phase's first unfinished plan."
)
@click.option("--reset", is_flag=True, help="Start the count again.")
@json_option
def attempt(task: str, plan_id: str, reset: bool, as_json: bool) -> int:
    """Count a try at a task. At the limit the exit code is 1, and the task is recorded as deferred."""
    root = project()
    limit = Settings(root)["executor.max_task_attempts"]
    outcome = attempts.count(root, task, plan_id, limit, reset)
    if as_json:
        show_json(outcome._asdict())
    else:
        _show_attempt(outcome)
    return 1 if outcome.status == attempts.DEFERRED else 0


def _show_attempt(outcome: attempts.Outcome) -> None:
    counted = f"Attempt {outcome.attempt} of {outcome.limit} at {outcome.task!r}."
    if outcome.status == attempts.DEFERRED:
        show(f'{counted} It is now under "Deferred Issues" in {outcome.summary}. Go on to the next task.', "red")
    elif outcome.status == attempts.WARNING:
        show(f"warning: {counted} Try a different approach.", "yellow")
    else:
        say(counted)


@plan.command("health", example="context-md plan health --repair")
@click.option("--repair", is_flag=True, help="Back up, then add what is missing. Your text is kept.")
@json_option
def check_health(repair: bool, as_json: bool) -> int:
    """Find missing and contradictory files. The exit code is 1 while any problem remains."""
    root = project()
    repaired = repairs.repair(root) if repair else None
    problems = health.check(root)
    suggestion = _cleanup_suggestion(root)

    if as_json:
        show_json(
            {
                "problems": [problem._asdict() for problem in problems],
                "backup": repaired.backup if repaired else None,
                "diff": repaired.diff if repaired else "",
                "suggestion": suggestion,
            }
        )
    else:
        _show_health(repaired, problems, suggestion)
    return 1 if problems else 0


def _cleanup_suggestion(root: str) -> str | None:
    count = len(backups.names(root))
    if count < backups.MANY:
        return None
    return f"There are {count} backups. /contextmd:cleanup helps to remove old ones."


def _show_health(repaired: repairs.Repair | None, problems: list[health.Problem], suggestion: str | None) -> None:
    if repaired:
        say(f"Backed up to {paths.PLANNING}/backups/{repaired.backup}.")
        show(repaired.diff or "Nothing was missing.")
    for problem in problems:
        hint = " (--repair adds it)" if problem.repairable else ""
        show(f"{problem.file} {problem.message}{hint}", "yellow")

    closing_lines = []
    if not problems:
        closing_lines.append("The planning files agree.")
    if suggestion:
        closing_lines.append(suggestion)
    say("\n".join(closing_lines))


@plan.group("backups", example="context-md plan backups list")
def backup_commands() -> None:
    """The backups that repairs have made."""


@backup_commands.command("list", example="context-md plan backups list")
@json_option
def list_backups(as_json: bool) -> None:
    """List the backups, oldest first."""
    root = project()
    files_by_backup = {name: backups.file_names(root, name) for name in backups.names(root)}
    if as_json:
        show_json([{"name": name, "files": file_names} for name, file_names in files_by_backup.items()])
        return

    if not files_by_backup:
        show("There are no backups.")
    for name, file_names in files_by_backup.items():
        show(f"{name}  {' '.join(file_names)}")


@backup_commands.command(example="context-md plan backups restore 2026-03-01T09-30-00Z")
@click.argument("name", default="")
def restore(name: str) -> None:
    """Put back a backup, by default the newest. What it replaces is backed up first."""
    restored = backups.restore(project(), name)
    say(f"Restored {restored.name}. The files as they were are in backup {restored.backup_of_replaced}.")


@backup_commands.command(example="context-md plan backups prune --keep 2")
@click.option(
    "--keep", type=click.IntRange(min=0), default=3, show_default=True, metavar="N", help="The newest N stay."
)
def prune(keep: int) -> None:
    """Delete old backups."""
    deleted = backups.prune(project(), keep)
    say(f"Deleted: {', '.join(deleted) or 'none'}.")
