"""Keeping the tests as they are before the work, and reading them back after it.

A record is a folder that the model's work does not touch. It has a digest of each protected file, and a copy
of those that the commit does not hold. For an issue no folder is needed, because its base is a commit.
"""

from __future__ import annotations

import hashlib
import os
from typing import NamedTuple

from ...core import files, paths
from ...core.errors import Error
from ...core.git import Git
from ...core.record import Record
from .. import project_files
from ..project_files import Project
from ..running import Check
from . import changes, named_files
from .changes import Changes, Digests
from .patterns import Patterns

_INDEX = "index.json"
_COPIES = "copies"
_MAX_COPIED_BYTES = 200 * 1024 * 1024
# A larger file is compared by its size and time.
_MAX_HASHED_BYTES = 16 * 1024 * 1024


class _Index(Record):
    commit = ""
    protect: list[str] = []
    named: list[str] = []
    digests: dict[str, str] = {}
    # These are not in the commit as they were. Each has a copy, unless there was no room.
    uncommitted: list[str] = []


class Originals(NamedTuple):
    """What the work changed, and where the earlier content is."""

    changes: Changes
    git: Git | None
    commit: str
    copies: str = ""
    uncommitted: frozenset[str] = frozenset()

    def read(self, path: str) -> bytes:
        if path in self.uncommitted or self.git is None:
            content = files.read_bytes(os.path.join(self.copies, paths.key(path)), _MAX_COPIED_BYTES)
            if content is None:
                raise Error(f"{path} was too large to keep")
            return content
        return self.git.raw("cat-file", "--filters", f"{self.commit}:{path}")


def take(record_folder: str, project_folder: str, checks: list[Check], protect: list[str]) -> None:
    project = project_files.around(project_folder)
    named = _named_files(project.root, checks)
    index = _Index(protect=protect, named=named, digests=_digests(project, Patterns(protect, named)))

    committed: set[str] = set()
    if project.git:
        index.commit = project.git.resolve("HEAD")
        committed = _as_committed(project.git)
    index.uncommitted = [path for path in index.digests if path not in committed]

    _keep_copies(project, index.uncommitted, paths.private_dir(os.path.join(record_folder, _COPIES)))
    index.save(os.path.join(record_folder, _INDEX))


def since_record(record_folder: str, project_folder: str) -> Originals:
    index_path = os.path.join(record_folder, _INDEX)
    if not os.path.exists(index_path):
        raise Error("the record of the tests is gone")
    index = _Index.load(index_path)
    project = project_files.around(project_folder)
    patterns = Patterns(index.protect, index.named)
    found = changes.between(index.digests, _digests(project, patterns), patterns)
    copies = os.path.join(record_folder, _COPIES)
    return Originals(found, project.git, index.commit, copies, frozenset(index.uncommitted))


def since_commit(checkout: str, base: str, checks: list[Check], protect: list[str]) -> Originals:
    """What the commit that is checked out has changed since `base`."""
    git = Git(checkout)
    patterns = Patterns(protect, _named_files(checkout, checks))
    found = changes.between(_blob_ids(git, base, patterns), _blob_ids(git, "HEAD", patterns), patterns)
    return Originals(found, git, base)


def _named_files(root: str, checks: list[Check]) -> list[str]:
    """A program that the project builds, as in `make && ./app`, is the work and not its test."""
    named = set()
    for check in checks:
        for path in named_files.in_command(check.command, os.path.realpath(check.cwd)):
            if paths.inside(path, root) and not _is_binary(path):
                named.add(os.path.relpath(os.path.realpath(path), os.path.realpath(root)).replace(os.sep, "/"))
    return sorted(named)


def _is_binary(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return b"\0" in file.read(8000)


def _digests(project: Project, patterns: Patterns) -> Digests:
    protected = [path for path in project_files.own(project) if patterns.kind(path)]
    # An ignored conftest.py has its effect all the same. Other ignored files in a test folder are what the tests write.
    protected += [path for path in _ignored_files(project, patterns) if patterns.kind(path, by_folder=False)]

    digests = {}
    for path in protected:
        full_path = project.path(path)
        if os.path.isfile(full_path) and os.access(full_path, os.R_OK):
            digests[path] = _digest(full_path)
    return digests


def _ignored_files(project: Project, patterns: Patterns) -> list[str]:
    """Of the folders that are ignored whole, only the test folders are looked into."""
    found = []
    for name in filter(project_files.is_work, project_files.ignored(project)):
        if not name.endswith("/"):
            found.append(name)
        elif patterns.kind(name):
            found += [name + inner for inner in project_files.walk(project.path(name), at_most=2_000)]
    return found


def _digest(path: str) -> str:
    info = os.stat(path)
    if info.st_size > _MAX_HASHED_BYTES:
        return f"{info.st_size} {info.st_mtime_ns}"
    with open(path, "rb") as file:
        return hashlib.sha256(file.read()).hexdigest()[:16]


def _as_committed(git: Git) -> set[str]:
    """The regular files that are just as HEAD has them. Any other tag than "H" hides a file's edits from git."""
    entries = git("ls-files", "-z", "-v", "--stage").split("\0")
    tracked = {entry.partition("\t")[2] for entry in entries if entry.startswith("H 100")}
    return tracked - {change.path for change in git.changes()}


def _keep_copies(project: Project, names: list[str], folder: str) -> None:
    room = _MAX_COPIED_BYTES
    for name in sorted(names, key=lambda name: files.size(project.path(name))):
        room -= files.size(project.path(name))
        if room < 0:
            return
        content = files.read_bytes(project.path(name), _MAX_COPIED_BYTES) or b""
        files.write_atomic(os.path.join(folder, paths.key(name)), content, mode=0o600, durable=False)


def _blob_ids(git: Git, commit: str, patterns: Patterns) -> Digests:
    digests = {}
    for entry in git("ls-tree", "-r", "-z", commit).split("\0"):
        # An entry is "<mode> <type> <id>", a tab and the path. A regular file's mode begins with 100.
        about, _, path = entry.partition("\t")
        if about.startswith("100") and project_files.is_work(path) and patterns.kind(path):
            digests[path] = about.split()[2]
    return digests
