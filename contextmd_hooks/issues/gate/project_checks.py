"""The part of the gate that runs the project's own checks, in a fresh worktree of the commit."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import NamedTuple

from ...checks import running
from ...checks.originals import comparison, record, second_run
from ...checks.originals.comparison import Comparison
from ...core import fastjson, files, paths
from ...core.errors import Error
from ...core.settings import Settings
from ..store.checklist import FAILED, PASSED, UNCHECKED, Item
from ..store.model import Issue
from ..store.repo import Repo
from ..worktrees import provision, submodules
from . import analysis, coverage, inspection
from .analysis import Analysis

# Each `checks.*` setting that holds a command, with the name of its item in the gate.
COMMANDS = {"build": "build", "test": "tests", "lint": "lint", "docs": "docs", "security": "security"}
# These are reported even if nothing checks them. A build is reported only if it has a command.
_ALWAYS_REPORTED = ("tests", "coverage", "lint", "docs", "security")
_LOCK_SECONDS = 6 * 3600


class Checked(NamedTuple):
    items: list[Item]
    # How the commit fares with the tests that the work started from.
    tests: Comparison = Comparison(comparison.UNCHANGED)


class _Outcome(NamedTuple):
    checked: Checked
    # None if no check gave any SARIF.
    found: Analysis | None = None


def run(repo: Repo, issue: Issue, start: str, commit: str, settings: Settings, env: dict[str, str]) -> Checked:
    """Run the checks, unless the same files have passed under the same settings, from the same `start`."""
    cache_path = _cache_path(repo, start, commit, settings)
    outcome = _cached_pass(cache_path, settings)
    if outcome is None:
        outcome = _run_afresh(repo, issue, start, commit, settings, env)
        if _commands(settings):
            _cache_if_passed(cache_path, outcome)

    checked, found = outcome
    analysis.publish(repo, issue, commit, found)
    return checked._replace(items=checked.items + analysis.items(issue, found))


def _run_afresh(repo: Repo, issue: Issue, start: str, commit: str, settings: Settings, env: dict[str, str]) -> _Outcome:
    if not _commands(settings):
        return _Outcome(Checked(_checklist({})))
    try:
        return _run_in_fresh_worktree(repo, issue, start, commit, settings, env)
    except provision.SetupFailed as error:
        remedy = "Correct worktree.setup, or what it installs."
        failure = Item(name="set-up", state=FAILED, detail=error.summary, output=error.output, remedy=remedy)
    except submodules.MissingCommit as error:
        failure = Item(name="submodules", state=FAILED, detail=error.fact, remedy=error.fix)
    return _Outcome(Checked([failure]))


def _cached_pass(path: str, settings: Settings) -> _Outcome | None:
    fields = files.read_object(path)
    if not fields:
        return None
    may_give_sarif = any(name in _commands(settings) for name in inspection.CHECKS)
    if may_give_sarif and "analysis" not in fields:  # an earlier release did not look for any
        return None

    items = [Item.model_validate(item) for item in fields["items"]]
    checked = Checked(_with_remedies(items), Comparison(**fields["tests"]))
    if not fields.get("analysis"):
        return _Outcome(checked)
    return _Outcome(checked, Analysis(**fields["analysis"]))


def _cache_if_passed(path: str, outcome: _Outcome) -> None:
    checked, found = outcome
    if any(item.state == FAILED for item in checked.items) or checked.tests.doubt:
        return
    if found and found.problems:  # the next run may write a report that can be read
        return
    fields = {
        "items": [item.model_dump() for item in checked.items],
        "tests": checked.tests._asdict(),
        "analysis": vars(found) if found else None,
    }
    files.write_atomic(path, fastjson.pretty(fields))


def _cache_path(repo: Repo, start: str, commit: str, settings: Settings) -> str:
    """A pass is kept in this clone alone, because another machine's result cannot be trusted."""
    keys = [f"checks.{name}" for name in COMMANDS]
    keys += ["checks.coverage_file", "checks.min_coverage", "checks.protect", "worktree.setup"]
    trees = [repo.git.resolve(f"{revision}^{{tree}}") for revision in (start, commit)]
    inputs = [*trees, *(settings[key] for key in keys)]
    return repo.private("passes", paths.key(repr(inputs)) + ".json")


def _commands(settings: Settings) -> dict[str, str]:
    """The commands that are set, by name."""
    commands = {name: settings[f"checks.{name}"] for name in COMMANDS}
    return {name: command for name, command in commands.items() if command.strip()}


def _checklist(results: dict[str, Item]) -> list[Item]:
    items = []
    if "build" in results:
        items.append(results["build"])
    for name in _ALWAYS_REPORTED:
        unchecked = Item(name=name, state=UNCHECKED, detail="nothing checks this")
        items.append(results.get(name, unchecked))
    return _with_remedies(items)


def _with_remedies(items: list[Item]) -> list[Item]:
    """Give each unchecked item its remedy. Remedies are not stored, so a cached pass needs this too."""
    for item in items:
        if item.state == UNCHECKED:
            item.remedy = _how_to_check(item.name)
    return items


def _how_to_check(item_name: str) -> str:
    if item_name == "coverage":
        return "Have checks.test write a Cobertura or LCOV report, and name it in checks.coverage_file."
    setting = "test" if item_name == "tests" else item_name
    return f'context-md config checks.{setting} "COMMAND"'


def _run_in_fresh_worktree(
    repo: Repo, issue: Issue, start: str, commit: str, settings: Settings, env: dict[str, str]
) -> _Outcome:
    with _lock_if_serial(repo, settings), provision.temporary(repo, settings, commit) as worktree:
        env = provision.environment(env, issue, worktree.slot)
        provision.prepare(repo, settings, worktree.folder, env)
        _remove_old_reports(worktree.folder, settings)

        checks = [running.Check(name, command, worktree.folder) for name, command in _commands(settings).items()]
        inspected = inspection.Inspection(worktree.folder, start, commit)
        items = [_command_item(result, settings) for result in inspected.run(checks, settings["checks.timeout"], env)]

        report = _find_report(worktree.folder, settings)
        if report:
            items.append(_coverage_item(report, worktree.folder, settings["checks.min_coverage"]))
        checklist = _checklist({item.name: item for item in items})

        repeated = second_run.checks_to_repeat(checks)
        if not repeated or any(item.state == FAILED for item in items):
            return _Outcome(Checked(checklist), inspected.outcome())
        again = second_run.SecondRun(worktree.folder, repeated, settings["checks.timeout"], env)
        originals = partial(record.since_commit, worktree.folder, start, repeated, settings["checks.protect"])
        return _Outcome(Checked(checklist, again.compare(originals)), inspected.outcome())


def _lock_if_serial(repo: Repo, settings: Settings) -> AbstractContextManager[object]:
    if settings["checks.serial"]:
        return repo.lock("gate", _LOCK_SECONDS)
    return nullcontext()


def _command_item(result: running.Result, settings: Settings) -> Item:
    name = COMMANDS[result.check.name]
    detail = "ran out of time" if result.exit_code is None else f"exit {result.exit_code}"
    if result.passed:
        return Item(name=name, state=PASSED, detail=detail, exit_code=result.exit_code)

    remedy = f"Make this pass, and commit: {result.check.command}"
    if not settings["worktree.copy"] and not settings["worktree.setup"]:
        remedy += "\nIt ran in a fresh worktree. If it needs ignored files, set worktree.copy or worktree.setup."
    return Item(name=name, state=FAILED, detail=detail, exit_code=result.exit_code, output=result.output, remedy=remedy)


def _report_paths(folder: str, settings: Settings) -> list[str]:
    named = settings["checks.coverage_file"]
    places = [named] if named else coverage.USUAL_PLACES
    return [os.path.join(folder, place) for place in places]


def _remove_old_reports(folder: str, settings: Settings) -> None:
    """A coverage report that was committed says nothing about this commit."""
    for report in _report_paths(folder, settings):
        if paths.inside(os.path.dirname(report), folder):
            files.remove(report)


def _find_report(folder: str, settings: Settings) -> str:
    """The report to judge, if any. One that the settings name is returned even if it is missing, and then fails."""
    for report in _report_paths(folder, settings):
        if settings["checks.coverage_file"] or os.path.exists(report):
            return report
    return ""


def _coverage_item(report: str, folder: str, minimum: int) -> Item:
    if not os.path.exists(report):
        return _unusable_report(report, folder, "the checks did not write it")
    try:
        percent = coverage.percent(report)
    except Error as error:
        return _unusable_report(report, folder, error.fact)

    # Rounded down, so that a near miss is not shown as enough. The small terms allow for floating-point error.
    shown = int(percent * 10 + 1e-6) / 10
    detail = f"{shown:g}% of lines; {minimum}% is needed"
    if percent + 1e-9 >= minimum:
        return Item(name="coverage", state=PASSED, detail=detail)
    return Item(name="coverage", state=FAILED, detail=detail, remedy="Add tests.")


def _unusable_report(report: str, folder: str, problem: str) -> Item:
    detail = f"{os.path.relpath(report, folder)}: {problem}"
    remedy = "Have checks.test write this report as Cobertura or LCOV."
    return Item(name="coverage", state=FAILED, detail=detail, remedy=remedy)
