"""The folders in `phases/`: their plans, summaries and context files."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ..core import files, paths
from . import names, planning_dir
from .roadmap_parser import Phase

# What `plan attempt` writes into a summary, between a task and its number of attempts.
SET_ASIDE = ": set aside after "


class Folder(NamedTuple):
    path: str

    @property
    def name(self) -> str:
        return os.path.basename(self.path)

    @property
    def phase_id(self) -> str:
        return names.phase_id(self.name)

    def plans(self) -> dict[str, str]:
        return self._files("PLAN")

    def summaries(self) -> dict[str, str]:
        return self._files("SUMMARY")

    def context_files(self) -> dict[str, str]:
        return self._files("CONTEXT")

    def _files(self, kind: str) -> dict[str, str]:
        """The paths of the files of one kind, by the id in their names: `01-02-PLAN.md`, `PLAN-01.md` or `PLAN.md`."""
        pattern = re.compile(rf"(?:(?P<prefix>.*)[-_.])?{kind}\.md|{kind}[-_](?P<suffix>[\d.-]+)\.md", re.IGNORECASE)
        found = {}
        for name in paths.entries(self.path):
            match = pattern.fullmatch(name)
            path = os.path.join(self.path, name)
            if match and os.path.isfile(path):
                file_id = match["prefix"] or match["suffix"] or ""
                found[file_id] = path
        return found

    def unfinished_plans(self) -> list[str]:
        """The ids of the plans that have no summary."""
        plans = self.plans()
        summaries = self.summaries()
        # A phase's only plan may be summed up under the phase's id: 01-SUMMARY.md beside 01-01-PLAN.md.
        if len(plans) == 1 and summaries:
            return []
        return [plan_id for plan_id in plans if plan_id not in summaries]

    def is_summarised(self) -> bool:
        """Whether it has plans, and each was carried out. Deferring a task writes a summary too, which does not count."""
        if not self.plans() or self.unfinished_plans():
            return False
        return not any(SET_ASIDE in (files.read_text(path) or "") for path in self.summaries().values())


def read_all(project: str) -> list[Folder]:
    parent = planning_dir.path(project, "phases")
    if not os.path.isdir(parent):
        return []
    entries = [os.path.join(parent, name) for name in paths.entries(parent)]
    return [Folder(path) for path in entries if os.path.isdir(path)]


def padded_id(phase: Phase) -> str:
    """`3` as `03`, which is how file names begin."""
    return re.sub(r"^\d(?!\d)", r"0\g<0>", phase.id)


def among(folders: list[Folder], phase: Phase) -> Folder | None:
    slug = names.slug(phase.name)
    existing = [folder for folder in folders if folder.phase_id in (phase.id, slug)]

    # A shipped phase of the same number may have left its folder behind, so one with this phase's name wins.
    for folder in existing:
        if slug in names.slug(folder.name):
            return folder
    return existing[0] if existing else None


def folder_of(project: str, phase: Phase) -> Folder:
    """The phase's folder, which may not exist yet."""
    existing = among(read_all(project), phase)
    if existing:
        return existing

    slug = names.slug(phase.name)
    if phase.id[0].isdigit():
        name = f"{padded_id(phase)}-{slug}".strip("-")
    else:
        name = phase.id
    return Folder(planning_dir.path(project, "phases", name))


class Progress(NamedTuple):
    plans: int
    summaries: int

    @property
    def percent(self) -> int:
        if not self.plans:
            return 0
        return min(100, round(100 * self.summaries / self.plans))

    @property
    def bar(self) -> str:
        return bar(self.percent)


def bar(percent: int) -> str:
    filled = percent // 10
    cells = "█" * filled + "░" * (10 - filled)
    return f"[{cells}] {percent}%"


def progress(project: str) -> Progress:
    folders = read_all(project)
    return Progress(
        plans=sum(len(folder.plans()) for folder in folders),
        summaries=sum(len(folder.summaries()) for folder in folders),
    )
