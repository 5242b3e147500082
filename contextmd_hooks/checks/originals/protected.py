"""Finding the protected files, in a work tree or in a commit, each with a digest."""

from __future__ import annotations

import hashlib
import os

from ...core.git import Git
from .. import project_files
from ..project_files import Project
from ..running import Check
from . import named_files
from .changes import EXECUTABLE, LINK, Digests
from .patterns import Patterns

# A larger file is compared by its size and time.
_MAX_HASHED_BYTES = 16 * 1024 * 1024
_MAX_FILES_IN_AN_IGNORED_FOLDER = 2_000
# Git's modes for files, each with what a digest then ends with.
_MARKS = {"100644": "", "100755": EXECUTABLE, "120000": LINK}


def named_by(checks: list[Check], root: str) -> list[str]:
    """A link is named, and so is the file that it leads to."""
    root = os.path.realpath(root)
    named: set[str] = set()
    for check in checks:
        for path in named_files.in_command(check.command, os.path.realpath(check.cwd)):
            named.update(os.path.relpath(form, root) for form in (path, os.path.realpath(path)))
    return sorted(name.replace(os.sep, "/") for name in named if not name.startswith(os.pardir))


def in_work_tree(project: Project, patterns: Patterns) -> Digests:
    own = [path for path in project_files.own(project) if patterns.kind(path)]
    # An ignored conftest.py has its effect all the same. Other ignored files in a test folder are what the tests write.
    ignored = {path for path in _ignored_files(project, patterns) if patterns.kind(path, by_folder=False)}

    tracked = set(project.git("ls-files", "-z").split("\0")) if project.git else set()

    digests = {}
    for path in [*own, *ignored]:
        full_path = project.path(path)
        if not os.path.isfile(full_path) or not os.access(full_path, os.R_OK):
            continue
        if path in tracked or not _is_output(full_path, is_ignored=path in ignored):
            digests[path] = _digest(full_path)
    return digests


def in_commit(git: Git, commit: str, patterns: Patterns) -> Digests:
    digests = {}
    for entry in git("ls-tree", "-r", "-z", commit).split("\0"):
        about, _, path = entry.partition("\t")
        if about.startswith(tuple(_MARKS)) and project_files.is_work(path) and patterns.kind(path):
            mode, _, blob_id = about.split()
            digests[path] = blob_id + _MARKS[mode]
    return digests


def _ignored_files(project: Project, patterns: Patterns) -> list[str]:
    """Of the folders that are ignored whole, only the test folders are looked into."""
    found = []
    for name in filter(project_files.is_work, project_files.ignored(project)):
        if not name.endswith("/"):
            found.append(name)
        elif patterns.kind(name):
            found += [name + inner for inner in project_files.walk(project.path(name), _MAX_FILES_IN_AN_IGNORED_FOLDER)]
    return found


def _is_output(path: str, is_ignored: bool) -> bool:
    """What the project builds or logs, such as `run_tests` or `test.db`. An old one would be of the old code."""
    if path.endswith((".o", ".obj", ".class", ".exe")) or (is_ignored and path.endswith(".log")):
        return True
    if not is_ignored and not os.access(path, os.X_OK):
        return False
    with open(path, "rb") as file:
        return b"\0" in file.read(8000)


def _digest(path: str) -> str:
    info = os.stat(path)
    mark = EXECUTABLE if info.st_mode & 0o100 else ""
    if info.st_size > _MAX_HASHED_BYTES:
        return f"{info.st_size} {info.st_mtime_ns}{mark}"
    with open(path, "rb") as file:
        return hashlib.sha256(file.read()).hexdigest()[:16] + mark
