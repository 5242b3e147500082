"""Completing a phase: in the roadmap, in the requirements and in STATE.md."""

from __future__ import annotations

import os
from typing import NamedTuple

from ..core import clock, paths
from ..core.errors import Error, fact_of
from . import counts, phase_folders, planning_dir, position, requirements
from .document import Document
from .planning_dir import REQUIREMENTS, ROADMAP, STATE
from .roadmap import Roadmap
from .roadmap_parser import Phase


class Completion(NamedTuple):
    """The fields are the keys of `plan complete --json`."""

    completed: str
    next_phase: str | None
    warnings: list[str]
    # Whether the phase was complete before, so that STATE.md did not move.
    already_complete: bool


def complete(project: str, given: str) -> Completion:
    # STATE.md is written last. Until it is, running this again does the rest.
    with planning_dir.editing(project, STATE) as state, planning_dir.editing(project, ROADMAP) as document:
        roadmap = Roadmap(document, phase_folders.read_all(project))
        phase = roadmap.get(given)
        next_phase = roadmap.after(phase)

        already_complete = _is_behind_us(phase, state, roadmap)
        warnings = []
        if not already_complete:
            warnings = _record(project, phase, state, roadmap)
        elif phase.marked_open and not phase.shipped:
            roadmap.tick(phase, clock.today())
    return Completion(phase.id, next_phase.id if next_phase else None, warnings, already_complete)


def _is_behind_us(phase: Phase, state: Document, roadmap: Roadmap) -> bool:
    """Whether the phase is done, and STATE.md has moved on from it."""
    if phase.shipped:
        return True
    if not phase.done:
        return False

    current = position.current_phase(state, roadmap)
    if phase.summarised:  # the roadmap does not say so yet, so only a later position shows that it was completed
        return current is not None and roadmap.comes_before(phase, current)
    if current is not phase:
        return True
    return roadmap.after(phase) is None and position.is_at_the_end(state)


def _record(project: str, phase: Phase, state: Document, roadmap: Roadmap) -> list[str]:
    """Returns the warnings."""
    folder = roadmap.folder(phase)
    unfinished = folder.unfinished_plans() if folder else []
    warnings = [f"Plan {plan_id} has no summary." for plan_id in unfinished]

    roadmap.tick(phase, clock.today())
    warnings += _move_state(state, roadmap, phase)
    if counts.are_kept(state):
        counts.write(state, counts.measure(project, state, roadmap))
    return warnings + _tick_requirements(project, roadmap, phase)


def _move_state(state: Document, roadmap: Roadmap, phase: Phase) -> list[str]:
    current = position.current_phase(state, roadmap)
    if current and not current.done:
        return [f"STATE.md stays at phase {current.id}, which is not finished."]
    next_phase = roadmap.after(phase)
    position.move_on(state, phase, next_phase)
    if next_phase is None and current and roadmap.comes_before(current, phase):
        position.point_at(state, phase)
    if position.phase_text(state) is None:
        return [f"{paths.PLANNING}/STATE.md has no single Phase field to move on. See: context-md plan health"]
    return []


def _tick_requirements(project: str, roadmap: Roadmap, phase: Phase) -> list[str]:
    if not os.path.lexists(planning_dir.path(project, REQUIREMENTS)):
        return _tick_in([roadmap.document], roadmap, phase)
    try:
        with planning_dir.editing(project, REQUIREMENTS) as document:
            return _tick_in([roadmap.document, document], roadmap, phase)
    except Error as error:  # a file that cannot be read, or is not ours to edit, must not hold up the phase
        return [f"No requirement was ticked: {fact_of(error)}"]


def _tick_in(documents: list[Document], roadmap: Roadmap, phase: Phase) -> list[str]:
    """Tick the phase's requirements, but not one that is set aside, or that an unfinished phase shares."""
    traced = [requirements.by_phase(document) for document in documents]

    def ids_of(owner: Phase) -> list[str]:
        return roadmap.requirement_ids(owner) + [name for table in traced for name in table.get(owner.id, [])]

    reasons = {}
    for other in roadmap.live():
        if not other.done:
            reasons.update(dict.fromkeys(ids_of(other), f"phase {other.id} has it too"))
    for document in documents:
        reasons.update({name: f'its status is "{status}"' for name, status in requirements.set_aside(document).items()})

    own = list(dict.fromkeys(ids_of(phase)))
    for document in documents:
        requirements.tick(document, {name for name in own if name not in reasons})
    return [f"{name} was not ticked, as {reasons[name]}." for name in own if name in reasons]
