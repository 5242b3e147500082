"""`context-md run`."""

from __future__ import annotations

import os
from typing import Any

import click

from ...claude import headless as sessions
from ...core import paths, process, text
from ...core.errors import Error, describe
from ...core.git import Git
from ...core.settings import Settings
from ...runner import items, preflight, summary
from ...runner.journal import JournalFile, exclusive
from ...runner.run import Options, Run, Stop, Work
from ...session.loop import new_loop
from ...session.queue import checkout
from ...session.state.store import Session
from ...session.words import keywords
from ..claude import claude_option, find
from ..options import Command, json_option, level
from ..output import plain, project, show, show_json
from . import run_view


class _PassingOn(Command):
    """Keeps what follows `--` for Claude Code, which click would otherwise read as TASK."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        ctx.meta["passed on"] = args[cut + 1 :]
        try:
            return super().parse_args(ctx, args[:cut])
        except click.NoSuchOption as error:
            raise click.UsageError(
                f"{error.format_message()}\nClaude Code's own options go after a lone --.", ctx
            ) from None

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- CLAUDE ARGUMENTS]"]


@click.command(
    cls=_PassingOn, example='context-md run "port the ledger" --until "pytest -q" -- --permission-mode acceptEdits'
)
@click.argument("task", default="")
@click.option(
    "--mode",
    type=click.Choice(keywords.KEYWORD_MODES, case_sensitive=False),
    default="ralph",
    help="The loop's method.",
)
@click.option("--until", default="", metavar="CMD", help="The command that says when the work is done.")
@click.option(
    "--max-sessions",
    type=click.IntRange(min=1),
    default=50,
    show_default=True,
    metavar="N",
    help="Stop after N sessions.",
)
@click.option(
    "--max-cost",
    type=click.FloatRange(0.01, 1e6),
    default=100.0,
    show_default=True,
    metavar="USD",
    help="Stop at this cost.",
)
@click.option("--keep-going", is_flag=True, help="Start later items although one was set aside.")
@click.option(
    "--issues", is_flag=True, help="Take the ready issues instead, each in its worktree until its gate passes."
)
@click.option("--jobs", type=click.IntRange(1, 64), default=1, metavar="N", help="With --issues: how many at a time.")
@click.option("--merge", is_flag=True, help="With --issues: merge each, so that its dependants become ready.")
@click.option("--dry-run", is_flag=True, help="Show what would run, and stop.")
@claude_option
@json_option
@click.pass_context
def run(
    ctx: click.Context, /, task: str, dry_run: bool, as_json: bool, claude: str, issues: bool, **chosen: Any
) -> int:
    """Run TASK unattended, in as many fresh contexts as it takes. With no TASK, work through the queue.

    It grants no permission by itself: pass --permission-mode or --allowedTools after `--`.
    The same command carries on after any interruption. The exit code is 0 only when all is done.
    """
    if issues and (task or chosen["until"]):
        raise click.UsageError("--issues takes neither a TASK nor --until: each issue's gate says when it is done.")
    if not issues and (chosen["merge"] or chosen["jobs"] > 1):
        raise click.UsageError("--jobs and --merge go with --issues.")
    if not chosen["until"] and keywords.split_until(task)[1]:
        raise click.UsageError('--until is inside TASK, where it checks nothing. Write: run "TASK" --until "COMMAND"')
    arguments = ctx.meta["passed on"]
    sessions.check_arguments(arguments)
    settings = Settings(project())
    if settings.problems:  # one of them may be a check
        raise Error("\n".join(settings.problems), "Correct the settings before a run.")
    current = Run(os.getcwd(), settings, Options(find(claude), arguments, **chosen), run_view.Lines(as_json))
    task = task if task.strip() else ""
    if issues:
        from ...runner import backlog

        plan = preflight.facts(current, *backlog.outline(current))
    else:
        plan = preflight.facts(current, _work(current, task), _checks(current, task))
    if not as_json or (not dry_run and level() >= 0):
        click.echo(plain("\n".join(preflight.lines(plan))) + "\n", err=as_json)
    if dry_run:
        if as_json:
            show_json(plan)
        return 0
    result = _carry_out(current, task, issues, as_json)
    show_json(result) if as_json else _print(result, current.project)
    return current.stop.code if current.stop else 0


def _work(current: Run, task: str) -> list[str]:
    if task:
        return [task]
    found = items.queued(current.project)
    marks = [
        " (came with the checkout)" if checkout.brought(queue.path, item.text) else "" for queue, item in found[:20]
    ]
    return [text.line(item.text, 150) + mark for (_, item), mark in zip(found, marks + [""] * len(found))] or [
        "nothing is queued"
    ]


def _checks(current: Run, task: str) -> list[str]:
    """Preparing a loop also refuses a mode that lacks what it needs."""
    session = Session("preflight", settings=current.settings)
    session.start_dir = current.start_dir
    prepared = new_loop.prepare(session, current.options.mode, task or "the queue", current.options.until)
    return [check["command"] for check in prepared.checks]


def _carry_out(current: Run, task: str, issues: bool, as_json: bool) -> dict[str, Any]:
    git = Git.find(current.start_dir)
    worktree = git.folder if git else current.project
    process.on_termination(
        lambda number: current.halt(Stop("interrupted", "Interrupted. The same command carries on.", 128 + number))
    )
    with exclusive(worktree, f"in {worktree}"), run_view.showing(as_json) as current.view:
        journal = JournalFile(worktree, "\0issues" if issues else task)
        if journal.resumed:
            current.note("carrying on from an earlier run")
        journal.data.start_commit = journal.data.start_commit or (git.resolve("HEAD") if git else "")
        work: Work
        if issues:
            from ...runner.backlog import Backlog

            work = Backlog(current)
        else:
            work = items.Items(current, journal, task)
        try:
            work.work()
            current.stop = None
        except Stop as stop:
            current.halt(stop)
        except (Error, OSError) as error:
            current.halt(Stop("error", describe(error), 2))
        result = summary.build(current, journal.data.start_commit, work.results())
        if not current.stop:
            journal.close()
        summary.publish(current, result)
    return result


def _print(result: dict[str, Any], root: str) -> None:
    show()
    for item in result["items"]:
        show(f"{item['status']:<11} {text.line(item['task'])}{'  ' + item['detail'] if item['detail'] else ''}")
    show(result["message"], "green" if result["status"] == "done" else "red", bold=True)
    spent = f"{text.plural(result['sessions'], 'session')}, ${result['cost_usd']:.2f}"
    show(f"{spent}. Log: {paths.shown(result['log'], root)}")
    if result["review_command"]:
        show(f"Started from {result['start_commit'][:12]}. To review the changes: {result['review_command']}")
