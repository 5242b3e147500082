"""The section that says where all that a handoff leaves out can be found, and when to look."""

from __future__ import annotations

import os

from ...core import text
from . import journal
from .handoff_file import Handoff
from .shared_notes import SharedNotes


def describe(handoff: Handoff, notes: SharedNotes) -> str:
    previous = handoff.meta.get("previous", "")
    places = {
        "notes": notes.readable_path,
        "journal": journal.path_for(handoff.path),
        "earlier-journal": journal.earlier_path_for(handoff.path),
        "previous": os.path.join(os.path.dirname(handoff.path), f"{os.path.basename(previous)}.md"),
        "transcript": handoff.meta.get("transcript", ""),
    }
    lines = [text.prompt(f"pointers/{name}", path=path) for name, path in places.items() if os.path.exists(path)]
    if previous and not os.path.exists(places["previous"]):
        lines.append(text.prompt("pointers/previous-elsewhere", id=text.line(previous)))
    if notes.problem:
        lines.append(f"- The notes file could not be used: {text.line(notes.problem, 300)}")
    return "\n".join([*lines, text.prompt("pointers/search")])
