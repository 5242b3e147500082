"""Noticing a loop that gets the same failure from the same files, round after round."""

from __future__ import annotations

import hashlib
import os
import re

from ..core.errors import Error
from ..core.git import Git

# What differs between two runs of the same failure.
_VOLATILE = re.compile(
    r"(?<!\d)\d+[.:,]\d[\d.:,]*"  # decimals and times of day
    r"|(?<!\d)\d+ ?(?:[nuµm]?s|secs?|seconds?|m|mins?|minutes?)\b"  # durations
    r"|\d{9,}"  # time stamps
    r"|0x[0-9a-f]+"  # addresses
    r"|/(?:tmp|var/folders)/\S+"  # temporary paths
)
_SKIPPED_FOLDERS = ("node_modules", "__pycache__")
_MAX_FILES = 5_000
_MAX_HASHED_BYTES = 256 * 1024


def failure_key(status: str) -> str:
    """The same for two failures that differ only in timings, addresses and temporary paths."""
    steady = " ".join(_VOLATILE.sub("#", status).split())
    # Only the end is compared. The output was cut to a length, so a timing with one more digit moves where it starts.
    end = steady[-2000:]
    return hashlib.sha256(end.encode("utf-8", "replace")).hexdigest()[:16]


def tree_key(folder: str) -> str:
    """A fingerprint of the project's files. In a repository, it is made from HEAD and what is uncommitted."""
    try:
        git = Git.find(folder, timeout=20)
        if git:
            paths = [os.path.join(git.folder, path) for _, path in git.changes()]
            head_tree = git.resolve("HEAD^{tree}")
        else:
            paths = _walk(folder)
            head_tree = ""
    except Error:
        return _unknown_key()

    paths += _in_nested_repositories(paths)
    if len(paths) > _MAX_FILES:
        return _unknown_key()

    digest = hashlib.sha256(head_tree.encode())
    for path in sorted(paths):
        digest.update(os.fsencode(path))
        digest.update(_file_state(path))
    return digest.hexdigest()[:16]


def _unknown_key() -> str:
    """A key that equals no other, because a loop must not end for files that could not be compared."""
    return os.urandom(8).hex()


def _in_nested_repositories(paths: list[str]) -> list[str]:
    """Git lists a nested repository as one folder, whatever has changed in it."""
    found = []
    for path in paths:
        if os.path.isdir(path):
            found += _walk(path)
    return found


def _file_state(path: str) -> bytes:
    """A small file's content, or else its size and time. Empty if it cannot be read."""
    try:
        info = os.lstat(path)
        is_regular = os.path.isfile(path) and not os.path.islink(path)
        if is_regular and info.st_size <= _MAX_HASHED_BYTES:
            with open(path, "rb") as file:
                return file.read()
    except OSError:
        return b""
    return f"{info.st_size} {info.st_mtime_ns}".encode()


def _walk(folder: str) -> list[str]:
    """The files under a folder, outside hidden folders and caches. It stops once there are too many."""
    found: list[str] = []
    for root, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if not name.startswith(".") and name not in _SKIPPED_FOLDERS]
        found += [os.path.join(root, name) for name in names]
        if len(found) > _MAX_FILES:
            break
    return found
