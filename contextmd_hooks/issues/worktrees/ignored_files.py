"""Telling whether a worktree's ignored files have changed since it was set up.

`git worktree remove` deletes ignored files without warning, an edited `.env` included.
"""

from __future__ import annotations

import hashlib
import os

from ...claude import permissions
from ...core import caches, paths
from ...core.git import Git
from . import submodule_copies

# These are caches only when they are ignored whole. A folder called `build` may be the project's own,
# so `build/.env` is not a cache for being in it.
_OUTPUT_FOLDERS = ("target", "dist", "build", "coverage")


def fingerprints(folder: str) -> dict[str, str]:
    """A fingerprint of each ignored file or folder that is neither a known cache nor ours."""
    found = {}
    for name in _ignored_names(folder) + _ignored_in_submodules(folder):
        if _is_ours(name) or _is_cache(name):
            continue
        fingerprint = _fingerprint(os.path.join(folder, name))
        if fingerprint:
            found[name] = fingerprint
    return found


def _ignored_names(folder: str) -> list[str]:
    git = Git(folder)
    listing = git("status", "--porcelain", "-z", "--no-renames", "--ignored=matching", "--untracked-files=normal")
    return [entry[3:].rstrip("/") for entry in listing.split("\0") if entry.startswith("!!")]


def _ignored_in_submodules(folder: str) -> list[str]:
    names = []
    for submodule in submodule_copies.everywhere_in(folder):
        if submodule.is_checked_out:
            names += [f"{submodule.path}/{name}" for name in _ignored_names(submodule.folder)]
    return names


def _is_ours(name: str) -> bool:
    """Whether contextmd wrote it, or husky did when it installed the git hooks."""
    if name.split("/")[0] == paths.AGENT_CONTEXT:
        return True
    return name == permissions.LOCAL_SETTINGS or name.startswith(".husky/_")


def _is_cache(name: str) -> bool:
    return name.rpartition("/")[2] in _OUTPUT_FOLDERS or caches.holds(name)


def _fingerprint(path: str) -> str:
    """A hash of the names, sizes and times of the files at `path`. Empty if there are none."""
    facts = []
    for name in _files_at(path):
        if not name.endswith(permissions.LOCAL_SETTINGS):
            info = os.lstat(name)
            facts.append((name, info.st_size, info.st_mtime_ns))
    if not facts:
        return ""
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _files_at(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    found = []
    for folder, _, names in os.walk(path):
        found += [os.path.join(folder, name) for name in names]
    return sorted(found)
