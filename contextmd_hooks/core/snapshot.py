"""Keeping uncommitted work in a git ref, and bringing it back. Neither touches the index."""

from __future__ import annotations

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from . import paths, secret_files
from .errors import Error
from .git import OWN_IDENTITY, Change, Git, nul_separated

REFS = "refs/context/snapshots/"
_MAX_FILE_BYTES = 5 * 1024 * 1024
_MAX_TOTAL_BYTES = 50 * 1024 * 1024
_MAX_FILES = 5_000

# These stand in for the id of a file's content.
_ABSENT = ""
_NOT_A_FILE = "not a file"


class Snapshot(NamedTuple):
    # Empty if there was nothing to keep.
    commit: str = ""
    # Each is a path, with the reason in brackets.
    left_out: list[str] = []


class Tree(NamedTuple):
    id: str
    # As in a Snapshot.
    left_out: list[str]


class Restored(NamedTuple):
    """The paths in a snapshot, by what became of them."""

    restored: list[str]
    deleted: list[str]
    unchanged: list[str]
    kept_newer: list[str]


class _SavedFile(NamedTuple):
    path: str
    # The ids of its content in the commit beneath the snapshot, and in the snapshot.
    base_id: str
    saved_id: str


def take(git: Git, name: str, changes: list[Change]) -> Snapshot:
    """Commit `changes` on top of HEAD, to the ref for `name`. Its reflog keeps earlier snapshots."""
    chosen, left_out = _choose_files(git.folder, changes)
    if not chosen:
        return Snapshot(left_out=left_out)

    head = git.resolve("HEAD")
    tree = _write_tree(git, head, chosen)
    ref = REFS + name
    is_same_as_last = git.resolve(ref + "^{tree}") == tree and git.resolve(ref + "^") == head
    if is_same_as_last:
        return Snapshot(git.resolve(ref), left_out)

    as_contextmd = git.using(**OWN_IDENTITY)
    parent = ["-p", head] if head else []
    commit = as_contextmd("commit-tree", "--no-gpg-sign", *parent, "-m", f"Snapshot for handoff {name}", tree)
    as_contextmd("update-ref", "--create-reflog", ref, commit)
    return Snapshot(commit, left_out)


def tree_with(git: Git, changes: list[Change]) -> Tree:
    """HEAD's tree with `changes` made in it. No ref holds it, so git discards it in a few weeks."""
    chosen, left_out = _choose_files(git.folder, changes)
    return Tree(_write_tree(git, git.resolve("HEAD"), chosen), left_out)


def _write_tree(git: Git, head: str, chosen: list[str]) -> str:
    with scratch_index(git, head) as scratch:
        scratch("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=nul_separated(chosen))
        return scratch("write-tree")


def _choose_files(root: str, changes: list[Change]) -> tuple[list[str], list[str]]:
    """The paths to keep, and those that are left out, each with its reason."""
    chosen: dict[str, None] = {}  # an ordered set, as git can list a path twice
    left_out = []
    total_size = 0
    # Tracked files first, so that an unignored dependency folder cannot crowd them out.
    for change in sorted(changes, key=lambda change: change.is_untracked):
        size, reason = _size_or_reason(root, change.path)
        is_over_limit = len(chosen) >= _MAX_FILES or total_size + size > _MAX_TOTAL_BYTES
        if reason:
            left_out.append(f"{change.path} ({reason})")
        elif is_over_limit:
            left_out.append(f"{change.path} (over the snapshot's total limit)")
        else:
            chosen[change.path] = None
            total_size += size
    return list(chosen), left_out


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

    is_readable_file = stat.S_ISREG(info.st_mode) and os.access(full_path, os.R_OK)
    if is_readable_file or stat.S_ISLNK(info.st_mode):
        return info.st_size, ""
    return 0, "cannot be read"


@contextmanager
def scratch_index(git: Git, commit: str) -> Iterator[Git]:
    """Git with a temporary index that holds `commit`, or nothing if that is empty."""
    with tempfile.TemporaryDirectory(prefix="contextmd-") as folder:
        scratch = git.using(
            GIT_INDEX_FILE=os.path.join(folder, "index"),
            GIT_CONFIG_PARAMETERS="'core.splitIndex=false' 'core.sparseCheckout=false' 'core.safecrlf=false'",
        )
        scratch("read-tree", commit or "--empty")
        yield scratch


def history(git: Git, name: str) -> list[str]:
    """Every snapshot that was taken for a handoff, newest first."""
    return git.ask("reflog", "show", "--format=%H", REFS + name, "--").split()


def restore(git: Git, commit: str) -> Restored:
    """Put back each snapshotted file that is still as it was in the commit beneath the snapshot."""
    if not git.resolve(commit + "^{commit}"):
        raise Error(f"The snapshot {commit[:12]} is not in this repository.")
    saved_files = _saved_files(git, commit)
    # After a later commit, a file that is back is more likely wanted than left over.
    may_delete = git.resolve(commit + "^") == git.resolve("HEAD")

    result = Restored(restored=[], deleted=[], unchanged=[], kept_newer=[])
    # Deletions first: they may clear the way for a folder or file of the same name.
    for file in sorted(saved_files, key=lambda file: file.saved_id != _ABSENT):
        id_now = current_id(git, file.path)
        if id_now == file.saved_id:
            result.unchanged.append(file.path)
        elif id_now != file.base_id:
            result.kept_newer.append(file.path)
        elif file.saved_id != _ABSENT:
            result.restored.append(file.path)
        elif may_delete:
            result.deleted.append(file.path)
            os.unlink(os.path.join(git.folder, file.path))
        else:
            result.kept_newer.append(file.path)

    with scratch_index(git, commit) as scratch:
        scratch("checkout-index", "--force", "-z", "--stdin", stdin=nul_separated(result.restored))
    return result


def _saved_files(git: Git, commit: str) -> list[_SavedFile]:
    differences = git.differences("diff-tree", "-r", "--root", "--no-commit-id", commit)
    return [_SavedFile(each.path, base_id=each.old_id, saved_id=each.new_id) for each in differences]


def current_id(git: Git, path: str) -> str:
    """The id that a file would have in git. Empty if it is absent, and no id if writing it would replace something else."""
    full_path = os.path.join(git.folder, path)
    if _is_below_a_file_or_link(full_path, git.folder):
        return _NOT_A_FILE
    if os.path.islink(full_path):
        return git("hash-object", "--stdin", stdin=os.fsencode(os.readlink(full_path)))
    if os.path.isfile(full_path):
        return git("hash-object", "--", path)
    return _NOT_A_FILE if os.path.exists(full_path) else _ABSENT


def _is_below_a_file_or_link(full_path: str, root: str) -> bool:
    parent = os.path.dirname(full_path)
    while parent != root and paths.inside(os.path.dirname(parent), root):
        if os.path.islink(parent) or os.path.isfile(parent):
            return True
        parent = os.path.dirname(parent)
    return False
