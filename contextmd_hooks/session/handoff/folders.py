"""Where handoffs are kept, with their journals and notes.

Each checkout has a folder of its own, where its sessions may read without asking. `git worktree remove` deletes
ignored files without a word, so what is saved in a linked worktree has a copy in the repository's git folder.
"""

from __future__ import annotations

import os

from ...core import files, paths
from ...core.errors import Error
from ..state.store import Session
from . import handoff_file
from .handoff_file import Handoff

NOTES = "notes"


def notes_path(folder: str, name: str) -> str:
    return os.path.join(folder, NOTES, f"{name}.md")


def for_session(session: Session) -> str:
    """The project's folder of handoffs, or the session's own if that cannot be written."""
    try:
        folder = paths.agent_context(session.project, "handoffs")
        if os.access(folder, os.W_OK):
            return folder
    except OSError:
        pass
    return paths.private_dir(session.folder)


def of_repository(project: str) -> list[str]:
    """The project's own folder, those of the repository's other checkouts, and last the copies."""
    common = paths.common_git_dir(project)
    checkouts = [project]
    if os.path.basename(common) == ".git":
        checkouts.append(os.path.dirname(common))
    worktrees = os.path.join(common, "worktrees")
    for name in paths.entries(worktrees):
        git_file = (files.read_text(os.path.join(worktrees, name, "gitdir")) or "").strip()
        if git_file:
            checkouts.append(os.path.dirname(os.path.normpath(os.path.join(worktrees, name, git_file))))
    return [*map(paths.handoffs_dir, dict.fromkeys(checkouts)), _copies(project)]


def _copies(project: str) -> str:
    return os.path.join(paths.common_git_dir(project), "contextmd", "handoffs")


def files_in(folders: list[str], suffix: str) -> list[str]:
    """Each name once, from the first folder that has it. The most recently saved come first."""
    found: dict[str, str] = {}
    for folder in folders:
        for name in paths.entries(folder):
            if name.endswith(suffix):
                found.setdefault(name, os.path.join(folder, name))
    return sorted(found.values(), key=lambda path: (files.modified(path), path), reverse=True)


def own_handoffs(project: str) -> list[str]:
    return files_in([paths.handoffs_dir(project)], ".md")


def all_handoffs(project: str) -> list[str]:
    return files_in(of_repository(project), ".md")


def find(project: str, name: str = "") -> Handoff:
    """The handoff whose id holds `name`, or the newest, which is this checkout's if it has any."""
    name = handoff_file.id_of(name)
    candidates = all_handoffs(project) if name else own_handoffs(project) or all_handoffs(project)
    found = [path for path in candidates if name in os.path.basename(path)]
    found = [path for path in found if handoff_file.id_of(path) == name] or found
    if not found:
        what = f"No handoff matches {name!r}" if name else "There is no handoff"
        raise Error(f"{what} in {project}.", "context-md handoff list")
    if name and len(found) > 1:
        raise Error(f"{len(found)} handoffs match {name!r}.", "context-md handoff list")
    return handoff_file.read(found[0])


def write(path: str, content: bytes) -> None:
    files.write_atomic(path, content, mode=0o600)
    keep_copy(path)


def set_meta(path: str, **values: str) -> None:
    if os.path.exists(path):
        write(path, handoff_file.with_meta(path, **values))


def checkout_of(path: str) -> str:
    """The checkout whose folder of handoffs holds a file. Empty if the file is elsewhere."""
    return path.rpartition(paths.handoffs_dir(os.sep) + os.sep)[0]


def keep_copy(path: str) -> None:
    """If the file is in a linked worktree's folder of handoffs."""
    checkout = checkout_of(path)
    if not checkout or not paths.is_linked_worktree(checkout) or not os.path.isfile(path) or os.path.islink(path):
        return
    copy = os.path.join(_copies(checkout), os.path.relpath(path, paths.handoffs_dir(checkout)))
    try:
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        _link_or_copy(path, copy)
    except OSError:
        pass  # the file itself is saved, which matters more


def _link_or_copy(path: str, copy: str) -> None:
    """A hard link takes no room, and follows a journal as it grows."""
    if os.path.exists(copy) and os.path.samefile(path, copy):
        return
    files.remove(copy)
    try:
        os.link(path, copy)
    except OSError:
        import shutil  # slow to load, and needed only across file systems

        shutil.copy2(path, copy)
