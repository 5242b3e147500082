"""Beginning a step of a phase, and completing the phase."""

from __future__ import annotations

import os
import re
from typing import Any

from ..core import clock, files, paths
from ..core.errors import Error
from ..core.git import Git
from ..core.settings import Settings
from . import fields, phase_folders
from .document import Document, editing, reading
from .roadmap import Phase, Roadmap, slug

POSITION = ("Phase", "Current Phase")


def current_phase(state: Document, roadmap: Roadmap) -> Phase | None:
    position = fields.find(state, *POSITION) or ""
    return roadmap.lookup(position) or roadmap.lookup(re.split(r"\s+(?:of\b|[(—–-])", position)[0])


def begin(project: str, given: str, step: str | None) -> dict[str, Any]:
    roadmap = Roadmap(reading(project, "ROADMAP.md"))
    phase = roadmap.get(given)
    branch = _branch(project, phase) if step == "discuss" else None
    folder, following = phase_folders.folder_of(project, phase), roadmap.after(phase)
    plans, context = folder.named("PLAN"), folder.named("CONTEXT")
    requirements = roadmap.requirement_ids(phase)
    planned = "\n".join(files.read_text(path) or "" for path in plans.values())
    warnings = []
    if step == "plan" and not context:
        warnings.append(
            f"Phase {phase.id} has no CONTEXT.md. /contextmd:discuss-phase {phase.id} records your decisions first."
        )
    if step == "discuss" and plans:
        warnings.append(
            f"Phase {phase.id} already has plans, which will not reflect this discussion until they are redone."
        )
    if step == "execute" and not plans:
        warnings.append(f"Phase {phase.id} has no plans yet. /contextmd:plan-phase {phase.id} writes them.")
    return {
        "phase": phase.id,
        "name": phase.name,
        "goal": roadmap.goal(phase),
        "phase_requirement_ids": requirements,
        "uncovered_requirement_ids": [r for r in requirements if not re.search(rf"{re.escape(r)}(?!\w|\.\d)", planned)],
        "complete": phase.done,
        "directory": os.path.relpath(folder.path, project),
        "file_prefix": phase_folders.padded(phase),
        "has_context": bool(context),
        "has_plans": bool(plans),
        "unfinished_plans": [os.path.basename(plans[plan]) for plan in folder.unfinished()],
        "next_phase": following.id if following else None,
        "branch": branch,
        "warnings": warnings,
    }


def _branch(project: str, phase: Phase) -> str | None:
    settings = Settings(project)
    if settings["branching_strategy"] != "phase":
        return None
    if (git := Git.find(project)) is None:
        raise Error('branching_strategy is "phase", but this is not a git repository.', "git init")
    name: str = (
        settings["phase_branch_template"]
        .replace("{phase}", phase_folders.padded(phase))
        .replace("{slug}", slug(phase.name))
    )
    name = name.rstrip("-")
    if git.branch() != name:
        git("switch", "--quiet", *(["--", name] if git.resolve(f"refs/heads/{name}") else [f"--create={name}"]))
    return name


def complete(project: str, given: str) -> dict[str, Any]:
    today = clock.stamp()[:10]
    # The roadmap is written first. If that is all that happens, running this again moves the state on.
    with editing(project, "STATE.md") as state, editing(project, "ROADMAP.md") as document:
        roadmap = Roadmap(document)
        phase = roadmap.get(given)
        following, current = roadmap.after(phase), current_phase(state, roadmap)
        warnings = [f"Plan {plan} has no summary." for plan in phase_folders.folder_of(project, phase).unfinished()]
        roadmap.tick(phase, today)
        if current in (None, phase) or (current and current.done):
            warnings += _move_on(state, phase, following, today)
        elif current:
            warnings.append(f"STATE.md stays at phase {current.id}, which is not finished.")
    return {"completed": phase.id, "next_phase": following.id if following else None, "warnings": warnings}


def _move_on(state: Document, phase: Phase, following: Phase | None, today: str) -> list[str]:
    values = {"Status": "Ready to plan" if following else "All phases complete"}
    values["Last activity"] = f"{today} — Completed phase {phase.id}"
    if following:
        values |= {"Plan": "Not started", "Current Plan": "Not started", "Current Phase Name": following.name}
        values |= {name: _position(fields.find(state, name) or "", following) for name in POSITION}
    for name, value in values.items():
        if fields.find(state, name) is not None:
            fields.put(state, name, value)
    if fields.find(state, *POSITION) is None:
        return [f"{paths.PLANNING}/STATE.md has no single Phase field to move on. See: context-md plan health"]
    return []


def _position(old: str, phase: Phase) -> str:
    """The new phase, written the way that the old one was."""
    number = phase_folders.padded(phase) if old.startswith("0") else phase.id
    if re.fullmatch(r"[\d.]+", old):
        return number
    if re.match(r"[\d.]+-[a-z]", old):
        return f"{number}-{slug(phase.name)}"
    total = re.match(r"\S+( of \d+)", old)
    return number + (total[1] if total else "") + (f" ({phase.name})" if phase.name else "")
