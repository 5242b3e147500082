"""The git branch that `branching_strategy` gives to a phase or to its milestone."""

from __future__ import annotations

from ..core.errors import Error
from ..core.git import Git
from ..core.settings import Settings
from . import milestones, names, phase_folders, planning_dir
from .milestones import Milestone
from .roadmap import Roadmap
from .roadmap_parser import Phase

# A project that names no milestone is at its first. GSD has the same word for one with no name.
_FIRST_VERSION = "v1.0"
_NO_NAME = "milestone"


def switch(project: str, roadmap: Roadmap, phase: Phase, step: str | None) -> str | None:
    """Returns the branch, or None if this step has none."""
    if step is None:
        return None
    settings = Settings(project)
    strategy = settings["branching_strategy"]
    if strategy == "phase" and step == "discuss":
        candidates = [_phase_branch(settings["phase_branch_template"], phase)]
    elif strategy == "milestone" and not phase.shipped:
        milestone = milestone_of(project, roadmap, phase)
        candidates = _milestone_branches(settings["milestone_branch_template"], milestone)
    else:
        return None

    git = Git.find(project)
    if git is None:
        raise Error(f'branching_strategy is "{strategy}", but this is not a git repository.', "git init")
    return _switch_to_one_of(git, candidates)


def _switch_to_one_of(git: Git, candidates: list[str]) -> str:
    """If none of them exists, the first is made."""
    current = git.branch()
    if current in candidates:
        return current
    for branch in candidates:
        if git.resolve(f"refs/heads/{branch}"):
            git("switch", "--quiet", "--", branch)
            return branch
    git("switch", "--quiet", f"--create={candidates[0]}")
    return candidates[0]


def _phase_branch(template: str, phase: Phase) -> str:
    name = template.replace("{phase}", phase_folders.padded_id(phase))
    name = name.replace("{slug}", names.slug(phase.name))
    return name.rstrip("-")


def _milestone_branches(template: str, milestone: Milestone) -> list[str]:
    """Its branch, and the one that it got if it had no name yet when its work began."""
    version = milestones.version_in(milestone.version) or ".".join(map(names.slug, milestone.version.split(".")))
    with_version = template.replace("{milestone}", version)
    slugs = (names.slug(milestone.name) or _NO_NAME, _NO_NAME)
    return [with_version.replace("{slug}", slug) for slug in slugs]


def milestone_of(project: str, roadmap: Roadmap, phase: Phase) -> Milestone:
    """The one that the roadmap puts the phase in, or else STATE.md's, or else the first that has not shipped."""
    listed = roadmap.milestones
    in_state = _in_state(project)
    fallbacks = in_state + [milestone for milestone in listed if not milestone.shipped]
    version = roadmap.version_of(phase) or next((milestone.version for milestone in fallbacks), _FIRST_VERSION)

    for milestone in listed + in_state:
        if milestone.version == version and milestone.name:
            return milestone
    return Milestone(version)


def _in_state(project: str) -> list[Milestone]:
    state = planning_dir.read_if_present(project, planning_dir.STATE)
    milestone = milestones.in_state(state) if state else None
    return [milestone] if milestone else []
