"""Where STATE.md says that the work stands: its phase and its status."""

from __future__ import annotations

import re

from ..core import clock
from . import fields, names, phase_folders, twins, yaml_values
from .document import Document
from .roadmap import Roadmap
from .roadmap_parser import Phase

# The names that the field for the current phase goes by.
PHASE_FIELDS = ("Phase", "Current Phase")
_AT_THE_END = re.compile(r"(?i)\ball phases complete|\bmilestone complete|\bshipped\b|^completed?$")
_NOT_BEGUN = re.compile(r"(?i)\W*(?:$|0\b|(?:not (?:yet )?(?:started|begun)|none|tbd|n/a)\b)")


def phase_text(state: Document) -> str | None:
    """The current phase as it is written, such as "2 of 5 (Login)". None unless such a field stands exactly once."""
    return fields.find(state, *PHASE_FIELDS)


def current_phase(state: Document, roadmap: Roadmap) -> Phase | None:
    text = phase_text(state) or ""
    without_remarks = re.split(r"\s+(?:of\b|[(—–-])", text)[0]
    return roadmap.lookup(text) or roadmap.lookup(without_remarks)


def has_not_begun(state: Document) -> bool:
    """Whether its phase is such as "Not started"."""
    text = phase_text(state)
    return text is not None and bool(_NOT_BEGUN.match(text))


def is_at_the_end(state: Document) -> bool:
    """Whether its status says that no phase is left."""
    return bool(_AT_THE_END.search(fields.find(state, "Status") or ""))


def move_on(state: Document, completed: Phase, next_phase: Phase | None) -> None:
    """Set those fields that the file has. No field is added."""
    values = {
        "Status": "Ready to plan" if next_phase else "All phases complete",
        "Last activity": f"{clock.today()} — Completed phase {completed.id}",
    }
    if next_phase:
        values["Plan"] = "Not started"
        values["Current Plan"] = "Not started"
        point_at(state, next_phase)

    for name, value in values.items():
        if fields.find(state, name) is not None:
            twins.put_in_each_form(state, name, value)
    _note_the_time(state)


def point_at(state: Document, phase: Phase) -> None:
    for name in PHASE_FIELDS:
        _put_phase(state, name, phase)
    if fields.find(state, "Current Phase Name") is not None:
        fields.put(state, "Current Phase Name", phase.name)


def _put_phase(state: Document, name: str, phase: Phase) -> None:
    """The text may say "2 of 5 (Login)" where the front matter says 2. Each keeps its style."""
    old_text = fields.find(state, name)
    if old_text is not None:
        twin_value = _written_like(yaml_values.get(state, name), phase)
        fields.put(state, name, _written_like(old_text, phase), twin_value)


def _note_the_time(state: Document) -> None:
    for scalar in yaml_values.find(state, "last_updated"):
        now = clock.stamp() if "T" in scalar.value else clock.today()
        yaml_values.write(state, scalar, now)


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
