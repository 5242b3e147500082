"""Copies of the three main planning files. None is ever deleted unless the user asks."""

from __future__ import annotations

import os
import re
import shutil
from typing import NamedTuple

from ..core import clock, files, paths
from ..core.errors import Error
from . import links, planning_dir

# From this many backups on, `plan health` suggests removing some.
MANY = 5
_NAME = re.compile(r"(?P<stamp>\d{4}-\d\d-\d\dT[\d-]{8}Z?)(?:-(?P<number>\d+))?")


class Restored(NamedTuple):
    name: str
    # A new backup, of the files as they were just before.
    backup_of_replaced: str


def _folder(project: str, *parts: str) -> str:
    return planning_dir.path(project, "backups", *parts)


def names(project: str) -> list[str]:
    """Oldest first. Anything else in the folder is not ours."""
    order = {}
    for name in paths.entries(_folder(project)):
        match = _NAME.fullmatch(name)
        if match:
            order[name] = (match["stamp"], int(match["number"] or 0))
    return sorted(order, key=lambda name: order[name])


def file_names(project: str, name: str) -> list[str]:
    return paths.entries(_folder(project, name))


def take(project: str) -> str:
    """Returns the new backup's name."""
    with planning_dir.locked(project):
        planning_dir.make_folder(project, "backups")
        name = _unused_name(project)
        # It is filled under another name, so that a backup that exists is whole.
        partial = _folder(project, f".{name}.{os.getpid()}")
        os.makedirs(partial)
        _copy_files(planning_dir.path(project), partial)
        os.rename(partial, _folder(project, name))
    return name


def _unused_name(project: str) -> str:
    stamp = clock.file_stamp()
    name = stamp
    number = 1
    while os.path.lexists(_folder(project, name)):
        number += 1
        name = f"{stamp}-{number}"
    return name


def _copy_files(source: str, target: str) -> None:
    for file_name in planning_dir.MAIN_FILES:
        path = os.path.join(source, file_name)
        data = None if links.is_broken(path) else files.read_bytes(path)
        if data is not None:
            files.write_atomic(os.path.join(target, file_name), data)


def restore(project: str, given: str) -> Restored:
    """Put a backup's files back."""
    with planning_dir.locked(project):
        name = _find(project, given)
        backup_of_replaced = take(project)
        _copy_files(_folder(project, name), planning_dir.path(project))
    return Restored(name, backup_of_replaced)


def _find(project: str, given: str) -> str:
    """The backup with this name or this part of a name. With no name, the newest."""
    existing = names(project)
    if given in existing:
        return given
    if existing and not given:
        return existing[-1]

    matching = [name for name in existing if given in name]
    if len(matching) != 1:
        raise Error(f"{len(matching)} backups match {given!r}.", "context-md plan backups list")
    return matching[0]


def prune(project: str, keep: int) -> list[str]:
    """Delete all but the newest `keep`. Returns the names of those deleted."""
    with planning_dir.locked(project):
        existing = names(project)
        old = existing[:-keep] if keep else existing
        for name in old:
            shutil.rmtree(_folder(project, name))
    return old
