"""Finding missing and contradictory planning files, and adding what is missing."""

from __future__ import annotations

import difflib
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ..core import files, paths
from ..core.errors import Error
from . import backups, fields, phase_folders, scaffold, steps, todos
from .document import Document, editing, locked, reading
from .roadmap import Roadmap

_NEEDED = {"Phase": steps.POSITION, "Status": ("Status", "Step")}


@dataclass
class Problem:
    file: str
    message: str
    repairable: bool = False


def check(project: str) -> list[Problem]:
    planning = os.path.join(project, paths.PLANNING)
    missing = [name for name in scaffold.FILES if scaffold.is_missing(project, name)]
    problems = [Problem(name, "is missing or empty", True) for name in missing]
    try:
        files.read_object(os.path.join(planning, "config.json"))
    except Error as error:
        problems.append(Problem("config.json", error.fact.replace(os.path.join(planning, "config.json "), "")))
    documents = {name: reading(project, name) for name in backups.FILES if name not in missing}
    for name, document in documents.items():
        if any(line.text.startswith("<<<<<<< ") for line in document.lines):
            problems.append(Problem(name, "holds merge conflict markers"))
    if state := documents.get("STATE.md"):
        problems += [Problem("STATE.md", f"has no {name} field", True) for name in _absent_fields(state)]
    if "ROADMAP.md" in documents:
        problems += _contradictions(project, Roadmap(documents["ROADMAP.md"]), documents)
    twice = Counter(todo.file for todo in todos.read_all(project) if todo.status != todos.COMPLETED)
    return problems + [
        Problem(f"todos/{name}", "is both pending and in progress") for name, count in twice.items() if count > 1
    ]


def _absent_fields(state: Document) -> list[str]:
    return [name for name, names in _NEEDED.items() if not any(fields.exists(state, other) for other in names)]


def _contradictions(project: str, roadmap: Roadmap, documents: dict[str, Document]) -> Iterator[Problem]:
    if state := documents.get("STATE.md"):
        position, current = fields.find(state, *steps.POSITION), steps.current_phase(state, roadmap)
        if position is None and any(fields.exists(state, name) for name in steps.POSITION):
            yield Problem("STATE.md", "names its phase more than once")
        elif position and current is None and roadmap.live():
            yield Problem("STATE.md", f"is at phase {position}, which the roadmap does not have")
        elif current and not current.done and re.search(r"(?i)(?<!not )\bcomplete\)", position or ""):
            yield Problem("STATE.md", f"calls phase {current.id} complete, but the roadmap does not")
        elif current and current.done and "complete" not in (position or "").lower() and roadmap.after(current):
            yield Problem(
                "STATE.md",
                f"is still at phase {current.id}, which is complete. Run: context-md plan complete {current.id}",
            )
    defined = (
        {word for line in documents["REQUIREMENTS.md"].lines for word in re.findall(r"[\w.-]*\w", line.text)}
        if "REQUIREMENTS.md" in documents
        else None
    )
    for phase in roadmap.live():
        if len(phase.headings) > 1:
            yield Problem("ROADMAP.md", f"has phase {phase.id} more than once")
        if (
            defined is not None
            and not phase.done
            and (unknown := [r for r in roadmap.requirement_ids(phase) if r not in defined])
        ):
            yield Problem("REQUIREMENTS.md", f"lacks {', '.join(unknown)}, which phase {phase.id} names")
    for folder in phase_folders.folders(project):
        name, listed = f"phases/{os.path.basename(folder.path)}", roadmap.lookup(folder.id)
        if listed is None and (folder.unfinished() or not folder.named("SUMMARY")):
            yield Problem(name, "is not in the roadmap")
        elif listed and listed.done and folder.unfinished():
            yield Problem(name, f"is complete in the roadmap, but has no summary for {', '.join(folder.unfinished())}")
        if len(folder.named("SUMMARY")) > len(folder.named("PLAN")):
            yield Problem(name, "has a summary with no plan")


def repair(project: str) -> tuple[str, str]:
    """Back up, then add what is missing. Nothing is removed or reworded. Returns the backup's name and the diff."""
    os.makedirs(os.path.join(project, paths.PLANNING), exist_ok=True)
    with locked(project) as planning:

        def contents() -> list[list[str]]:
            return [(files.read_text(os.path.join(planning, name)) or "").splitlines() for name in scaffold.FILES]

        backup, before = backups.take(project), contents()
        scaffold.create(project)
        with editing(project, "STATE.md") as state:
            if added := [f"{name}: {scaffold.position(project)[name]}" for name in _absent_fields(state)]:
                under = [
                    i for i, line in state.headings() if line.title.lower() == "current position" and not line.archived
                ]
                if under:
                    state.replace(under[0] + 1, under[0] + 1, ["", *added])
                else:
                    state.append_block(["## Current Position", "", *added])
        changes = zip(scaffold.FILES, before, contents())
        diff = (difflib.unified_diff(old, new, f"a/{name}", f"b/{name}", lineterm="") for name, old, new in changes)
        return backup, "\n".join(line for lines in diff for line in lines)
