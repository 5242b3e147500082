"""What a handoff says of the model's tool calls. It does no I/O."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ...claude import entries
from ...claude.entries import Entry
from . import recent
from .recent import Recent

_CHECK_COMMANDS_KEPT = 12
_LAST_CALLS_KEPT = 4
# The failure of a command that is no check is soon behind the model, whether or not it is run again.
_CALLS_THAT_OUTDATE_A_FAILURE = 3

_SEPARATOR = re.compile(r"&&|\|\|?|;|\n")
# These only start the program that follows.
_LAUNCHER = re.compile(r"time|env|sudo|timeout|npx|bunx|uvx?|poetry|pipenv|bundle|exec|run|python[\d.]*|(?:ba)?sh")
_CHECK_PROGRAMS = re.compile(
    r"make|just|tox|nox|ruff|mypy|pyright|tsc|jest|mocha|rspec|phpunit|biome|playwright|gradlew?|mvnw?|bazel|cmake|ninja|rake"
)
_TASK_RUNNERS = re.compile(
    r"npm|pnpm|yarn|bun|deno|node|cargo|go|dotnet|swift|mix|mise|task|turbo|nx|flutter|docker|zig"
)
_CHECK_WORD = re.compile(r"test|build|lint|check(?!out)|clippy|compile|verify|\bvet\b|\bci\b|\be2e\b|\bquality\b")


class Failure(NamedTuple):
    command: str
    output: str


class _Check(NamedTuple):
    program: str
    # Its arguments other than options, such as a subcommand and the tests to run.
    operands: tuple[str, ...]

    def covers(self, other: _Check) -> bool:
        """Whether it runs all that the other does, as `pytest tests` does of `pytest -x tests/test_a.py`."""
        is_no_narrower = all(any(theirs.startswith(ours) for theirs in other.operands) for ours in self.operands)
        return self.program == other.program and is_no_narrower


def _checks_in(command: str) -> list[_Check]:
    """The parts of a command line that build, test or lint."""
    checks = []
    for part in _SEPARATOR.split(command.partition("<<")[0]):
        words = [word for word in part.strip("( )").split() if not re.match(r"-|\d*[<>]|\w+=|\d+s?$", word)]
        while words and _LAUNCHER.fullmatch(os.path.basename(words[0])):
            words.pop(0)
        if words and _is_check(words[0], words[1:]):
            operands = [word.removeprefix("./").removesuffix("...") for word in words[1:] if word != "run"]
            checks.append(_Check(os.path.basename(words[0]), tuple(filter(None, operands))))
    return checks


def _is_check(program: str, operands: list[str]) -> bool:
    name = os.path.basename(program)
    if _TASK_RUNNERS.fullmatch(name):
        return bool(_CHECK_WORD.search(" ".join(operands[:4])))
    return bool(_CHECK_PROGRAMS.fullmatch(name) or (program != "test" and _CHECK_WORD.search(program)))


def _commands(seen: Recent) -> list[Entry]:
    refused = {entry.id for entry in seen[entries.REFUSED]}
    return [call for call in seen[entries.CALL] if call.name in entries.SHELL_TOOLS and call.id not in refused]


def check_commands(seen: Recent, inherited: list[str]) -> list[str]:
    """Each build or test command once, as it was last run, with the latest last."""
    latest: dict[tuple[_Check, ...], str] = {}
    for command in inherited + [call.text for call in _commands(seen)]:
        checks = tuple(_checks_in(command))
        if checks:
            latest.pop(checks, None)
            latest[checks] = command
    return list(latest.values())[-_CHECK_COMMANDS_KEPT:]


def last_calls(seen: Recent) -> list[str]:
    refused = {entry.id for entry in seen[entries.REFUSED]}
    return [f"{call.name}: {call.text}" for call in seen[entries.CALL][-_LAST_CALLS_KEPT:] if call.id not in refused]


def standing_failure(seen: Recent, inherited: Failure | None) -> Failure | None:
    """The last command that failed and has not passed since."""
    outputs = {entry.id: entry.text for entry in seen[entries.FAILED] if not entry.text.startswith("<tool_use_error>")}
    # A command that went to the background, or that was never run, has not passed.
    not_passed = {entry.id for entry in seen[entries.FAILED] + seen[entries.STARTED]}
    latest_calls = seen[entries.CALL][-_CALLS_THAT_OUTDATE_A_FAILURE:]

    passed: list[str] = []
    for call in reversed(_commands(seen)):
        if call.id not in not_passed:
            passed.append(call.text)
        elif call.id in outputs and _still_stands(call.text, passed, is_fresh=call in latest_calls):
            return Failure(call.text, outputs[call.id])
    if inherited and _still_stands(inherited.command, passed, is_fresh=not latest_calls):
        return inherited
    return None


def _still_stands(command: str, passed_since: list[str], is_fresh: bool) -> bool:
    failed = _checks_in(command)
    if not failed:
        return is_fresh and command not in passed_since
    passed = [check for later in passed_since for check in _checks_in(later)]
    return not all(any(later.covers(check) for later in passed) for check in failed)


def edited_files(seen: Recent) -> list[str]:
    """Each file once, in the order of its first edit."""
    return list(dict.fromkeys(edit.text for edit in _edits_made(seen) if edit.text))


def _edits_made(seen: Recent) -> list[Entry]:
    not_made = {entry.id for entry in seen[entries.FAILED] + seen[entries.REFUSED]}
    return [edit for edit in seen[recent.EDIT] if edit.id not in not_made]


def running_tasks(seen: Recent) -> list[str]:
    """The background tasks that were started and have not reported back."""
    reported_at = {notice.name: notice.offset for notice in seen[entries.NOTICE]}
    subjects = {call.id: call.text for call in seen[entries.CALL]}
    running = [task for task in seen[entries.STARTED] if reported_at.get(task.name, -1) < task.offset]
    return [f"{task.name}: {subjects.get(task.id, task.text)}" for task in running]


def unused_reports(seen: Recent) -> list[Entry]:
    """Subagents' reports that no edit has followed, and that the user has not moved on from."""
    acted_at = max([edit.offset for edit in _edits_made(seen)] + [seen.last(recent.OPENING).offset])
    return [report for report in seen[entries.REPORT] if report.offset > acted_at and report.text]
