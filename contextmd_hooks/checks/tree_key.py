"""A fingerprint of a project's files, which tells whether any work was done between two moments."""

from __future__ import annotations

import hashlib
import os

from ..core import paths
from ..core.errors import Error
from ..core.git import Git
from . import project_files
from .project_files import Project

# Every wrap-up writes this file, so it shows no work.
STATE_FILE = f"{paths.PLANNING}/STATE.md"

_MAX_FILES = 5_000
_MAX_HASHED_BYTES = 256 * 1024
_QUEUE = f"{paths.PLANNING}/queue.json"


def of(folder: str, ignoring: str = "") -> str:
    """In a repository, it is made from HEAD and what is uncommitted. Caches, logs and the file `ignoring` do not count."""
    try:
        return _key(project_files.around(folder), ignoring)
    except (Error, OSError):
        # It equals no other key, because a loop must not end for files that could not be compared.
        return os.urandom(8).hex()


def of_content(folder: str, ignoring: str) -> str:
    """Equal for equal files, whatever has been committed in between. It is slower than `of`."""
    try:
        return _content_key(project_files.around(folder), ignoring)
    except (Error, OSError):
        return os.urandom(8).hex()


def changed_since(folder: str, moment: float, ignoring: str) -> bool:
    """For a moment at which no key was made. It goes by times, and in doubt says yes."""
    try:
        project = project_files.around(folder)
        times = [os.lstat(project.path(name)).st_mtime for name in _uncommitted(project, ignoring)]
        if project.git:
            times.append(int(_last_commit(project.git, "%ct", ignoring) or 0))
    except (Error, OSError):
        return True
    return max(times, default=0) > moment


def _last_commit(git: Git, field: str, ignoring: str) -> str:
    """A field of the last commit that changed anything but the queue and the file `ignoring`."""
    if not git.resolve("HEAD"):
        return ""
    left_out = [f":(exclude,glob)**/{name}" for name in (_QUEUE, ignoring)]
    return git("log", "-1", f"--format={field}", "--no-show-signature", "--", *left_out)


def _uncommitted(project: Project, ignoring: str) -> list[str]:
    if project.git:
        names = [change.path for change in project.git.changes()]
    else:
        names = project_files.own(project)
    names = sorted(name for name in names if _counts(name, ignoring))
    if len(names) > _MAX_FILES:
        raise Error("too many files have changed")
    return names


def _key(project: Project, ignoring: str) -> str:
    digest = hashlib.sha256()
    if project.git and ignoring:
        digest.update(_last_commit(project.git, "%H", ignoring).encode())
    elif project.git:
        digest.update(project.git.resolve("HEAD^{tree}").encode())
    names = _uncommitted(project, ignoring)
    for name in names:
        digest.update(os.fsencode(name))
        digest.update(_file_state(project.path(name)))
    for _, inner in sorted(project_files.inner_repositories(project, names).items()):
        digest.update(_key(inner, ignoring).encode())
    return digest.hexdigest()[:16]


def _content_key(project: Project, ignoring: str) -> str:
    ids = {}
    if project.git:
        for entry in project.git.ask("ls-tree", "-r", "-z", "HEAD").split("\0"):
            about, _, name = entry.partition("\t")
            ids[name] = about.rpartition(" ")[2]
    names = _uncommitted(project, ignoring)
    for name in names:
        ids[name] = _blob_id(project.path(name))
    for name, inner in project_files.inner_repositories(project, names).items():
        ids[name] = _content_key(inner, ignoring)

    listing = [f"{name} {ids[name]}" for name in sorted(ids) if ids[name] and _counts(name, ignoring)]
    return hashlib.sha256(os.fsencode("\0".join(listing))).hexdigest()[:16]


def _blob_id(path: str) -> str:
    """For a small file, the id that git would give it. Empty if there is no file."""
    state = _file_state(path)
    if not state:
        return ""
    content = state.partition(b" ")[2]
    return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()


def _counts(name: str, ignoring: str) -> bool:
    is_ignored = bool(ignoring) and name.endswith(ignoring)
    return project_files.is_work(name) and not name.endswith((".log", _QUEUE)) and not is_ignored


def _file_state(path: str) -> bytes:
    """A small file's mode and content, or else its size and time. Empty for a folder, or if it cannot be read."""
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
