"""The part of `context-md run` that is about `--plan`."""

from __future__ import annotations

import os
import shlex

import click

from ...core.errors import Error
from ...core.settings import Settings
from ...planning.plans import order
from ...runner import invocation, preflight
from ...runner.plans import outline, remarks, work
from ...runner.plans.keeper import Keeper, Request
from ...runner.plans.plan_file import PlanFile
from ...runner.run import Run
from ..output import plain, project, say, warn


class PlanCommand:
    """Making one reads the plan, so that a file that cannot be used is refused before anything else is asked."""

    def __init__(self, path: str, request: Request, only_write: bool) -> None:
        self._file = PlanFile(path, os.getcwd())
        self._request = request
        self._only_write = only_write
        self._keeper = Keeper(self._file, project(), warn)
        self._checklist = self._keeper.preview(request)
        if only_write and self._checklist:
            raise Error(f"{self._file.name} exists already.", "Leave out --plan-only to run it, or name another file.")

    def ask_to_approve_its_commands(self) -> str:
        """Returns the check that the user has approved, if any."""
        command = remarks.own_check_of(self._checklist) if self._checklist else ""
        question = f"{self._file.name} names its own check:\n  {plain(command)}\nRun that, outside any sandbox?"
        return command if command and click.confirm(question, default=False) else ""

    def outline(self, run: Run) -> preflight.Outline:
        return outline.of(run, self._keeper, self._request, self._checklist)

    def source(self, run: Run) -> invocation.Source:
        return invocation.Source(
            name=f"the plan {self._file.name}",
            has_many_items=True,
            journal_name=work.journal_name(self._file),
            open=lambda journal: work.PlanWork(run, journal, self._file, self._request, self._only_write),
            waiting=lambda: [unit.label for unit in self._checklist.open_units()] if self._checklist else [],
        )

    def say_what_follows(self, typed: list[str]) -> None:
        if self._only_write:
            command = shlex.join(["context-md", *(word for word in typed if word != "--plan-only")])
            say(f"\nRead and edit {self._file.name}. To run it: {command}")


def from_options(
    task: str, issues: bool, settings: Settings, plan: str | None, per: str | None, no_commit: bool, plan_only: bool
) -> PlanCommand | None:
    if plan is None:
        if per or no_commit or plan_only:
            raise click.UsageError("--per, --no-commit and --plan-only go with --plan FILE.")
        _suggest_if_a_plan(task)
        return None
    if not plan.strip():
        raise click.UsageError("--plan needs the name of a file.")
    if issues:
        raise click.UsageError("Give --plan or --issues. To make issues of a plan: context-md issue import FILE")
    if plan_only and not task:
        raise click.UsageError("--plan-only needs a TASK to write the plan for.")
    return PlanCommand(plan, Request(task, per or order.ITEM, not no_commit, settings["checks.timeout"]), plan_only)


def _suggest_if_a_plan(task: str) -> None:
    """It is only a suggestion, as such a task has always been allowed."""
    file = PlanFile(task.strip().removeprefix("@"), os.getcwd())
    try:
        file.on_disk()
    except (Error, OSError):
        return
    command = f"context-md run --plan {shlex.quote(file.name)}"
    warn(f"{file.name} is a plan, but is taken as one task. To have each item checked and ticked: {command}")
