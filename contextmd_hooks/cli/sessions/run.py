"""`context-md run`."""

from __future__ import annotations

import os
from typing import Any

import click

from ...checks import project_files
from ...claude import headless, program
from ...core import shell, text
from ...core.errors import Error
from ...core.settings import Settings
from ...runner import invocation, items, preflight
from ...runner.report import facts
from ...runner.run import Options, Run
from ...session.words import keywords
from ..options import NUMBERS, Command, claude_option, duration, joined, json_option, level
from ..output import is_attended, plain, project, show_json
from . import check_offer, run_plan, run_report, run_view

_PASSED_ON = "passed on"
_AS_TYPED = "as typed"
# No task can hold a NUL, so this names no task's journal.
_ISSUES_JOURNAL = "\0issues"


class _PassingOn(Command):
    """Keeps what follows `--` for Claude Code, which click would otherwise read as TASK."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_AS_TYPED] = ["run", *args]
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
@click.option("--plan", metavar="FILE", help="Work through this checklist. If it is missing, TASK has it written.")
@click.option(
    "--per",
    type=click.Choice(("item", "section"), case_sensitive=False),
    help="With --plan: what a session gets. The default is one item.",
)
@click.option("--no-commit", is_flag=True, help="With --plan: tick each item, but commit nothing.")
@click.option("--plan-only", is_flag=True, help="With --plan and TASK: stop once the plan is written.")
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
@click.option("--max-time", type=duration, metavar="TIME", help="Stop after this long, such as 8h or 90m.")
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
@click.option("--only", type=NUMBERS, multiple=True, metavar="N,N", help="With --issues: take just these.")
@click.option("--label", "labels", multiple=True, metavar="LABEL", help="With --issues: only those with this label.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="With --issues: take at most N.")
@click.option("--dry-run", is_flag=True, help="Show what would run, and stop.")
@claude_option
@json_option
@click.pass_context
def run(
    ctx: click.Context, /, task: str, dry_run: bool, as_json: bool, claude: str, issues: bool, **chosen: Any
) -> int:
    """Run TASK unattended, in as many fresh contexts as it takes. With no TASK, work through --plan or the queue.

    It grants no permission by itself: pass --permission-mode or --allowedTools after `--`.
    The same command carries on after any interruption. The exit code is 0 only when all is done.
    `context-md runs` watches it, steers it and takes it back.
    """
    chosen["only"] = joined(chosen["only"])
    chosen["labels"] = text.split_at_commas(chosen["labels"])
    _check_options(task, issues, until=chosen["until"], jobs=chosen["jobs"], merge=chosen["merge"])
    if not issues and (chosen["only"] or chosen["labels"] or chosen["limit"]):
        raise click.UsageError("--only, --label and --limit go with --issues.")
    arguments = ctx.meta[_PASSED_ON]
    headless.check_arguments(arguments)
    shell.require()
    settings = _valid_settings()
    if not task.strip():
        task = ""
    about_plan = {name: chosen.pop(name) for name in ("plan", "per", "no_commit", "plan_only")}
    plan_command = run_plan.from_options(task, issues, settings, **about_plan)

    may_ask = is_attended() and not dry_run and not as_json
    if may_ask and plan_command and not chosen["until"]:
        chosen["until"] = plan_command.ask_to_approve_its_commands()
    may_save = not chosen["merge"]  # nothing is merged while the checkout has uncommitted work
    if may_ask and not chosen["until"] and check_offer.offer(settings, project(), may_save):
        settings = _valid_settings()
    if chosen["review"] is None:
        chosen["review"] = settings["review.enabled"]
    if chosen["review"] and not project_files.around(os.getcwd()).git:
        raise Error(
            "A review reads the work's diff, and no git repository holds this folder's files.",
            "git init, or add --no-review",
        )
    options = Options(program.find(claude), arguments, **chosen)
    current = Run(os.getcwd(), settings, options)

    outline = plan_command.outline(current) if plan_command else _outline(current, task, issues)
    _show_plan(preflight.plan(current, outline), dry_run, as_json)
    if dry_run:
        return 0

    source = plan_command.source(current) if plan_command else _source(current, task, issues)
    with run_view.showing(to_stderr=as_json, hint="Ctrl-C loses nothing.") as view:
        result = invocation.carry_out(current, source, view, ctx.meta[_AS_TYPED])
    if as_json:
        show_json(result.as_json())
    else:
        run_report.show_short(facts.whole(current.record))
        if plan_command and not current.stop:
            plan_command.say_what_follows(ctx.meta[_AS_TYPED])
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
    from ...runner.issues import outline  # it imports pydantic, which is slow

    return outline.outline(current)


def _source(current: Run, task: str, issues: bool) -> invocation.Source:
    if not issues:
        return invocation.Source(
            name=task or "the queue",
            has_many_items=not task,
            journal_name=task,
            open=lambda journal: items.Items(current, journal, task),
            waiting=lambda: items.waiting(current, task),
        )
    from ...runner.issues import backlog, outline  # it imports pydantic, which is slow

    return invocation.Source(
        name="the issues",
        has_many_items=True,
        journal_name=_ISSUES_JOURNAL,
        open=lambda _: backlog.Backlog(current),
        waiting=lambda: outline.waiting(current),
    )


def _show_plan(plan: preflight.Plan, dry_run: bool, as_json: bool) -> None:
    if dry_run and as_json:
        show_json(plan._asdict())
    elif not as_json or level() >= 0:
        click.echo(plain(preflight.describe(plan, in_full=dry_run)) + "\n", err=as_json)
