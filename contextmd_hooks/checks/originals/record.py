"""Keeping the tests as they are before the work, and reading them back after it.

A record is a folder that the model's work does not touch. It has a digest of each protected file, and a copy
of those that the commit does not hold. For an issue no folder is needed, because its base is a commit.
"""

from __future__ import annotations

import os
from functools import partial
from typing import NamedTuple

from ...core import files, paths
from ...core.errors import Error
from ...core.git import Git
from ...core.record import Record
from .. import project_files
from ..project_files import Project
from ..running import Check
from . import changes, focus, protected
from .changes import Changes, Digests
from .patterns import Patterns

_INDEX = "index.json"
_COPIES = "copies"
_MAX_COPIED_BYTES = 200 * 1024 * 1024


class Index(Record):
    commit = ""
    protect: list[str] = []
    named: list[str] = []
    digests: dict[str, str] = {}
    # These are not in the commit as they were. Each has a copy, unless there was no room.
    uncommitted: list[str] = []
    # While the work is put aside: the files as it left them.
    is_put_aside = False
    as_left: dict[str, str] = {}

    def files_now(self, project: Project) -> Digests:
        return protected.in_work_tree(project, Patterns(self.protect, self.named))


class Originals(NamedTuple):
    """What the work changed, and where the earlier content is."""

    changes: Changes
    digests: Digests
    git: Git | None
    commit: str
    copies: str = ""
    uncommitted: frozenset[str] = frozenset()

    def read(self, path: str) -> bytes:
        if path in self.uncommitted:
            content = files.read_bytes(os.path.join(self.copies, paths.key(path)), _MAX_COPIED_BYTES)
            if content is None:
                raise Error(f"{path} was too large to keep")
            return content
        if self.digests[path].endswith(changes.LINK):
            raise Error(f"{path} was a link, which is not put back")
        if self.git is None:
            raise Error("the git repository that held them is gone")
        return self.git.raw("cat-file", "--filters", f"{self.commit}:{path}")

    def was_executable(self, path: str) -> bool:
        return self.digests[path].endswith(changes.EXECUTABLE)


def take(record_folder: str, project_folder: str, checks: list[Check], protect: list[str]) -> None:
    project = project_files.around(project_folder)
    index = Index(protect=protect, named=protected.named_by(checks, project.root))
    index.digests = index.files_now(project)

    committed: set[str] = set()
    if project.git:
        index.commit = project.git.resolve("HEAD")
        committed = _as_committed(project.git)
    index.uncommitted = [path for path in index.digests if path not in committed]

    _keep_copies(project, index.uncommitted, record_folder)
    index.save(os.path.join(record_folder, _INDEX))


def put_aside(record_folder: str, project_folder: str) -> None:
    """The work stops unfinished. Whatever changes from now until `take_up` is not its doing."""
    index = _load(record_folder)
    index.as_left = index.files_now(project_files.around(project_folder))
    index.is_put_aside = True
    index.save(os.path.join(record_folder, _INDEX))


def take_up(record_folder: str, project_folder: str, checks: list[Check], protect: list[str]) -> None:
    """The work goes on. A test that someone has corrected meanwhile is now the original, as is one newly protected.

    A file that the work had changed keeps its original, because a later edit may leave that change in it.
    """
    project = project_files.around(project_folder)
    index = _load(record_folder)
    as_left = index.as_left if index.is_put_aside else index.files_now(project)
    changed_by_the_work = changes.differing(index.digests, as_left)
    index.protect = protect
    index.named = protected.named_by(checks, project.root)
    patterns = Patterns(index.protect, index.named)
    now = index.files_now(project)

    changed_by_others = changes.differing(as_left, now) - changed_by_the_work
    corrected = {path: now[path] for path in changed_by_others if path in now}
    kept = {path: digest for path, digest in index.digests.items() if path not in changed_by_others}
    index.digests = {path: digest for path, digest in kept.items() if patterns.kind(path)} | corrected
    index.uncommitted = sorted({*index.uncommitted, *corrected})
    index.is_put_aside = False
    index.as_left = {}
    _keep_copies(project, list(corrected), record_folder)
    index.save(os.path.join(record_folder, _INDEX))


def since_record(record_folder: str, project_folder: str) -> Originals:
    index = _load(record_folder)
    project = project_files.around(project_folder)
    patterns = Patterns(index.protect, index.named)
    found = changes.between(index.digests, index.files_now(project), patterns, partial(_focuses, project.root))
    copies = os.path.join(record_folder, _COPIES)
    return Originals(found, index.digests, project.git, index.commit, copies, frozenset(index.uncommitted))


def since_commit(checkout: str, base: str, checks: list[Check], protect: list[str]) -> Originals:
    """What the commit that is checked out has changed since `base`."""
    git = Git(checkout)
    patterns = Patterns(protect, protected.named_by(checks, checkout))
    before = protected.in_commit(git, base, patterns)
    found = changes.between(before, protected.in_commit(git, "HEAD", patterns), patterns, partial(_focuses, checkout))
    return Originals(found, before, git, base)


def exists(record_folder: str) -> bool:
    return bool(record_folder) and os.path.exists(os.path.join(record_folder, _INDEX))


def _load(record_folder: str) -> Index:
    if not exists(record_folder):
        raise Error("the record of the tests is gone")
    return Index.load(os.path.join(record_folder, _INDEX))


def _focuses(root: str, name: str) -> bool:
    if not focus.can_be_in(name):  # a test's data may be large
        return False
    return focus.is_in(name, files.read_bytes(os.path.join(root, name), _MAX_COPIED_BYTES) or b"")


def _as_committed(git: Git) -> set[str]:
    """The regular files that are just as HEAD has them. Any other tag than "H" hides a file's edits from git."""
    entries = git("ls-files", "-z", "-v", "--stage").split("\0")
    tracked = {entry.partition("\t")[2] for entry in entries if entry.startswith("H 100")}
    return tracked - {change.path for change in git.changes()}


def _keep_copies(project: Project, names: list[str], record_folder: str) -> None:
    folder = paths.private_dir(os.path.join(record_folder, _COPIES))
    room = _MAX_COPIED_BYTES
    for name in sorted(names, key=lambda name: files.size(project.path(name))):
        room -= files.size(project.path(name))
        if room < 0:
            return
        content = files.read_bytes(project.path(name), _MAX_COPIED_BYTES) or b""
        files.write_atomic(os.path.join(folder, paths.key(name)), content, mode=0o600, durable=False)
