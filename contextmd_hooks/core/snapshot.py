"""Keeping uncommitted work in a git ref, and bringing it back. Neither touches the index."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from . import git_filters, paths, snapshot_files
from .errors import Error
from .git import OWN_IDENTITY, Change, Git, nul_separated
from .git_filters import Filters

REFS = "refs/context/snapshots/"
# The last line of such a snapshot's message. Its files must not go through a filter on their way back either.
_UNFILTERED = "Its files are as they were on disk, without git's filters."

# These stand in for the id of a file's content.
_ABSENT = ""
_NOT_A_FILE = "not a file"


class Snapshot(NamedTuple):
    # Empty if there was nothing to keep.
    commit: str = ""
    # Each is a path, with the reason in brackets.
    left_out: list[str] = []
    # The files whose filter failed or ran out of time. They are kept as they are on disk.
    unfiltered: list[str] = []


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


def uncommitted(git: Git) -> list[Change]:
    """As `git.changes()`, which runs a file's filter to see whether it has changed. This outlives a bad one."""
    filters = Filters(git)
    if not filters.names:
        return git.changes()
    try:
        return filters.hurried().changes()
    except Error:
        return filters.switched_off().changes()


def take(git: Git, name: str, changes: list[Change]) -> Snapshot:
    """Commit `changes` on top of HEAD, to the ref for `name`. Its reflog keeps earlier snapshots."""
    chosen, left_out = snapshot_files.choose(git, changes)
    if not chosen:
        return Snapshot(left_out=left_out)

    head = git.resolve("HEAD")
    tree, unfiltered = _write_despite_filters(git, head, chosen)
    left_out += tree.left_out
    if len(tree.left_out) == len(chosen):
        return Snapshot(left_out=left_out)
    ref = REFS + name
    is_same_as_last = git.resolve(ref + "^{tree}") == tree.id and git.resolve(ref + "^") == head
    if is_same_as_last:
        return Snapshot(git.resolve(ref), left_out, unfiltered)

    message = f"Snapshot for handoff {name}"
    if unfiltered:
        message += f"\n\n{_UNFILTERED}"
    as_contextmd = git.using(**OWN_IDENTITY)
    parent = ["-p", head] if head else []
    commit = as_contextmd("commit-tree", "--no-gpg-sign", *parent, "-m", message, tree.id)
    git.move_own_ref(ref, commit, "--create-reflog")
    return Snapshot(commit, left_out, unfiltered)


def tree_with(git: Git, changes: list[Change]) -> Tree:
    """HEAD's tree with `changes` made in it. No ref holds it, so git discards it in a few weeks.

    Its files may end up in a commit on the user's branch, so it never does without their filters.
    """
    chosen, left_out = snapshot_files.choose(git, changes)
    return Tree(_write_tree(git, git.resolve("HEAD"), chosen), left_out)


def _write_despite_filters(git: Git, head: str, chosen: list[str]) -> tuple[Tree, list[str]]:
    """Also returns the files that it holds without their filter."""
    filters = Filters(git)
    filtered = filters.by_path(chosen)
    if not filtered:
        return Tree(_write_tree(git, head, chosen), []), []
    with suppress(Error):
        return Tree(_write_tree(filters.hurried(), head, chosen), []), []

    secret = {path for path, name in filtered.items() if git_filters.may_encrypt(name)}
    tree = _write_tree(filters.switched_off(), head, [path for path in chosen if path not in secret])
    left_out = [f"{path} (git could not encrypt it)" for path in sorted(secret)]
    return Tree(tree, left_out), sorted(filtered.keys() - secret)


def _write_tree(git: Git, head: str, chosen: list[str]) -> str:
    with scratch_index(git, head) as scratch:
        scratch("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=nul_separated(chosen))
        return scratch.write_tree()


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
        raise Error(f"The snapshot {commit[:12]} is not in this repository. It may have been pruned.")
    is_unfiltered = git("cat-file", "commit", commit).endswith(_UNFILTERED)
    as_saved = Filters(git).switched_off() if is_unfiltered else git
    saved_files = _saved_files(git, commit)
    # After a later commit, a file that is back is more likely wanted than left over.
    may_delete = git.resolve(commit + "^") == git.resolve("HEAD")

    result = Restored(restored=[], deleted=[], unchanged=[], kept_newer=[])
    # Deletions first: they may clear the way for a folder or file of the same name.
    for file in sorted(saved_files, key=lambda file: file.saved_id != _ABSENT):
        id_now = current_id(as_saved, file.path)
        if id_now == file.saved_id:
            result.unchanged.append(file.path)
        elif id_now != file.base_id and not (is_unfiltered and _is_as_in_base(git, file)):
            result.kept_newer.append(file.path)
        elif file.saved_id != _ABSENT:
            result.restored.append(file.path)
        elif may_delete:
            result.deleted.append(file.path)
            os.unlink(os.path.join(git.folder, file.path))
        else:
            result.kept_newer.append(file.path)

    with scratch_index(as_saved, commit) as scratch:
        scratch("checkout-index", "--force", "-z", "--stdin", stdin=nul_separated(result.restored))
    return result


def _is_as_in_base(git: Git, file: _SavedFile) -> bool:
    """Only its filter can tell. If that still fails, the file may hold newer work."""
    try:
        return current_id(git, file.path) == file.base_id
    except Error:
        return False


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
