"""`context-md plan`."""

from __future__ import annotations

import sys
from dataclasses import asdict

import click

from ...core import paths
from ...core.settings import Settings
from ...planning import attempts, backups, fields, health, lists, phase_folders, scaffold, steps
from ...planning.document import editing, reading
from ..options import Group, json_option
from ..output import project, say, show, show_fields, show_json, warn


@click.group(cls=Group, example='context-md plan set Status "In progress"')
def plan() -> None:
    """Read and edit the files in .planning/, changing only the bytes that are asked for."""


@plan.command(example="context-md plan init")
def init() -> None:
    """Create the planning files that are missing."""
    made = scaffold.create(project())
    say(f"Created in {paths.PLANNING}/: {', '.join(made)}" if made else "Every planning file exists already.")


@plan.command(example='context-md plan get "Stopped at"')
@click.argument("field")
@json_option
def get(field: str, as_json: bool) -> None:
    """Print a field of STATE.md."""
    value = fields.get(reading(project(), "STATE.md"), field)
    if as_json:
        show_json({"field": field, "value": value})
    else:  # a script gets it exactly
        show(value) if sys.stdout.isatty() else print(value)


@plan.command("set", example='context-md plan set Plan "3 of 5"', literal_arguments=2)
@click.argument("field")
@click.argument("value")
def set_field(field: str, value: str) -> None:
    """Set a field of STATE.md, and its twin in the front matter. A missing or ambiguous field is refused."""
    with editing(project(), "STATE.md") as state:
        fields.put(state, field, value)
    say(f"{field}: {value}")


@plan.command(example='context-md plan add decision "Store times in UTC"', literal_arguments=2)
@click.argument("kind", type=click.Choice(("decision", "blocker"), case_sensitive=False))
@click.argument("text")
def add(kind: str, text: str) -> None:
    """Add a decision or a blocker to STATE.md."""
    with editing(project(), "STATE.md") as state:
        lists.add(state, kind, text)
    say(f"Added the {kind}.")


@plan.command(example="context-md plan progress --write")
@click.option("--write", is_flag=True, help="Also set the Progress field of STATE.md.")
@json_option
def progress(write: bool, as_json: bool) -> None:
    """Show summaries over plans, as a bar."""
    now = phase_folders.progress(project())
    if write:
        with editing(project(), "STATE.md") as state:
            counts = {"percent": now.percent, "total_plans": now.plans, "completed_plans": now.summaries}
            nested = {name: count for key, count in counts.items() if fields.exists(state, name := f"progress.{key}")}
            for name, count in nested.items():
                fields.put(state, name, str(count))
            if not nested or fields.exists(state, "Progress"):
                fields.put(state, "Progress", now.bar)
    if as_json:
        show_json({**asdict(now), "percent": now.percent, "bar": now.bar})
    else:
        show(f"{now.bar} ({now.summaries} of {now.plans} plans)")


@plan.command(example="context-md plan phase 3 --step plan --json")
@click.argument("number", metavar="N")
@click.option("--step", type=click.Choice(("discuss", "plan", "execute")), help="The step that is about to begin.")
@json_option
def phase(number: str, step: str | None, as_json: bool) -> None:
    """Show a phase's goal, requirements and files. A step taken out of order warns, and is never blocked."""
    facts = steps.begin(project(), number, step)
    if as_json:
        show_json(facts)
        return
    for warning in facts.pop("warnings"):
        warn(warning)
    show(f"Phase {facts.pop('phase')}: {facts.pop('name')}", bold=True)
    show_fields(facts)


@plan.command(example="context-md plan complete 3")
@click.argument("number", metavar="N")
@json_option
def complete(number: str, as_json: bool) -> None:
    """Tick a phase in the roadmap, and move STATE.md on to the next."""
    done = steps.complete(project(), number)
    if as_json:
        show_json(done)
        return
    for warning in done["warnings"]:
        warn(warning)
    say(
        f"Phase {done['completed']} is complete. "
        + (f"Next is {done['next_phase']}." if done["next_phase"] else "It was the last.")
    )


@plan.command(example='context-md plan attempt "Task 2" --plan 03-01')
@click.argument("task")
@click.option(
    "--plan", "which", default="", metavar="ID", help="By default, the current phase's first unfinished plan."
)
@click.option("--reset", is_flag=True, help="Start the count again.")
@json_option
def attempt(task: str, which: str, reset: bool, as_json: bool) -> int:
    """Count a try at a task. At the limit the exit code is 1, and the task is recorded as deferred."""
    result = attempts.count(project(), task, which, Settings(project())["executor.max_task_attempts"], reset)
    said = f"Attempt {result['attempt']} of {result['limit']} at {result['task']!r}."
    if as_json:
        show_json(result)
    elif result["status"] == "deferred":
        show(f'{said} It is now under "Deferred Issues" in {result["summary"]}. Go on to the next task.', "red")
    elif result["status"] == "warning":
        show(f"warning: {said} Try a different approach.", "yellow")
    else:
        say(said)
    return int(result["status"] == "deferred")


@plan.command("health", example="context-md plan health --repair")
@click.option("--repair", is_flag=True, help="Back up, then add what is missing. Your text is kept.")
@json_option
def check_health(repair: bool, as_json: bool) -> int:
    """Find missing and contradictory files. The exit code is 1 while any problem remains."""
    root = project()
    backup, diff = health.repair(root) if repair else (None, "")
    problems, count = health.check(root), len(backups.names(root))
    advice = (
        f"There are {count} backups. /contextmd:cleanup helps to remove old ones." if count >= backups.MANY else None
    )
    if as_json:
        show_json({"problems": [asdict(p) for p in problems], "backup": backup, "diff": diff, "suggestion": advice})
        return int(bool(problems))
    if backup:
        say(f"Backed up to {paths.PLANNING}/backups/{backup}.")
        show(diff or "Nothing was missing.")
    for problem in problems:
        show(f"{problem.file} {problem.message}{' (--repair adds it)' if problem.repairable else ''}", "yellow")
    say("\n".join(filter(None, ["" if problems else "The planning files agree.", advice])))
    return int(bool(problems))


@plan.group("backups", example="context-md plan backups list")
def backup_commands() -> None:
    """The backups that repairs have made."""


@backup_commands.command("list", example="context-md plan backups list")
@json_option
def list_backups(as_json: bool) -> None:
    """List the backups, oldest first."""
    found = [
        {"name": name, "files": paths.entries(backups.folder(project(), name))} for name in backups.names(project())
    ]
    show_json(found) if as_json else show(
        "\n".join(f"{b['name']}  {' '.join(b['files'])}" for b in found) or "There are no backups."
    )


@backup_commands.command(example="context-md plan backups restore 2026-03-01T09-30-00Z")
@click.argument("name", default="")
def restore(name: str) -> None:
    """Put back a backup, by default the newest. What it replaces is backed up first."""
    restored, before = backups.restore(project(), name)
    say(f"Restored {restored}. The files as they were are in backup {before}.")


@backup_commands.command(example="context-md plan backups prune --keep 2")
@click.option(
    "--keep", type=click.IntRange(min=0), default=3, show_default=True, metavar="N", help="The newest N stay."
)
def prune(keep: int) -> None:
    """Delete old backups."""
    say(f"Deleted: {', '.join(backups.prune(project(), keep)) or 'none'}.")
