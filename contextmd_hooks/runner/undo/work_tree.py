"""Making changes in a work tree, around what the user has changed there."""

from __future__ import annotations

import os
import posixpath
import stat
from contextlib import suppress
from typing import NamedTuple

from ...core import files, paths, snapshot
from ...core.git import Git, nul_separated
from ..checkpoints import checkpoint
from ..checkpoints.checkpoint import FileChange, Version
from ..checkpoints.replay import Replay


class Outcome(NamedTuple):
    """`runs undo --json` prints these fields."""

    folder: str
    # The ref that holds the files as they were.
    snapshot: str
    changed: list[str]
    # The files that are left alone, because someone else has changed the same lines.
    kept: list[str]


def change(git: Git, changes: list[FileChange], snapshot_ref: str, own_folders: list[str]) -> Outcome:
    """A file gets all of its changes or none. `own_folders` are the user's, and stay although they are emptied."""
    start = checkpoint.take(git, snapshot_ref)
    left_out = checkpoint.about(git, start).left_out
    replay = Replay(git, start)
    kept = set()
    for each in changes:
        if each.path in kept or each.path in left_out or not replay.apply(each):
            kept.add(each.path)
            replay.forget(each.path)

    made = _write(git, replay, own_folders)
    _unstage(git, made)
    kept.update(each.path for each in replay.changes() if each not in made)
    return Outcome(git.folder, snapshot_ref, sorted(each.path for each in made), sorted(kept))


def _write(git: Git, replay: Replay, own_folders: list[str]) -> list[FileChange]:
    """Each file is looked at again, as git may ignore one that is in the way."""
    made = []
    # Deletions first: they may clear the way for a folder or file of the same name.
    for each in sorted(replay.changes(), key=lambda each: each.new is not None):
        if snapshot.current_id(git, each.path) not in (_id(each.old), _id(each.new)):
            continue
        made.append(each)
        if each.new is None:
            _delete(git.folder, each.path, own_folders)

    # Git writes a file anew, and knows of no permission but the one to run it.
    edited = [os.path.join(git.folder, each.path) for each in made if _keeps_its_mode(each)]
    modes = {path: stat.S_IMODE(os.stat(path).st_mode) for path in edited}
    with snapshot.scratch_index(git, replay.tree()) as scratch:
        to_write = [each.path for each in made if each.new]
        scratch("checkout-index", "--force", "-z", "--stdin", stdin=nul_separated(to_write))
    for path, mode in modes.items():
        os.chmod(path, mode)
    return made


def _keeps_its_mode(change: FileChange) -> bool:
    if change.old is None or change.new is None:
        return False
    return change.old.mode == change.new.mode and change.new.mode in checkpoint.REGULAR_MODES


def _id(version: Version | None) -> str:
    return version.id if version else ""


def _delete(root: str, path: str, own_folders: list[str]) -> None:
    files.remove(os.path.join(root, path))
    folder = posixpath.dirname(path)
    with suppress(OSError):  # the folder holds something else
        while folder and not f"{folder}/".startswith(tuple(own_folders)):
            full_path = os.path.join(root, folder)
            if paths.inside(os.getcwd(), full_path):
                return
            os.rmdir(full_path)
            folder = posixpath.dirname(folder)


def _unstage(git: Git, made: list[FileChange]) -> None:
    """What a session had staged would otherwise go into the next commit. The user's own staging has other content."""
    if not git.resolve("HEAD"):
        return
    staged = {each.path: each.new for each in checkpoint.staged(git)}
    names = [each.path for each in made if each.path in staged and staged[each.path] == each.old]
    if names:
        options = ("--quiet", "--pathspec-from-file=-", "--pathspec-file-nul")
        git.using(GIT_LITERAL_PATHSPECS="1").run("reset", *options, stdin=nul_separated(names))
