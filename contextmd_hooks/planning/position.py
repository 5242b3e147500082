"""Where STATE.md says that the work stands: its phase and its progress."""

from __future__ import annotations

import re

from . import fields, names, phase_folders
from .document import Document
from .phase_folders import Progress
from .roadmap import Roadmap
from .roadmap_parser import Phase

# The names that the field for the current phase goes by.
PHASE_FIELDS = ("Phase", "Current Phase")


def phase_text(state: Document) -> str | None:
    """The current phase as it is written, such as "2 of 5 (Login)". None unless such a field stands exactly once."""
    return fields.find(state, *PHASE_FIELDS)


def current_phase(state: Document, roadmap: Roadmap) -> Phase | None:
    text = phase_text(state) or ""
    without_remarks = re.split(r"\s+(?:of\b|[(—–-])", text)[0]
    return roadmap.lookup(text) or roadmap.lookup(without_remarks)


def move_on(state: Document, completed: Phase, next_phase: Phase | None, today: str) -> None:
    """Set those fields that the file has. No field is added."""
    values = {
        "Status": "Ready to plan" if next_phase else "All phases complete",
        "Last activity": f"{today} — Completed phase {completed.id}",
    }
    if next_phase:
        values["Plan"] = "Not started"
        values["Current Plan"] = "Not started"
        values["Current Phase Name"] = next_phase.name
        for name in PHASE_FIELDS:
            old_text = fields.find(state, name) or ""
            values[name] = _written_like(old_text, next_phase)

    for name, value in values.items():
        if fields.find(state, name) is not None:
            fields.put(state, name, value)


def _written_like(old_text: str, phase: Phase) -> str:
    """The phase in the style of the old one: `03`, `03-login` or `3 of 5 (Login)`."""
    number = phase_folders.padded_id(phase) if old_text.startswith("0") else phase.id
    if re.fullmatch(r"[\d.]+", old_text):
        return number
    if re.match(r"[\d.]+-[a-z]", old_text):
        return f"{number}-{names.slug(phase.name)}"

    text = number
    total = re.match(r"\S+( of \d+)", old_text)
    if total:
        text += total[1]
    if phase.name:
        text += f" ({phase.name})"
    return text


def write_progress(state: Document, progress: Progress) -> None:
    """Set the counts in the front matter and the Progress field. It is an error if the file has neither."""
    counts = {
        "progress.percent": progress.percent,
        "progress.total_plans": progress.plans,
        "progress.completed_plans": progress.summaries,
    }
    present = [name for name in counts if fields.exists(state, name)]
    for name in present:
        fields.put(state, name, str(counts[name]))
    if not present or fields.exists(state, "Progress"):
        fields.put(state, "Progress", progress.bar)
