"""Finding planning files that are missing, broken, or contradict each other."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ..core import files, paths
from ..core.errors import Error
from . import fields, links, phase_folders, planning_dir, position, scaffold, todos
from .document import Document
from .phase_folders import Folder
from .planning_dir import CONFIG, MAIN_FILES, REQUIREMENTS, ROADMAP, STATE
from .roadmap import Roadmap
from .roadmap_parser import Phase

# The fields that STATE.md must have, each with the names that it goes by.
_REQUIRED_FIELDS = {"Phase": position.PHASE_FIELDS, "Status": ("Status", "Step")}
# Such as "3 (Login - complete)", but not "3 (not complete)".
_CALLED_COMPLETE = re.compile(r"(?i)(?<!not )\bcomplete\)")


class Problem(NamedTuple):
    file: str
    message: str
    repairable: bool = False


def check(project: str) -> list[Problem]:
    root = planning_dir.path(project)
    if links.is_broken(root):
        return [Problem(paths.PLANNING, links.describe(root))]
    broken = {os.path.relpath(path, root).replace(os.sep, "/"): links.describe(path) for path in links.broken(root)}
    problems = [Problem(name, message) for name, message in broken.items()]

    missing = [name for name in scaffold.FILES if scaffold.is_missing(project, name)]
    problems += [Problem(name, "is missing or empty", repairable=True) for name in missing]
    if CONFIG not in broken:
        problems += _config_problems(project)

    readable = [name for name in MAIN_FILES if name not in missing and name not in broken]
    documents = {name: planning_dir.read(project, name) for name in readable}
    for name, document in documents.items():
        if any(line.text.startswith("<<<<<<< ") for line in document.lines):
            problems.append(Problem(name, "holds merge conflict markers"))
    if STATE in documents:
        for field_name in absent_fields(documents[STATE]):
            problems.append(Problem(STATE, f"has no {field_name} field", repairable=True))
    if ROADMAP in documents:
        problems += _contradictions(project, documents)

    problems += _todo_problems(project)
    return problems


def absent_fields(state: Document) -> list[str]:
    return [name for name, spellings in _REQUIRED_FIELDS.items() if not _has_any(state, spellings)]


def _has_any(state: Document, field_names: tuple[str, ...]) -> bool:
    return any(fields.exists(state, name) for name in field_names)


def _config_problems(project: str) -> list[Problem]:
    path = planning_dir.path(project, CONFIG)
    try:
        files.read_object(path)
    except Error as error:
        return [Problem(CONFIG, error.fact.replace(f"{path} ", ""))]
    return []


def _contradictions(project: str, documents: dict[str, Document]) -> Iterator[Problem]:
    """Where the roadmap disagrees with itself, with the other files or with the phase folders."""
    folders = phase_folders.read_all(project)
    roadmap = Roadmap(documents[ROADMAP], folders)
    if STATE in documents:
        yield from _position_problems(documents[STATE], roadmap)
    yield from _phase_problems(roadmap, documents.get(REQUIREMENTS))
    for folder in folders:
        yield from _folder_problems(folder, roadmap)


def _position_problems(state: Document, roadmap: Roadmap) -> Iterator[Problem]:
    text = position.phase_text(state)
    if text is None:
        if _has_any(state, position.PHASE_FIELDS):
            yield Problem(STATE, "names its phase more than once")
        return

    current = position.current_phase(state, roadmap)
    if current is None:
        if text and roadmap.live():
            yield Problem(STATE, f"is at phase {text}, which the roadmap does not have")
        return

    if not current.done and _CALLED_COMPLETE.search(text):
        yield Problem(STATE, f"calls phase {current.id} complete, but the roadmap does not")
    next_phase = roadmap.after(current)
    if not current.done or "complete" in text.lower() or next_phase is None:
        return
    if current.shipped:
        yield Problem(STATE, f"is still at phase {current.id}, which has shipped. The next is phase {next_phase.id}")
    else:
        fix = f"context-md plan complete {current.id}"
        yield Problem(STATE, f"is still at phase {current.id}, which is complete. Run: {fix}")


def _phase_problems(roadmap: Roadmap, requirements: Document | None) -> Iterator[Problem]:
    defined = _words_in(requirements) if requirements else set()
    for phase in roadmap.live():
        if len(phase.headings) > 1:
            yield Problem(ROADMAP, f"has phase {phase.id} more than once")
        yield from _mark_problems(phase)
        if requirements is None or phase.done:
            continue
        undefined = [name for name in roadmap.requirement_ids(phase) if name not in defined]
        if undefined:
            yield Problem(REQUIREMENTS, f"lacks {', '.join(undefined)}, which phase {phase.id} names")


def _mark_problems(phase: Phase) -> Iterator[Problem]:
    """Where the phase's box disagrees with its row or its heading."""
    fix = f"If it is done, run: context-md plan complete {phase.id}"
    if phase.marked_done and not phase.done:
        yield Problem(ROADMAP, f"calls phase {phase.id} complete, but its box is not ticked. {fix}")
    elif phase.marked_open and phase.done and not phase.shipped:
        yield Problem(ROADMAP, f"shows phase {phase.id} both as complete and as unfinished. {fix}")


def _words_in(document: Document) -> set[str]:
    """An id such as AUTH-01.2 is one word."""
    words = set()
    for line in document.lines:
        words.update(re.findall(r"[\w.-]*\w", line.text))
    return words


def _folder_problems(folder: Folder, roadmap: Roadmap) -> Iterator[Problem]:
    name = f"phases/{folder.name}"
    phase = roadmap.lookup(folder.phase_id)
    summaries = folder.summaries()
    unfinished = folder.unfinished_plans()

    # A finished phase may have been taken out of the roadmap on purpose.
    is_finished = bool(summaries) and not unfinished
    if phase is None and not is_finished:
        yield Problem(name, "is not in the roadmap")
    if phase and phase.done and unfinished:
        yield Problem(name, f"is complete in the roadmap, but has no summary for {', '.join(unfinished)}")
    if len(summaries) > len(folder.plans()):
        yield Problem(name, "has a summary with no plan")


def _todo_problems(project: str) -> Iterator[Problem]:
    copies = Counter(todo.file for todo in todos.read_all(project) if todo.status != todos.COMPLETED)
    for name, count in copies.items():
        if count > 1:
            yield Problem(f"todos/{name}", "is in both pending/ and in-progress/")
