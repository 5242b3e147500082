"""Counting the tries at a task, so that an executor cannot retry for ever."""

from __future__ import annotations

import os
from typing import NamedTuple

from ..core import files, paths
from ..core.errors import Error
from ..core.record import Record
from . import lists, phase_folders, planning_dir, position
from .phase_folders import Folder
from .roadmap import Roadmap

WARN_AT = 3

# Statuses
OK = "ok"
WARNING = "warning"
DEFERRED = "deferred"


class Attempts(Record):
    # By the path of the plan's summary, then by task.
    counts: dict[str, dict[str, int]] = {}


class Outcome(NamedTuple):
    """The fields are the keys of `plan attempt --json`."""

    task: str
    attempt: int
    limit: int
    status: str
    summary: str


def count(project: str, task: str, plan: str, limit: int, reset: bool = False) -> Outcome:
    task = " ".join(task.split())
    if not task:
        raise Error("The task has no name.")

    with planning_dir.locked(project):
        record_path = os.path.join(paths.agent_context(project), "attempts.json")
        record = Attempts.load(record_path)
        summary = _choose_summary(project, record, task, plan, limit)

        by_task = record.counts.setdefault(summary, {})
        attempt = 0 if reset else by_task.get(task, 0) + 1
        by_task[task] = attempt
        if attempt >= limit:
            _defer(project, summary, f"{task}{phase_folders.SET_ASIDE}{limit} attempts")
        record.save(record_path, durable=True)
    return Outcome(task, attempt, limit, _status(attempt, limit), f"{paths.PLANNING}/{summary}")


def _status(attempt: int, limit: int) -> str:
    if attempt >= limit:
        return DEFERRED
    if attempt >= WARN_AT:
        return WARNING
    return OK


def _choose_summary(project: str, record: Attempts, task: str, plan: str, limit: int) -> str:
    """The summary that the task is counted under, as a path within `.planning/`."""
    root = planning_dir.path(project)
    candidates = [os.path.relpath(path, root) for path in _possible_summaries(project, task, plan)]

    # Deferring a task writes its plan's summary, after which that plan no longer looks current.
    # So a summary under which the task has reached the limit wins.
    for summary in candidates:
        if record.counts.get(summary, {}).get(task, 0) >= limit:
            return summary
    return candidates[0]


def _possible_summaries(project: str, task: str, plan: str) -> list[str]:
    """Where the task's summary could be, the likeliest first."""
    folders = phase_folders.read_all(project)
    for folder in folders:
        for plan_id, plan_path in folder.plans().items():
            if _is_plan_meant(plan_id, plan_path, task, plan):
                return [_summary_path(folder, plan_id)]
    if plan:
        raise Error(f"There is no plan {plan} in {paths.PLANNING}/phases.")

    current = _current_folder(project)
    if current and current.plans():
        folders = [current]

    # Unfinished plans come first, then every plan from the newest back.
    found = []
    for folder in folders:
        found += [_summary_path(folder, plan_id) for plan_id in folder.unfinished_plans()]
    for folder in reversed(folders):
        found += [_summary_path(folder, plan_id) for plan_id in reversed(folder.plans())]
    return found or [planning_dir.path(project, "SUMMARY.md")]


def _is_plan_meant(plan_id: str, plan_path: str, task: str, given_plan: str) -> bool:
    """A plan is given by its id or its file. If none is given, the task's name may begin with the id."""
    if given_plan:
        return os.path.basename(given_plan) in (plan_id, os.path.basename(plan_path))
    return bool(plan_id) and task.startswith(plan_id)


def _summary_path(folder: Folder, plan_id: str) -> str:
    """The plan's summary, which may not exist yet."""
    new_name = f"{plan_id}-SUMMARY.md".lstrip("-")
    return folder.summaries().get(plan_id, os.path.join(folder.path, new_name))


def _current_folder(project: str) -> Folder | None:
    try:
        state = planning_dir.read(project, planning_dir.STATE)
        phase = position.current_phase(state, Roadmap.read(project))
    except Error:
        return None
    return phase_folders.folder_of(project, phase) if phase else None


def _defer(project: str, summary: str, entry: str) -> None:
    path = planning_dir.path(project, summary)
    if not os.path.lexists(path):
        files.write_atomic(path, b"# Summary\n")
    with planning_dir.editing(project, summary) as document:
        is_listed = any(line.text.endswith(f" {entry}") for line in document.lines)
        if not is_listed:
            lists.add(document, "deferred", entry)
