"""`context-md runs`."""

from __future__ import annotations

import dataclasses
import os
import time

import click

from ...core import clock, text
from ...core.errors import Error
from ...core.git import Git
from ...runner import killed, steering
from ...runner.checkpoints import diffs, pruned
from ...runner.record import catalog
from ...runner.record.run_record import RunRecord
from ...runner.report import facts, page, phrases
from ...runner.undo import undoing
from .. import output
from ..options import Group, json_option
from ..output import is_attended, project, show_json, table
from . import run_report, run_view, undo_report

_TICK_SECONDS = 0.1
_EARLIER_EVENTS_SHOWN = 200

_id_argument = click.argument("run_id", metavar="[ID]", default="")


@click.group(cls=Group, example="context-md runs show")
def runs() -> None:
    """Watch, steer, read and take back unattended runs, from any terminal.

    Each command takes a run's ID, or the last part of it. Without one it means the latest run.
    """


def _find(run_id: str) -> RunRecord:
    record = catalog.find(project(), run_id)
    killed.settle_if_dead(record)
    return record


@runs.command("list", example="context-md runs list")
@json_option
def list_runs(as_json: bool) -> None:
    """List the project's runs, the latest first."""
    records = catalog.records(project())
    for record in records:
        killed.settle_if_dead(record)
    found = [facts.brief(record) for record in records]
    if as_json:
        show_json(found)
    elif found:
        table(("ID", "STATE", "STARTED", "TIME", "SESSIONS", "COST", "WORK"), map(_row, found))
    else:
        output.say("This project has had no run.")


def _row(run: facts.Facts) -> tuple[object, ...]:
    started = phrases.local_time(run["started_at"])
    time_taken = clock.length(run["seconds"])
    return run["id"], run["status"], started, time_taken, run["sessions"], phrases.cost(run), text.line(run["work"], 50)


@runs.command(example="context-md runs show --html report.html")
@_id_argument
@click.option("--html", "path", metavar="FILE", help="Write it as one page, with each session's diff.")
@json_option
def show(run_id: str, path: str | None, as_json: bool) -> None:
    """Show what needs you, and then what each session did."""
    record = _find(run_id)
    written = page.write(record, path) if path else ""
    if as_json:
        show_json(facts.whole(record))
    elif written:
        output.say(f"Wrote the report. Open {written}")
    else:
        run_report.show_whole(facts.whole(record))


@runs.command(example="context-md runs watch")
@_id_argument
def watch(run_id: str) -> None:
    """Follow a run until it ends. Ctrl-C ends only the watching."""
    record = _find(run_id)
    with run_view.showing(to_stderr=False, hint="Ctrl-C leaves the run at work.", shows_steps=True) as view:
        for event in record.events_so_far()[-_EARLIER_EVENTS_SHOWN:]:
            view.tell(event)
        record.listeners.append(view.tell)
        while record.is_live:
            view.draw(record)
            time.sleep(_TICK_SECONDS)
            record.refresh()
    killed.settle_if_dead(record)
    run_report.show_short(facts.whole(record))


@runs.command(example='context-md runs say "keep the old column names"')
@click.argument("words", metavar="[ID] TEXT", nargs=-1, required=True)
@click.pass_context
def say(ctx: click.Context, words: tuple[str, ...]) -> int:
    """Send TEXT to the model, or answer its question.

    A live session gets it at its next tool step, and a stopped run in its next session. It stays in every later handoff.
    """
    if len(words) > 2 or (len(words) == 2 and not catalog.looks_like_an_id(words[0])):
        raise click.UsageError("Put TEXT in quotes, after the run's ID if you give one.")
    record = _find(words[0] if len(words) == 2 else "")
    if len(words) == 1 and catalog.looks_like_an_id(words[0]) and record.id.endswith(words[0]):
        raise click.UsageError("That is the run's ID. TEXT goes after it.")
    if len(words) == 1:
        _refuse_if_meant_for_another(record)
    steering.say(record, words[-1])
    if record.is_live and record.history.is_stopping:
        output.say(f"Run {record.id} is stopping, and gets it when it is carried on.")
        return 0
    if record.is_live:
        output.say(f"Run {record.id} gets it at its next tool step.")
        return 0

    output.say(f"Run {record.id} gets it in its next session.")
    if is_attended() and click.confirm("Carry the run on now?", default=True):
        return _carry_on(ctx, record)
    output.say(f"To carry on: {facts.command_to_carry_on(record.history)}")
    return 0


def _refuse_if_meant_for_another(latest: RunRecord) -> None:
    if not latest.history.is_finished:
        return
    for run in facts.worth_notice(project()):
        if run["status"] == facts.BLOCKED:
            fact = f"The latest run has finished, but run {run['id']} waits for an answer."
            raise Error(fact, f'context-md runs say {run["id"]} "YOUR ANSWER"')


def _carry_on(ctx: click.Context, record: RunRecord) -> int:
    latest = record.history.latest
    os.chdir(latest.start_dir)
    return int(ctx.find_root().command.main(latest.arguments, prog_name="context-md", standalone_mode=False) or 0)


@runs.command(example="context-md runs stop --now")
@_id_argument
@click.option("--now", is_flag=True, help="Do not wait for the step in hand.")
def stop(run_id: str, now: bool) -> None:
    """Stop a run after the step in hand. Nothing is lost, and the same `run` command carries on."""
    record = _find(run_id)
    if not record.is_live:
        output.say(f"Run {record.id} is not running.")
        return
    steering.stop(record, now)
    if not now:
        output.say(f"Run {record.id} stops after the step in hand. To stop it at once, add --now.")
        return
    while record.is_live:
        time.sleep(_TICK_SECONDS)
        record.refresh()
    output.say(f"Run {record.id} has stopped.")


@runs.command(example="context-md runs diff --session 2")
@_id_argument
@click.option("--session", "number", type=click.IntRange(min=1), metavar="N", help="Only what this session changed.")
def diff(run_id: str, number: int | None) -> None:
    """Show what the run changed, as a patch. What you changed between its sessions is left out."""
    record = _find(run_id)
    history = record.history
    if number and number not in history.sessions:
        raise Error(f"Run {record.id} has no session {number}.", f"context-md runs show {record.id}")
    sessions = [history.sessions[number]] if number else history.standing()
    if sessions and not any(session.before for session in sessions):
        raise Error(f"Run {record.id} has no checkpoints. A run makes them only in a git repository.")
    pruned.refuse(record, sessions, "there is no diff")

    git = Git(history.latest.worktree)
    spans = diffs.spans(git, [diffs.up_to_now(session) for session in sessions])
    if not spans:
        click.echo("No file has changed.", err=True)
    else:
        output.show_patch(lambda *options: diffs.patch(git, spans, *options))


@runs.command(example="context-md runs undo --to 2")
@_id_argument
@click.option("--to", "number", type=click.IntRange(min=0), required=True, metavar="N", help="0 is the run's start.")
@json_option
def undo(run_id: str, number: int, as_json: bool) -> int:
    """Put the files back as they were after session N. The run carries on from there.

    It rewrites no commit, and keeps what you had before the run or have changed since.
    The exit code is 1 if a file could not be put back.
    """
    record = _find(run_id)
    undone = undoing.undo(record, number)
    way_back = f"context-md runs undo {record.id} --to {undone.way_back}"
    if as_json:
        folders = [folder._asdict() for folder in undone.folders]
        show_json({**dataclasses.asdict(undone), "folders": folders, "way_back": way_back})
    elif undone.folders:
        undo_report.show_undone(record, undone, way_back)
    else:
        output.show("The run is there already, so there is nothing to undo.")
    return 1 if undone.left_out or any(folder.kept for folder in undone.folders) else 0
