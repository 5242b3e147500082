"""Completing a phase: in the roadmap, in the requirements and in STATE.md."""

from __future__ import annotations

import os
from typing import NamedTuple

from ..core import clock, paths
from ..core.errors import Error, fact_of
from . import counts, phase_folders, phase_requirements, planning_dir, position
from .document import Document
from .phase_requirements import Ticked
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
    ticked_requirement_ids: list[str]


def complete(project: str, given: str) -> Completion:
    # STATE.md is written last. Until it is, running this again does the rest.
    with planning_dir.editing(project, STATE) as state, planning_dir.editing(project, ROADMAP) as document:
        roadmap = Roadmap(document, phase_folders.read_all(project))
        phase = roadmap.get(given)
        next_phase = roadmap.after(phase)

        already_complete = _is_behind_us(phase, state, roadmap)
        warnings = []
        ticked = Ticked([], [])
        if not already_complete:
            warnings = _record(project, phase, state, roadmap)
            ticked = _tick_requirements(project, roadmap, phase)
        elif phase.marked_open and not phase.shipped:
            roadmap.tick(phase, clock.today())
    next_id = next_phase.id if next_phase else None
    return Completion(phase.id, next_id, warnings + ticked.warnings, already_complete, ticked.ids)


def _is_behind_us(phase: Phase, state: Document, roadmap: Roadmap) -> bool:
    """Whether the phase is done, and STATE.md has moved on from it."""
    if phase.shipped:
        return True
    if not phase.done:
        return False

    current = position.current_phase(state, roadmap)
    if phase.summarised:  # the roadmap does not say so yet, so only a later position shows that it was completed
        return current is not None and roadmap.comes_before(phase, current)
    if roadmap.after(phase) is None and position.is_at_the_end(state):
        return True
    if current is None:  # STATE.md names no phase, so only the roadmap can show that the work has gone further
        has_gone_further = any(other.done and roadmap.comes_before(phase, other) for other in roadmap.live())
        return has_gone_further and not position.has_not_begun(state)
    return roadmap.comes_before(phase, current) or not current.done


def _record(project: str, phase: Phase, state: Document, roadmap: Roadmap) -> list[str]:
    """Returns the warnings."""
    folder = roadmap.folder(phase)
    unfinished = folder.unfinished_plans() if folder else []
    warnings = [f"Plan {plan_id} has no summary." for plan_id in unfinished]

    roadmap.tick(phase, clock.today())
    warnings += _move_state(state, roadmap, phase)
    if counts.are_kept(state):
        counts.write(state, counts.measure(project, state, roadmap))
    return warnings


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


def _tick_requirements(project: str, roadmap: Roadmap, phase: Phase) -> Ticked:
    if not os.path.lexists(planning_dir.path(project, REQUIREMENTS)):
        return phase_requirements.tick([roadmap.document], roadmap, phase)
    try:
        with planning_dir.editing(project, REQUIREMENTS) as document:
            return phase_requirements.tick([roadmap.document, document], roadmap, phase)
    except Error as error:  # a file that cannot be read, or is not ours to edit, must not hold up the phase
        return Ticked([], [f"No requirement was ticked: {fact_of(error)}"])
