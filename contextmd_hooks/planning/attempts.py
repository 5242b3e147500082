"""Counting the tries at a task, so that an executor cannot retry for ever."""

from __future__ import annotations

import os
from typing import Any

from ..core import files, paths
from ..core.errors import Error
from ..core.record import Record
from . import lists, phase_folders, steps
from .document import editing, locked, reading
from .roadmap import Roadmap

WARN_AT = 3


class Attempts(Record):
    # By the path of the plan's summary, then by task.
    counts: dict[str, dict[str, int]] = {}


def count(project: str, task: str, plan: str, limit: int, reset: bool = False) -> dict[str, Any]:
    if not (task := " ".join(task.split())):
        raise Error("The task has no name.")
    with locked(project) as planning:
        path = os.path.join(paths.agent_context(project), "attempts.json")
        record = Attempts.load(path)
        options = [os.path.relpath(option, planning) for option in _summaries(project, plan, task)]
        # Deferring a task writes its plan's summary, after which that plan no longer looks current.
        summary = next((o for o in options if record.counts.get(o, {}).get(task, 0) >= limit), options[0])
        tries = record.counts.setdefault(summary, {})
        attempt = tries[task] = 0 if reset else tries.get(task, 0) + 1
        if attempt >= limit:
            _defer(project, summary, f"{task}: set aside after {limit} attempts")
        record.save(path, durable=True)
    state = "deferred" if attempt >= limit else "warning" if attempt >= WARN_AT else "ok"
    return {"task": task, "attempt": attempt, "limit": limit, "status": state, "summary": f"{paths.PLANNING}/{summary}"}


def _summaries(project: str, plan: str, task: str) -> list[str]:
    """Where the task's summary could be, the likeliest first."""

    def summary(folder: phase_folders.Folder, name: str) -> str:
        return folder.named("SUMMARY").get(name) or os.path.join(folder.path, f"{name}-SUMMARY.md".lstrip("-"))

    folders = phase_folders.folders(project)
    for folder in folders:
        for name, path in folder.named("PLAN").items():
            if (plan and os.path.basename(plan) in (name, os.path.basename(path))) or (
                not plan and name and task.startswith(name)
            ):
                return [summary(folder, name)]
    if plan:
        raise Error(f"There is no plan {plan} in {paths.PLANNING}/phases.")
    try:
        current = steps.current_phase(reading(project, "STATE.md"), Roadmap(reading(project, "ROADMAP.md")))
    except Error:
        current = None
    folders = (
        [phase_folders.folder_of(project, current)]
        if current and phase_folders.folder_of(project, current).named("PLAN")
        else folders
    )
    found = [summary(f, name) for f in folders for name in f.unfinished()]
    found += [summary(f, name) for f in reversed(folders) for name in reversed(f.named("PLAN"))]
    return found or [os.path.join(project, paths.PLANNING, "SUMMARY.md")]


def _defer(project: str, summary: str, entry: str) -> None:
    path = os.path.join(project, paths.PLANNING, summary)
    if not os.path.lexists(path):
        files.write_atomic(path, b"# Summary\n")
    with editing(project, summary) as document:
        if not any(line.text.endswith(f" {entry}") for line in document.lines):
            lists.add(document, "deferred", entry)
