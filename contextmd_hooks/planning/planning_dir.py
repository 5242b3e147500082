"""Reading, locking and editing the files in a project's `.planning/` folder."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ..core import files, paths
from ..core.errors import Error
from ..core.locks import Lock
from . import links
from .document import Document

STATE = "STATE.md"
ROADMAP = "ROADMAP.md"
REQUIREMENTS = "REQUIREMENTS.md"
PROJECT = "PROJECT.md"
CONFIG = "config.json"
MAIN_FILES = (STATE, ROADMAP, REQUIREMENTS)


def path(project: str, *parts: str) -> str:
    return os.path.join(project, paths.PLANNING, *parts)


def read(project: str, name: str) -> Document:
    file_path = path(project, name)
    _refuse_broken_link(file_path)
    return Document.read(file_path)


def read_if_present(project: str, name: str) -> Document | None:
    if not os.path.exists(path(project, name)):
        return None
    return read(project, name)


def make_folder(project: str, *parts: str) -> None:
    """Make `.planning/`, or a folder in it."""
    for depth in range(len(parts) + 1):
        _refuse_broken_link(path(project, *parts[:depth]))
    os.makedirs(path(project, *parts), exist_ok=True)


def _refuse_broken_link(link: str) -> None:
    if links.is_broken(link):
        raise Error(f"{link} {links.describe(link)}.", "Restore what it pointed to, or remove the link.")


@contextmanager
def locked(project: str) -> Iterator[None]:
    """Hold the folder's lock, which the hooks take too."""
    folder = path(project)
    _refuse_broken_link(folder)
    if not os.path.isdir(folder):
        raise Error(f"{folder} does not exist.", "context-md plan init")
    with Lock(folder, timeout=30):
        yield


@contextmanager
def editing(project: str, name: str) -> Iterator[Document]:
    """A file under the folder's lock. It is written back only if it changed."""
    with locked(project):
        file_path = path(project, name)
        _refuse_broken_link(file_path)
        is_inside = paths.inside(file_path, path(project)) or paths.inside(file_path, project)
        if not is_inside:
            raise Error(f"{file_path} is a link to a file outside the project, so it is not edited.")

        document = Document.read(file_path)
        before = document.to_bytes()
        yield document

        after = document.to_bytes()
        if after != before:
            files.write_atomic(file_path, after)
