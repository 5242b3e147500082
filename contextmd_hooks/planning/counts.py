"""The counts in STATE.md's front matter, and the Progress field that shows them."""

from __future__ import annotations

import re
from typing import NamedTuple

from . import fields, milestones, phase_folders
from .document import Document
from .phase_folders import Progress
from .roadmap import Roadmap

_PLAN_COUNTS = ("total_plans", "completed_plans", "percent")
_PHASE_COUNTS = ("total_phases", "completed_phases")
_BAR = re.compile(r"(?P<cells>[█░]{5,}|(?<=\[)[#.=-]{5,}(?=\]))\]?\s*~?(?P<percent>\d{1,3})%")
_FRACTION = re.compile(r"\d+(?P<between>/| of )\d+(?= (?P<unit>plans|phases)\b)")


class Counts(NamedTuple):
    plans: Progress
    # Both are 0 for a file that does not count phases.
    total_phases: int = 0
    completed_phases: int = 0

    @property
    def percent(self) -> int:
        """The lower of the two shares, as GSD has it. Phases are planned one at a time, so plans alone would say 100."""
        if not self.total_phases:
            return self.plans.percent
        share = self.completed_phases / self.total_phases
        if self.plans.plans:
            share = min(share, self.plans.summaries / self.plans.plans)
        return int(100 * share + 0.5)  # GSD rounds a half up, and `round` does not always


def are_kept(state: Document) -> bool:
    return _has_any(state, _PLAN_COUNTS + _PHASE_COUNTS)


def _has_any(state: Document, keys: tuple[str, ...]) -> bool:
    return any(fields.exists(state, f"progress.{key}") for key in keys)


def measure(project: str, state: Document, roadmap: Roadmap | None) -> Counts:
    """A file that counts phases does so for its milestone, as GSD does. Any other counts all the plans."""
    if roadmap is None or not are_kept(state):
        return Counts(phase_folders.progress(project))
    if not _has_any(state, _PHASE_COUNTS):
        without_folders = [roadmap.plan_counts(phase) for phase in roadmap.live() if roadmap.folder(phase) is None]
        return Counts(_added_up([phase_folders.progress(project), *without_folders], state))

    milestone = milestones.in_state(state)
    phases = roadmap.phases_of(milestone.version if milestone else "")
    plans = _added_up([roadmap.plan_counts(phase) for phase in phases], state)
    return Counts(plans, total_phases=len(phases), completed_phases=sum(phase.done for phase in phases))


def _added_up(parts: list[Progress | None], state: Document) -> Progress:
    """While nothing tells of some phase's plans, STATE.md may know more than we do, so its counts are not lowered."""
    total = sum(part.plans for part in parts if part)
    finished = sum(part.summaries for part in parts if part)
    if None in parts:
        total = max(total, _stored(state, "total_plans"))
        finished = max(finished, _stored(state, "completed_plans"))
    return Progress(total, finished)


def _stored(state: Document, key: str) -> int:
    written = fields.find(state, f"progress.{key}") or ""
    return int(written) if re.fullmatch(r"\d{1,6}", written) else 0


def write(state: Document, counts: Counts) -> None:
    """Set the counts that the file has. Its bar is redrawn in its own style, and words in place of a bar are kept."""
    values = {
        "progress.percent": counts.percent,
        "progress.total_plans": counts.plans.plans,
        "progress.completed_plans": counts.plans.summaries,
    }
    if counts.total_phases:
        values["progress.total_phases"] = counts.total_phases
        values["progress.completed_phases"] = counts.completed_phases
    for name, value in values.items():
        if fields.exists(state, name):
            fields.put(state, name, str(value))

    shown = fields.find(state, "Progress") or ""
    if _BAR.search(shown):
        fields.put(state, "Progress", _redrawn(shown, counts))


def write_with_bar(state: Document, counts: Counts) -> None:
    """As `write`, but the Progress field becomes a bar. It is an error if the file has neither it nor counts."""
    has_bar = _BAR.search(fields.find(state, "Progress") or "")
    if not has_bar and (fields.exists(state, "Progress") or not are_kept(state)):
        fields.put(state, "Progress", phase_folders.bar(counts.percent))
    write(state, counts)


def _redrawn(shown: str, counts: Counts) -> str:
    def redraw_bar(bar: re.Match[str]) -> str:
        cells = bar["cells"]
        full, empty = _cell_marks(cells)
        filled = len(cells) * counts.percent // 100
        between = shown[bar.end("cells") : bar.start("percent")]
        return f"{full * filled}{empty * (len(cells) - filled)}{between}{counts.percent}%"

    def recount(fraction: re.Match[str]) -> str:
        if fraction["unit"] == "plans":
            return f"{counts.plans.summaries}{fraction['between']}{counts.plans.plans}"
        if counts.total_phases:
            return f"{counts.completed_phases}{fraction['between']}{counts.total_phases}"
        return fraction.group()

    return _FRACTION.sub(recount, _BAR.sub(redraw_bar, shown, count=1))


def _cell_marks(cells: str) -> tuple[str, str]:
    """The marks for a full and an empty cell."""
    if cells[0] in "█░":
        return "█", "░"
    full = "=" if "=" in cells else "#"
    empty = "-" if "-" in cells else "."
    return full, empty
