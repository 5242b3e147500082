"""Noticing a loop that gets the same failure from the same files, round after round."""

from __future__ import annotations

import hashlib
import os
import re

from ..core.errors import Error
from ..core.git import Git

_VOLATILE = re.compile(
    r"(?<!\d)\d+[.:,]\d[\d.:,]*|(?<!\d)\d+ ?(?:[nuµm]?s|secs?|seconds?|m|mins?|minutes?)\b|\d{9,}"
    r"|0x[0-9a-f]+|/(?:tmp|var/folders)/\S+"
)
_MAX_FILES = 5_000
_MAX_HASHED_BYTES = 256 * 1024


def failure_key(status: str) -> str:
    """The same for two failures that differ only in timings, addresses and temporary paths."""
    # The output was cut to a length, so a timing with one more digit moves where it starts.
    steady = " ".join(_VOLATILE.sub("#", status).split())[-2000:]
    return hashlib.sha256(steady.encode("utf-8", "replace")).hexdigest()[:16]


def tree_key(folder: str) -> str:
    digest = hashlib.sha256()
    try:
        git = Git.find(folder, timeout=20)
        names = [os.path.join(git.folder, path) for _, path in git.changes()] if git else _walk(folder)
        digest.update(git.resolve("HEAD^{tree}").encode() if git else b"")
        names += [inner for name in names if os.path.isdir(name) for inner in _walk(name)]  # nested repositories
    except Error:
        return os.urandom(8).hex()  # not knowing must not end a loop
    if len(names) > _MAX_FILES:
        return os.urandom(8).hex()
    for name in sorted(names):
        digest.update(os.fsencode(name))
        try:
            info = os.lstat(name)
            if os.path.isfile(name) and not os.path.islink(name) and info.st_size <= _MAX_HASHED_BYTES:
                with open(name, "rb") as file:
                    digest.update(file.read())
            else:
                digest.update(f"{info.st_size} {info.st_mtime_ns}".encode())
        except OSError:
            continue
    return digest.hexdigest()[:16]


def _walk(folder: str) -> list[str]:
    found: list[str] = []
    for root, folders, names in os.walk(folder):
        folders[:] = [f for f in folders if not f.startswith(".") and f not in ("node_modules", "__pycache__")]
        found += (os.path.join(root, name) for name in names)
        if len(found) > _MAX_FILES:
            break
    return found
