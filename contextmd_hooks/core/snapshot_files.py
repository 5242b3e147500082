"""Choosing the uncommitted files that a snapshot or a checkpoint holds."""

from __future__ import annotations

import functools
import os
import stat
from collections import Counter
from typing import NamedTuple

from . import caches, files, secret_files, text
from .errors import Error
from .git import Change, Git

_MAX_FILE_BYTES = 5 * 1024 * 1024
_MAX_TOTAL_BYTES = 50 * 1024 * 1024
_MAX_FILES = 5_000
# With fewer untracked files, a folder that is named like a cache costs little, and may be someone's source.
_FILES_OF_AN_INSTALLATION = 200


class Choice(NamedTuple):
    paths: list[str]
    # Each is a path, with the reason in brackets.
    left_out: list[str]


def choose(git: Git, changes: list[Change]) -> Choice:
    own, installed = without_installed(changes)
    left_out = [f"{folder} ({text.plural(count, 'file')} that a tool made)" for folder, count in installed.items()]

    sizes = {}
    for path in dict.fromkeys(change.path for change in own):  # git can list a path twice
        size, reason = _size_or_reason(git.folder, path)
        if reason:
            left_out.append(f"{path} ({reason})")
        else:
            sizes[path] = size

    chosen: list[str] = []
    over_the_limit = []
    total_size = 0
    tracked = {change.path for change in own if not change.is_untracked}
    for path in by_worth(sizes, tracked):
        if len(chosen) >= _MAX_FILES or total_size + sizes[path] > _MAX_TOTAL_BYTES:
            over_the_limit.append(f"{path} (over the snapshot's total limit)")
        elif reason := _reason_in_content(git, path):
            left_out.append(f"{path} ({reason})")
        else:
            chosen.append(path)
            total_size += sizes[path]
    return Choice(chosen, left_out + over_the_limit)


def without_installed(changes: list[Change]) -> tuple[list[Change], dict[str, int]]:
    """Take out folders such as a `.venv/` that git was not told to ignore. Also returns how many files each has."""
    folders = {change: _cache_folder(change.path.rpartition("/")[0]) for change in changes if change.is_untracked}
    counts = Counter(filter(None, folders.values()))
    installed = {folder: count for folder, count in counts.items() if count >= _FILES_OF_AN_INSTALLATION}
    return [change for change in changes if folders.get(change) not in installed], installed


@functools.cache
def _cache_folder(folder: str) -> str:
    """The outermost cache that is, or that holds, this folder."""
    return next(filter(caches.holds, _folders_of(f"{folder}/")), "")


def by_worth(sizes: dict[str, int], tracked: set[str]) -> list[str]:
    """The paths in the order in which they get room: tracked files, and then whatever takes the least of it.

    A folder counts as all that is in it, so that build output or dependencies of any name cannot crowd out source.
    """
    weights: Counter[str] = Counter()
    for path, size in sizes.items():
        for name in (*_folders_of(path), path):
            weights[name] += size + _MAX_TOTAL_BYTES // _MAX_FILES

    def rank(path: str) -> tuple[bool, bool, list[int]]:
        return path not in tracked, caches.holds(path), [weights[name] for name in (*_folders_of(path), path)]

    return sorted(sizes, key=rank)


def _folders_of(path: str) -> list[str]:
    """The outermost comes first, and each ends with a slash."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) + "/" for depth in range(1, len(parts))]


def _size_or_reason(root: str, path: str) -> tuple[int, str]:
    """The bytes that a path adds to a snapshot, or the reason to leave it out."""
    full_path = os.path.join(root, path)
    if not os.path.lexists(full_path):
        return 0, ""

    info = os.lstat(full_path)
    if stat.S_ISDIR(info.st_mode):
        if os.path.lexists(os.path.join(full_path, ".git")):
            return 0, "a repository of its own"
        return 0, ""  # a folder has taken a tracked file's place
    if secret_files.named_as_secret(path):
        return 0, "may hold secrets"
    if info.st_size > _MAX_FILE_BYTES:
        return 0, f"over {_MAX_FILE_BYTES // 2**20} MB"
    if stat.S_ISREG(info.st_mode) or stat.S_ISLNK(info.st_mode):
        return info.st_size, ""
    return 0, "cannot be read"


def _reason_in_content(git: Git, path: str) -> str:
    full_path = os.path.join(git.folder, path)
    if os.path.islink(full_path) or os.path.isdir(full_path):  # git stores no content for these
        return ""
    try:
        content = files.read_bytes(full_path) or b""
    except (Error, OSError):
        return "cannot be read"
    keys = secret_files.private_keys(content)
    if keys:  # one that is committed already, as in a test, is no reason to lose the edits around it
        keys -= secret_files.private_keys(git.run("cat-file", "blob", f"HEAD:{path}").stdout)
    return "holds a private key" if keys else ""
