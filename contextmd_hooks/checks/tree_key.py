"""A fingerprint of a project's files, which tells whether any work was done between two moments."""

from __future__ import annotations

import hashlib
import os

from ..core import paths
from ..core.errors import Error
from ..core.git import Git
from . import project_files
from .project_files import Project

_MAX_FILES = 5_000
_MAX_HASHED_BYTES = 256 * 1024
_QUEUE = f"{paths.PLANNING}/queue.json"


def of(folder: str) -> str:
    """Committing the files as they are leaves it the same. Caches and logs do not count."""
    try:
        return _key(project_files.around(folder))
    except (Error, OSError):
        # It equals no other key, because a loop must not end for files that could not be compared.
        return os.urandom(8).hex()


def _key(project: Project) -> str:
    if project.git:
        states = _committed(project.git)
        names = [change.path for change in project.git.changes()]
    else:
        states = {}
        names = project_files.own(project)
    names = list(filter(_counts, names))
    if len(names) > _MAX_FILES:
        raise Error("too many files have changed")

    for name in names:
        states[name] = _file_state(project.path(name))
    for name, inner in project_files.inner_repositories(project, names).items():
        states[name] = _key(inner)
    entries = sorted(f"{name} {state}" for name, state in states.items() if state and _counts(name))
    return hashlib.sha256(os.fsencode("\0".join(entries))).hexdigest()[:16]


def _committed(git: Git) -> dict[str, str]:
    """Each file of HEAD, with its mode and id."""
    entries = (entry.partition("\t") for entry in git.ask("ls-tree", "-r", "-z", "HEAD").split("\0"))
    return {name: state for state, _, name in entries}


def _counts(name: str) -> bool:
    return project_files.is_work(name) and not name.endswith((".log", _QUEUE))


def _file_state(path: str) -> str:
    """A small file as git would list it, or else its size and time. Empty for a folder, or if it cannot be read."""
    if os.path.isdir(path) and not os.path.islink(path):
        return ""
    try:
        info = os.lstat(path)
        is_regular = os.path.isfile(path) and not os.path.islink(path)
        if is_regular and info.st_size <= _MAX_HASHED_BYTES:
            with open(path, "rb") as file:
                return _as_git_lists_it(file.read(), is_executable=bool(info.st_mode & 0o100))
    except OSError:
        return ""
    return f"{info.st_size} {info.st_mtime_ns}"


def _as_git_lists_it(content: bytes, is_executable: bool) -> str:
    blob = hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False)
    return f"{'100755' if is_executable else '100644'} blob {blob.hexdigest()}"
