"""Creating the planning files that are missing. None that exists is touched."""

from __future__ import annotations

import os

from ..core import clock, files
from . import links, phase_folders, planning_dir
from .phase_folders import Folder
from .planning_dir import CONFIG, PROJECT, REQUIREMENTS, ROADMAP, STATE
from .roadmap import Roadmap

# The roadmap comes before STATE.md, which is filled in from it.
FILES = (ROADMAP, REQUIREMENTS, STATE, CONFIG)
# GSD needs PROJECT.md. Nothing here reads it, so a folder without one is healthy.
FILES_FOR_GSD = (PROJECT,)
_FOLDERS = (("phases",), ("todos", "pending"))
_TEMPLATES = os.path.join(os.path.dirname(__file__), "templates")


def is_missing(project: str, name: str) -> bool:
    """A blank file counts as missing. A link to an empty file, or to none, does not."""
    path = planning_dir.path(project, name)
    if not os.path.lexists(path):
        return True
    if not os.path.isfile(path):
        return False
    content = files.read_text(path)
    if content:
        return content.isspace()
    return not os.path.islink(path)


def implied_fields(project: str) -> dict[str, str]:
    """STATE.md's main fields, as the roadmap and the phase folders imply them."""
    roadmap = Roadmap.read_if_present(project)
    live = roadmap.live() if roadmap else []
    if not live:
        return {"Phase": "None yet", "Status": "No phases in the roadmap"}

    unfinished = [phase for phase in live if not phase.done]
    phase = unfinished[0] if unfinished else live[-1]
    if phase.done:
        status = "All phases complete"
    elif phase_folders.folder_of(project, phase).plans():
        status = "Ready to execute"
    else:
        status = "Ready to plan"

    phase_text = f"{phase.id} ({phase.name})" if phase.name else phase.id
    return {"Phase": phase_text, "Status": status}


def create(project: str, wanted: tuple[str, ...] = FILES + FILES_FOR_GSD) -> list[str]:
    """Returns the names of the files that were made."""
    planning_dir.make_folder(project)
    for parts in _FOLDERS:
        # A broken link is left for `plan health` to report.
        if not any(links.is_broken(planning_dir.path(project, *within)) for within in (parts[:1], parts)):
            planning_dir.make_folder(project, *parts)
    with planning_dir.locked(project):
        missing = [name for name in wanted if is_missing(project, name)]
        for name in missing:
            files.write_atomic(planning_dir.path(project, name), _new_content(project, name).encode())
    return missing


def _new_content(project: str, name: str) -> str:
    template = files.read_text(os.path.join(_TEMPLATES, name)) or ""
    if name == STATE:
        today = clock.today()
        return template.format(**implied_fields(project), bar=phase_folders.progress(project).bar, today=today)
    if name == ROADMAP:
        folders = phase_folders.read_all(project)
        if folders:
            return _roadmap_listing(folders)
    return template


def _roadmap_listing(folders: list[Folder]) -> str:
    checklist = ""
    # GSD finds a phase by its heading.
    headings = ""
    for folder in folders:
        title = f"Phase {folder.phase_id}: {folder.name.partition('-')[2]}"
        checklist += f"- [ ] {title}\n"
        headings += f"\n### {title}\n"
    return f"# Roadmap\n\n## Phases\n\n{checklist}\n## Phase Details\n{headings}"
