"""Creating the planning files that are missing. None that exists is touched."""

from __future__ import annotations

import os

from ..core import clock, files, paths
from . import phase_folders
from .document import locked, reading
from .roadmap import Roadmap

FILES = ("ROADMAP.md", "REQUIREMENTS.md", "STATE.md", "config.json")
_FOLDERS = ("phases", "todos/pending", "todos/in-progress")


def is_missing(project: str, name: str) -> bool:
    path = os.path.join(project, paths.PLANNING, name)
    return not os.path.lexists(path) or not (files.read_text(path) or "x" * os.path.islink(path)).strip()


def position(project: str) -> dict[str, str]:
    """STATE.md's main fields, as the roadmap and the phase folders imply them."""
    live = Roadmap(reading(project, "ROADMAP.md")).live()
    phase = next((phase for phase in live if not phase.done), live[-1] if live else None)
    if phase is None:
        return {"Phase": "None yet", "Status": "No phases in the roadmap"}
    status = "Ready to execute" if phase_folders.folder_of(project, phase).named("PLAN") else "Ready to plan"
    return {
        "Phase": f"{phase.id} ({phase.name})" if phase.name else phase.id,
        "Status": "All phases complete" if phase.done else status,
    }


def create(project: str) -> list[str]:
    """Returns the names of the files that were made."""
    for name in _FOLDERS:
        os.makedirs(os.path.join(project, paths.PLANNING, name), exist_ok=True)
    with locked(project) as planning:
        made = [name for name in FILES if is_missing(project, name)]
        for name in made:
            content = files.read_text(os.path.join(os.path.dirname(__file__), "templates", name)) or ""
            if name == "STATE.md":
                content = content.format(
                    **position(project), bar=phase_folders.progress(project).bar, today=clock.stamp()[:10]
                )
            elif name == "ROADMAP.md" and (found := phase_folders.folders(project)):
                listed = (f"- [ ] Phase {f.id}: {os.path.basename(f.path).partition('-')[2]}\n" for f in found)
                content = "# Roadmap\n\n## Phases\n\n" + "".join(listed)
            files.write_atomic(os.path.join(planning, name), content.encode())
    return made
