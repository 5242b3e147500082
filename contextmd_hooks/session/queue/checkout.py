"""Whether git, and not this user, put an item in the queue. Such an item is a stranger's prompt."""

from __future__ import annotations

import os

from ...core import files
from ...core.errors import Error
from ...core.git import Git
from . import marks, queue_format

_GIT_SECONDS = 10
_LINK_AND_SUBMODULE_MODES = ("120000", "160000")


def brought(queue_path: str, item: str) -> bool:
    if marks.has(marks.ADDED_BY_USER, queue_path, item):
        return False
    folder, file_name = os.path.split(queue_path)
    parent, folder_name = os.path.split(folder)
    if Git.find(parent, timeout=_GIT_SECONDS) is None:
        # A repository that git refuses to read cannot vouch for anything.
        return os.path.exists(os.path.join(parent, ".git"))

    git = Git(parent, timeout=_GIT_SECONDS)
    if _is_behind_a_link(git, folder_name, file_name):
        return True
    relative = f"./{folder_name}/{file_name}"
    committed = f"HEAD:{relative}"
    staged = f":{relative}"
    return _holds(git, committed, item) or _holds(git, staged, item)


def was_committed(queue_path: str, commit: str, item: str) -> bool:
    folder, file_name = os.path.split(queue_path)
    return _holds(Git(folder, timeout=_GIT_SECONDS), f"{commit}:./{file_name}", item)


def _is_behind_a_link(git: Git, folder_name: str, file_name: str) -> bool:
    """Whether a tracked link or submodule leads to the queue file."""
    for entry in git.ask("ls-files", "--stage", "-z", "--", folder_name).split("\0"):
        if entry.startswith(_LINK_AND_SUBMODULE_MODES) and entry.endswith((f"\t{folder_name}", f"/{file_name}")):
            return True
    return False


def _holds(git: Git, version: str, item: str) -> bool:
    shown = git.run("show", version)
    if shown.returncode:
        return False
    try:
        content = files.decode(shown.stdout, version)
        files.require_decoded(version)
        tracked = queue_format.parse(content, version)
    except Error:
        return True  # what cannot be read may hold anything
    return any(other.text == item for other in tracked)
