"""What a handoff says of the model's tool calls. It does no I/O."""

from __future__ import annotations

from typing import NamedTuple

from ...claude import entries
from ...claude.entries import Entry
from . import recent
from .check_commands import Check, checks_in
from .recent import Recent

_CHECK_COMMANDS_KEPT = 12
_LAST_CALLS_KEPT = 4
# The failure of a command that is no check is soon behind the model, whether or not it is run again.
_CALLS_THAT_OUTDATE_A_FAILURE = 3

# A command that was ended by Ctrl-C or by a kill has not shown anything.
_NO_FAILURE = ("<tool_use_error>", "Exit code 130", "Exit code 137", "Exit code 143")


class Failure(NamedTuple):
    command: str
    output: str


def _commands(seen: Recent) -> list[Entry]:
    refused = {entry.id for entry in seen[entries.REFUSED]}
    return [call for call in seen[entries.CALL] if call.name in entries.SHELL_TOOLS and call.id not in refused]


def check_commands(seen: Recent, inherited: list[str]) -> list[str]:
    """Each build or test command once, as it was last run, with the latest last."""
    latest: dict[tuple[Check, ...], str] = {}
    for command in inherited + [call.text for call in _commands(seen)]:
        checks = tuple(checks_in(command))
        if checks:
            latest.pop(checks, None)
            latest[checks] = command
    return list(latest.values())[-_CHECK_COMMANDS_KEPT:]


def last_calls(seen: Recent) -> list[str]:
    refused = {entry.id for entry in seen[entries.REFUSED]}
    return [f"{call.name}: {call.text}" for call in seen[entries.CALL][-_LAST_CALLS_KEPT:] if call.id not in refused]


def standing_failure(seen: Recent, inherited: Failure | None, task_began: int) -> Failure | None:
    """The last command that failed in the current task, and has not passed since."""
    outputs = {entry.id: entry.text for entry in seen[entries.FAILED] if not entry.text.startswith(_NO_FAILURE)}
    # A command that went to the background, or that was never run, has not passed.
    not_passed = {entry.id for entry in seen[entries.FAILED] + seen[entries.STARTED]}
    latest_calls = seen[entries.CALL][-_CALLS_THAT_OUTDATE_A_FAILURE:]

    passed: list[str] = []
    for call in reversed(_commands(seen)):
        if call.offset < task_began:
            break
        if call.id not in not_passed:
            passed.append(call.text)
        elif call.id in outputs and _still_stands(call.text, passed, is_fresh=call in latest_calls):
            return Failure(call.text, outputs[call.id])
    if inherited and task_began < 0 and _still_stands(inherited.command, passed, is_fresh=not latest_calls):
        return inherited
    return None


def _still_stands(command: str, passed_since: list[str], is_fresh: bool) -> bool:
    failed = checks_in(command)
    if not failed:
        return is_fresh and all(later.split()[:2] != command.split()[:2] for later in passed_since)
    passed = [check for later in passed_since for check in checks_in(later)]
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
