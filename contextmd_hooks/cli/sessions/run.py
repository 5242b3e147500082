"""`context-md run`."""

from __future__ import annotations

import os
from typing import Any

import click

from ...checks import project_files
from ...claude import headless, program
from ...core import process
from ...core.errors import Error, describe
from ...core.git import Git
from ...core.settings import Settings
from ...runner import items, preflight, summary
from ...runner.journal import JournalFile
from ...runner.run import Options, Run, Stop, Work
from ...session.queue import holding
from ...session.words import keywords
from ..options import Command, claude_option, json_option, level
from ..output import plain, project, show_json
from . import run_view

_PASSED_ON = "passed on"
# No task can hold a NUL, so this names no task's journal.
_ISSUES_JOURNAL = "\0issues"


class _PassingOn(Command):
    """Keeps what follows `--` for Claude Code, which click would otherwise read as TASK."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        separator = args.index("--") if "--" in args else len(args)
        ctx.meta[_PASSED_ON] = args[separator + 1 :]
        try:
            return super().parse_args(ctx, args[:separator])
        except click.NoSuchOption as error:
            message = f"{error.format_message()}\nClaude Code's own options go after a lone --."
            raise click.UsageError(message, ctx) from None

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
@click.option(
    "--review/--no-review",
    default=None,
    help="Have a fresh session read each finished item. Unset, review.enabled decides.",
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
    _check_options(task, issues, until=chosen["until"], jobs=chosen["jobs"], merge=chosen["merge"])
    arguments = ctx.meta[_PASSED_ON]
    headless.check_arguments(arguments)
    settings = _valid_settings()
    if chosen["review"] is None:
        chosen["review"] = settings["review.enabled"]
    if chosen["review"] and not project_files.around(os.getcwd()).git:
        raise Error(
            "A review reads the work's diff, and no git repository holds this folder's files.",
            "git init, or add --no-review",
        )
    options = Options(program.find(claude), arguments, **chosen)
    current = Run(os.getcwd(), settings, options, run_view.Lines(to_stderr=as_json))
    if not task.strip():
        task = ""

    plan = preflight.plan(current, _outline(current, task, issues))
    _show_plan(plan, dry_run, as_json)
    if dry_run:
        return 0

    result = _carry_out(current, task, issues, as_json)
    if as_json:
        show_json(result.as_json())
    else:
        run_view.show_summary(result, current.project)
    return current.stop.code if current.stop else 0


def _check_options(task: str, issues: bool, until: str, jobs: int, merge: bool) -> None:
    if issues and (task or until):
        raise click.UsageError("--issues takes neither a TASK nor --until: each issue's gate says when it is done.")
    if not issues and (merge or jobs > 1):
        raise click.UsageError("--jobs and --merge go with --issues.")
    _, until_in_task = keywords.split_until(task)
    if until_in_task and not until:
        raise click.UsageError('--until is inside TASK, where it checks nothing. Write: run "TASK" --until "COMMAND"')


def _valid_settings() -> Settings:
    """A run refuses any bad setting, because it may be one of the checks."""
    settings = Settings(project())
    if settings.problems:
        raise Error("\n".join(settings.problems), "Correct the settings before a run.")
    return settings


def _outline(current: Run, task: str, issues: bool) -> preflight.Outline:
    if not issues:
        return items.outline(current, task)
    from ...runner import backlog  # it imports pydantic, which is slow

    return backlog.outline(current)


def _source_of_work(current: Run, journal: JournalFile, task: str, issues: bool) -> Work:
    if not issues:
        return items.Items(current, journal, task)
    from ...runner import backlog  # it imports pydantic, which is slow

    return backlog.Backlog(current)


def _show_plan(plan: preflight.Plan, dry_run: bool, as_json: bool) -> None:
    if dry_run and as_json:
        show_json(plan._asdict())
    elif not as_json or level() >= 0:
        click.echo(plain(preflight.describe(plan)) + "\n", err=as_json)


def _carry_out(current: Run, task: str, issues: bool, as_json: bool) -> summary.Summary:
    git = Git.find(current.start_dir)
    worktree = git.folder if git else current.project
    _halt_on_signals(current)

    with holding.only_run(worktree, f"in {worktree}"), run_view.showing(to_stderr=as_json) as view:
        current.view = view
        journal = JournalFile(worktree, _ISSUES_JOURNAL if issues else task)
        if journal.resumed:
            current.note("carrying on from an earlier run")
        if git and not journal.data.start_commit:
            journal.data.start_commit = git.resolve("HEAD")

        work = _source_of_work(current, journal, task, issues)
        _work_until_stopped(current, work)

        result = summary.build(current, journal.data.start_commit, work.results())
        if not current.stop:
            journal.delete()
        summary.publish(current, result)
    return result


def _halt_on_signals(current: Run) -> None:
    def halt(signal_number: int) -> None:
        current.halt(Stop("interrupted", "Interrupted. The same command carries on.", code=128 + signal_number))

    process.on_termination(halt)


def _work_until_stopped(current: Run, work: Work) -> None:
    """Afterwards `current.stop` says why the work is not all done, or is None."""
    try:
        work.work()
    except Stop as stop:
        current.halt(stop)
    except (Error, OSError) as error:
        current.halt(Stop.error(describe(error)))
    else:
        current.stop = None  # a signal that came as the last item finished has interrupted nothing
