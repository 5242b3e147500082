"""Copies of the three main planning files. None is ever deleted unless the user asks."""

from __future__ import annotations

import itertools
import os
import re
import shutil

from ..core import clock, files, paths
from ..core.errors import Error
from .document import locked

FILES = ("STATE.md", "ROADMAP.md", "REQUIREMENTS.md")
MANY = 5
_NAME = re.compile(r"(\d{4}-\d\d-\d\dT[\d-]{8}Z?)(?:-(\d+))?")


def folder(project: str, *parts: str) -> str:
    return os.path.join(project, paths.PLANNING, "backups", *parts)


def names(project: str) -> list[str]:
    """Oldest first. Anything else in the folder is not ours."""
    found = [match for name in paths.entries(folder(project)) if (match := _NAME.fullmatch(name))]
    return [match.group() for match in sorted(found, key=lambda match: (match[1], int(match[2] or 0)))]


def take(project: str) -> str:
    with locked(project) as planning:
        stamp = clock.file_stamp()
        candidates = (stamp if number == 1 else f"{stamp}-{number}" for number in itertools.count(1))
        name = next(name for name in candidates if not os.path.lexists(folder(project, name)))
        # Filled under another name, so that a backup that exists is whole.
        partial = folder(project, f".{name}.{os.getpid()}")
        os.makedirs(partial)
        for file in FILES:
            if (data := files.read_bytes(os.path.join(planning, file))) is not None:
                files.write_atomic(os.path.join(partial, file), data)
        os.rename(partial, folder(project, name))
    return name


def restore(project: str, given: str) -> tuple[str, str]:
    """Put a backup's files back. Returns its name, and that of a new backup of what they replaced."""
    with locked(project) as planning:
        found = [name for name in names(project) if name == given] or [name for name in names(project) if given in name]
        if not found or (given and len(found) > 1):
            raise Error(f"{len(found)} backups match {given!r}.", "context-md plan backups list")
        before = take(project)
        for file in FILES:
            if (data := files.read_bytes(folder(project, found[-1], file))) is not None:
                files.write_atomic(os.path.join(planning, file), data)
    return found[-1], before


def prune(project: str, keep: int) -> list[str]:
    with locked(project):
        old = names(project)[: -keep or None]
        for name in old:
            shutil.rmtree(folder(project, name))
    return old
