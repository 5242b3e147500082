"""A fingerprint of a project's files, which tells whether any work was done between two moments."""

from __future__ import annotations

import hashlib
import os

from ..core import paths
from ..core.errors import Error
from . import project_files
from .project_files import Project

_MAX_FILES = 5_000
_MAX_HASHED_BYTES = 256 * 1024
_QUEUE = f"{paths.PLANNING}/queue.json"


def of(folder: str) -> str:
    """In a repository, it is made from HEAD and what is uncommitted. Caches and logs do not count."""
    try:
        return _key(project_files.around(folder))
    except (Error, OSError):
        # It equals no other key, because a loop must not end for files that could not be compared.
        return os.urandom(8).hex()


def _key(project: Project) -> str:
    digest = hashlib.sha256()
    if project.git:
        digest.update(project.git.resolve("HEAD^{tree}").encode())
        names = [change.path for change in project.git.changes()]
    else:
        names = project_files.own(project)
    names = sorted(filter(_counts, names))
    if len(names) > _MAX_FILES:
        raise Error("too many files have changed")

    for name in names:
        digest.update(os.fsencode(name))
        digest.update(_file_state(project.path(name)))
    for _, inner in sorted(project_files.inner_repositories(project, names).items()):
        digest.update(_key(inner).encode())
    return digest.hexdigest()[:16]


def _counts(name: str) -> bool:
    return project_files.is_work(name) and not name.endswith((".log", _QUEUE))


def _file_state(path: str) -> bytes:
    """A small file's content, or else its size and time. Empty for a folder, or if it cannot be read."""
    if os.path.isdir(path) and not os.path.islink(path):
        return b""
    try:
        info = os.lstat(path)
        is_regular = os.path.isfile(path) and not os.path.islink(path)
        if is_regular and info.st_size <= _MAX_HASHED_BYTES:
            with open(path, "rb") as file:
                return f"{info.st_mode} ".encode() + file.read()
    except OSError:
        return b""
    return f"{info.st_size} {info.st_mtime_ns}".encode()
