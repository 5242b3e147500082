"""Committing an item's changes and nothing else, with the user's own hooks, identity and signing."""

from __future__ import annotations

import os
from typing import NamedTuple

from ...core import snapshot
from ...core.committing import try_to_commit
from ...core.git import Git, nul_separated
from ..checkpoints import checkpoint
from ..checkpoints.checkpoint import FileChange
from ..checkpoints.replay import Replay


class Work(NamedTuple):
    # The checkpoint of the files as they are.
    now: str
    changes: list[FileChange]
    # The files that also hold changes of the user's, or of items that are not done.
    mixed: set[str]
    # Those that it has made by renaming one of them.
    renamed: set[str]


class Prepared(NamedTuple):
    # HEAD with the work made in it.
    replay: Replay
    # The files that are taken as they are.
    whole: list[str]
    # Those in which the work cannot be told from other changes, and so stays uncommitted.
    tangled: list[str]


def prepare(git: Git, work: Work) -> Prepared:
    replay = Replay(git, git.resolve("HEAD") or git("mktree"))
    tangled = set()
    for change in _joined(work.changes):
        if change.path in work.mixed and not replay.apply(change):
            tangled.add(change.path)
    tangled |= work.renamed
    # The user may have thrown some of the work away since.
    in_the_files = Replay(git, work.now)
    tangled.update(change.path for change in replay.changes() if not in_the_files.apply(change))
    tangled.update(change.path for change in in_the_files.changes())

    whole = {change.path for change in work.changes} - work.mixed - tangled
    versions = checkpoint.files_of(git, work.now)
    for path in tangled:
        replay.forget(path)
    for path in whole:
        replay.force(FileChange(path, None, versions.get(path)))
    return Prepared(replay, sorted(whole), sorted(tangled))


def _joined(changes: list[FileChange]) -> list[FileChange]:
    """A change that takes a file on from where the last one left it is made one with that, so that they can cancel out."""
    by_path: dict[str, list[FileChange]] = {}
    for change in changes:
        earlier = by_path.setdefault(change.path, [])
        if earlier and earlier[-1].new == change.old:
            earlier[-1] = earlier[-1]._replace(new=change.new)
        else:
            earlier.append(change)
    return [change for of_a_file in by_path.values() for change in of_a_file if change.old != change.new]


def make(git: Git, tree: str, message: str, seconds: float) -> str:
    """Returns why there is no commit, if there is none. The user's index is not read, so what they have staged stays out."""
    with snapshot.scratch_index(git, tree) as scratch:
        _keep_sparse(git, scratch)
        scratch.run("update-index", "-q", "--refresh")  # or a hook would take every file for changed
        return try_to_commit(scratch, message, seconds, "--cleanup=whitespace")


def _keep_sparse(git: Git, scratch: Git) -> None:
    """Mark the files outside a sparse checkout, or hooks would take them for deleted and a partial clone fetch them."""
    skipped = {row[2:] for row in git("ls-files", "-t", "-z").split("\0") if row.startswith("S ")}
    if skipped:
        marked = sorted(skipped.intersection(scratch("ls-files", "-z").split("\0")))
        scratch("update-index", "--skip-worktree", "-z", "--stdin", stdin=nul_separated(marked))


def catch_up_index(git: Git, old_head: str, whole: list[str]) -> None:
    """Give the index what was committed, and keep what the user has staged. It can be repeated."""
    head = git.resolve("HEAD") or git("mktree")
    index = Replay(git, git.write_tree())
    for change in checkpoint.between_trees(git, old_head or git("mktree"), head):
        index.apply(change)
    committed = checkpoint.files_of(git, head)
    for path in whole:
        index.force(FileChange(path, None, committed.get(path)))
    git("update-index", "--replace", "-z", "--index-info", stdin=index.index_entries())
    git.run("update-index", "-q", "--refresh")


def path_in(git: Git, path: str) -> str:
    """As git writes it."""
    return os.path.relpath(path, os.path.realpath(git.folder)).replace(os.sep, "/")
