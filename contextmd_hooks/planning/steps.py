"""Beginning a step of a phase."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ..core import files
from . import branches, phase_folders
from .phase_folders import Folder
from .roadmap import Roadmap
from .roadmap_parser import Phase


class PhaseReport(NamedTuple):
    """The fields are the keys of `plan phase --json`."""

    phase: str
    name: str
    goal: str
    phase_requirement_ids: list[str]
    uncovered_requirement_ids: list[str]
    complete: bool
    directory: str
    file_prefix: str
    has_context: bool
    has_plans: bool
    unfinished_plans: list[str]
    next_phase: str | None
    branch: str | None
    warnings: list[str]


def begin(project: str, given: str, step: str | None) -> PhaseReport:
    roadmap = Roadmap.read(project)
    phase = roadmap.get(given)
    branch = branches.switch(project, roadmap, phase, step)

    folder = phase_folders.folder_of(project, phase)
    plans = folder.plans()
    requirement_ids = roadmap.requirement_ids(phase)
    next_phase = roadmap.after(phase)
    return PhaseReport(
        phase=phase.id,
        name=phase.name,
        goal=roadmap.goal(phase),
        phase_requirement_ids=requirement_ids,
        uncovered_requirement_ids=_not_in_plans(requirement_ids, list(plans.values())),
        complete=phase.done,
        directory=os.path.relpath(folder.path, project),
        file_prefix=phase_folders.padded_id(phase),
        has_context=bool(folder.context_files()),
        has_plans=bool(plans),
        unfinished_plans=[os.path.basename(plans[plan_id]) for plan_id in folder.unfinished_plans()],
        next_phase=next_phase.id if next_phase else None,
        branch=branch,
        warnings=_out_of_order_warnings(phase, folder, step),
    )


def _not_in_plans(requirement_ids: list[str], plan_paths: list[str]) -> list[str]:
    planned = "\n".join(files.read_text(path) or "" for path in plan_paths)

    def is_planned(requirement_id: str) -> bool:
        # Neither A-10 nor covers A-1.
        return bool(re.search(rf"{re.escape(requirement_id)}(?!\w|\.\d)", planned))

    return [requirement_id for requirement_id in requirement_ids if not is_planned(requirement_id)]


def _out_of_order_warnings(phase: Phase, folder: Folder, step: str | None) -> list[str]:
    if step == "discuss" and folder.plans():
        return [f"Phase {phase.id} already has plans, which will not reflect this discussion until they are redone."]
    if step == "plan" and not folder.context_files():
        return [
            f"Phase {phase.id} has no CONTEXT.md. /contextmd:discuss-phase {phase.id} records your decisions first."
        ]
    if step == "execute" and not folder.plans():
        return [f"Phase {phase.id} has no plans yet. /contextmd:plan-phase {phase.id} writes them."]
    return []
