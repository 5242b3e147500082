"""Adding the files and fields that are missing. Nothing is removed or reworded."""

from __future__ import annotations

import difflib
import os
from typing import NamedTuple

from ..core import files
from . import backups, health, planning_dir, scaffold
from .document import Document


class Repair(NamedTuple):
    # The name of the backup that was taken first.
    backup: str
    diff: str


def repair(project: str) -> Repair:
    planning_dir.make_folder(project)
    with planning_dir.locked(project):
        backup = backups.take(project)
        before = _lines_by_file(project)

        scaffold.create(project, scaffold.FILES)
        if os.path.isfile(planning_dir.path(project, planning_dir.STATE)):
            with planning_dir.editing(project, planning_dir.STATE) as state:
                _add_absent_fields(project, state)

        after = _lines_by_file(project)
    return Repair(backup, _diff(before, after))


def _add_absent_fields(project: str, state: Document) -> None:
    absent = health.absent_fields(state)
    if not absent:
        return
    values = scaffold.implied_fields(project)
    new_lines = [f"{name}: {values[name]}" for name in absent]

    for index, heading in state.headings():
        if heading.title.lower() == "current position" and not heading.archived:
            state.insert(index + 1, ["", *new_lines])
            return
    state.append_block(["## Current Position", "", *new_lines])


def _lines_by_file(project: str) -> dict[str, list[str]]:
    found = {}
    for name in scaffold.FILES:
        path = planning_dir.path(project, name)
        content = files.read_text(path) if os.path.isfile(path) else None
        found[name] = (content or "").splitlines()
    return found


def _diff(before: dict[str, list[str]], after: dict[str, list[str]]) -> str:
    lines: list[str] = []
    for name in before:
        lines += difflib.unified_diff(before[name], after[name], f"a/{name}", f"b/{name}", lineterm="")
    return "\n".join(lines)
