"""Beginning a step of a phase, and completing the phase."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ..core import clock, files, paths
from ..core.errors import Error
from ..core.git import Git
from ..core.settings import Settings
from . import names, phase_folders, planning_dir, position
from .phase_folders import Folder
from .planning_dir import ROADMAP, STATE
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


class Completion(NamedTuple):
    """The fields are the keys of `plan complete --json`."""

    completed: str
    next_phase: str | None
    warnings: list[str]


def begin(project: str, given: str, step: str | None) -> PhaseReport:
    roadmap = Roadmap.read(project)
    phase = roadmap.get(given)
    branch = _switch_to_phase_branch(project, phase) if step == "discuss" else None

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


def _switch_to_phase_branch(project: str, phase: Phase) -> str | None:
    """Returns the branch, or None if the project does not have one for each phase."""
    settings = Settings(project)
    if settings["branching_strategy"] != "phase":
        return None
    git = Git.find(project)
    if git is None:
        raise Error('branching_strategy is "phase", but this is not a git repository.', "git init")

    branch = _branch_name(settings["phase_branch_template"], phase)
    if git.branch() == branch:
        return branch
    if git.resolve(f"refs/heads/{branch}"):
        git("switch", "--quiet", "--", branch)
    else:
        git("switch", "--quiet", f"--create={branch}")
    return branch


def _branch_name(template: str, phase: Phase) -> str:
    name = template.replace("{phase}", phase_folders.padded_id(phase))
    name = name.replace("{slug}", names.slug(phase.name))
    return name.rstrip("-")


def complete(project: str, given: str) -> Completion:
    today = clock.today()
    # The roadmap is written first. If that is all that happens, running this again moves the state on.
    with planning_dir.editing(project, STATE) as state, planning_dir.editing(project, ROADMAP) as document:
        roadmap = Roadmap(document)
        phase = roadmap.get(given)
        next_phase = roadmap.after(phase)
        current = position.current_phase(state, roadmap)
        unfinished = phase_folders.folder_of(project, phase).unfinished_plans()
        warnings = [f"Plan {plan_id} has no summary." for plan_id in unfinished]

        roadmap.tick(phase, today)

        if current and current is not phase and not current.done:
            warnings.append(f"STATE.md stays at phase {current.id}, which is not finished.")
        else:
            position.move_on(state, phase, next_phase, today)
            if position.phase_text(state) is None:
                warnings.append(
                    f"{paths.PLANNING}/STATE.md has no single Phase field to move on. See: context-md plan health"
                )
    return Completion(completed=phase.id, next_phase=next_phase.id if next_phase else None, warnings=warnings)
