"""The folders in `phases/`: their plans, summaries and context files."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass

from ..core import paths
from .roadmap import Phase, normal_id, slug


@dataclass
class Folder:
    path: str

    @property
    def id(self) -> str:
        return normal_id(os.path.basename(self.path))

    def named(self, kind: str) -> dict[str, str]:
        """The files of one kind, such as PLAN, by the id that each name begins with."""
        pattern = re.compile(rf"(?:(.*)[-_.])?{kind}\.md|{kind}[-_]([\d.-]+)\.md", re.IGNORECASE)
        matches = (pattern.fullmatch(name) for name in paths.entries(self.path))
        return {match[1] or match[2] or "": os.path.join(self.path, match.group()) for match in matches if match}

    def unfinished(self) -> list[str]:
        plans, summaries = self.named("PLAN"), self.named("SUMMARY")
        whole_phase = len(plans) == 1 and summaries  # 01-SUMMARY.md beside 01-01-PLAN.md
        return [] if whole_phase else [plan for plan in plans if plan not in summaries]


def folders(project: str) -> list[Folder]:
    base = os.path.join(project, paths.PLANNING, "phases")
    return [Folder(path) for name in paths.entries(base) if os.path.isdir(path := os.path.join(base, name))]


def padded(phase: Phase) -> str:
    return re.sub(r"^\d(?!\d)", r"0\g<0>", phase.id)


def folder_of(project: str, phase: Phase) -> Folder:
    """The phase's folder, which may not exist yet."""
    name = f"{padded(phase)}-{slug(phase.name)}".strip("-") if phase.id[0].isdigit() else phase.id
    existing = [folder for folder in folders(project) if folder.id in (phase.id, slug(phase.name))]
    # A shipped phase of the same number may have left its folder behind.
    existing.sort(key=lambda folder: slug(phase.name) not in slug(os.path.basename(folder.path)))
    return existing[0] if existing else Folder(os.path.join(project, paths.PLANNING, "phases", name))


@dataclass
class Progress:
    plans: int
    summaries: int

    @property
    def percent(self) -> int:
        return min(100, round(100 * self.summaries / self.plans)) if self.plans else 0

    @property
    def bar(self) -> str:
        filled = self.percent // 10
        return f"[{'█' * filled}{'░' * (10 - filled)}] {self.percent}%"


def progress(project: str) -> Progress:
    found = folders(project)
    return Progress(*(sum(len(folder.named(kind)) for folder in found) for kind in ("PLAN", "SUMMARY")))
