"""Taking a checkpoint, and reading what differs between two. Neither touches the index or a branch.

A checkpoint is a commit of the files as they are. Its message lists the files that exist but that it does not hold,
so that one which a later checkpoint holds is not taken for new.
"""

from __future__ import annotations

import os
from pathlib import PurePosixPath
from typing import NamedTuple

from ...checks import project_files
from ...core import fastjson, paths, saved_refs, snapshot
from ...core.git import OWN_IDENTITY, Change, Difference, Git

REGULAR_MODES = ("100644", "100755")
# Why a checkpoint leaves out a file.
IN_CONFLICT = "in conflict"

_IGNORED = "!!"
_QUEUE = f"/{paths.PLANNING}/queue.json"
_SUBMODULE = "160000"


class Version(NamedTuple):
    """A file's content, as git stores it."""

    mode: str
    id: str


class FileChange(NamedTuple):
    path: str
    # None where the file is absent.
    old: Version | None
    new: Version | None

    def reversed(self) -> FileChange:
        return FileChange(self.path, self.new, self.old)


class About(NamedTuple):
    """What a checkpoint's tree does not show."""

    # The files that it does not hold: the reason for each by its path, and those that git ignores.
    left_out: dict[str, str]
    ignored: list[str]
    # The folders that hold no tracked file, and may be empty. Here and in `ignored`, a folder ends with a slash.
    folders: list[str]
    head: str
    branch: str
    stash: str

    def is_ignored(self, path: str) -> bool:
        return any(path == name or (name.endswith("/") and path.startswith(name)) for name in self.ignored)


def ref(run_id: str, name: object) -> str:
    return f"{saved_refs.RUNS}{run_id}/{name}"


def take(
    git: Git,
    name: str,
    parent: str = "",
    *,
    ends_at: float = 0,
    doubts_deletions: bool = False,
    without_conflicts: bool = False,
) -> str:
    """Commit the files, to the ref `name` if there is one. With `ends_at`, one written since then is left out.

    Nothing says when a file was deleted. With `doubts_deletions`, it is left out if its folder has changed since then.
    """
    found = git.changes("--ignored=matching")
    found = [change for change in found if project_files.is_work(change.path) or _is_tracked(change)]
    tree = snapshot.tree_with(git, [change for change in found if change.status != _IGNORED])

    left_out = dict(map(_path_and_reason, tree.left_out))
    if without_conflicts:
        left_out |= dict.fromkeys(git.unresolved(), IN_CONFLICT)
    if ends_at:
        late = _written_since(git, parent, tree.id, ends_at, doubts_deletions)
        for path in late:
            is_there = os.path.lexists(os.path.join(git.folder, path))
            left_out[path] = f"{'changed' if is_there else 'perhaps deleted'} after the work was cut off"
    ignored = [change.path for change in found if change.status == _IGNORED]
    untracked = git("ls-files", "-z", "--others", "--directory", "--exclude-standard").split("\0")
    folders = [path for path in untracked if path.endswith("/")]

    facts = About(left_out, ignored, folders, git.resolve("HEAD"), git.branch(), git.resolve("refs/stash"))
    made = commit(git, tree.id, facts, parent)
    if name:
        git.move_own_ref(name, made)
    return made


def commit(git: Git, tree: str, facts: About, parent: str = "") -> str:
    message = f"Checkpoint of a run\n\n{fastjson.dumps(facts._asdict())}\n"
    parents = ["-p", parent] if parent else []
    return git.using(**OWN_IDENTITY)("commit-tree", "--no-gpg-sign", *parents, tree, stdin=message.encode())


def _is_tracked(change: Change) -> bool:
    return not change.is_untracked and change.status != _IGNORED


def _path_and_reason(entry: str) -> tuple[str, str]:
    path, _, reason = entry.removesuffix(")").rpartition(" (")
    return path, reason


def _written_since(git: Git, old: str, new: str, moment: float, doubts_deletions: bool) -> list[str]:
    """It goes by ctime, which `mv` and `cp -p` set too. Moving a folder sets only that of the folder."""
    old_folders = set(git("ls-tree", "-r", "-d", "-z", "--name-only", old).split("\0"))
    new_names = renames(git, old, new) if doubts_deletions else {}
    written = []
    for change in between_trees(git, old, new):
        new_folders = [str(folder) for folder in PurePosixPath(change.path).parents][:-1]
        names = [change.path, *(folder for folder in new_folders if folder not in old_folders)]
        if change.path in new_names:
            names.append(new_names[change.path])
        elif change.new is None and doubts_deletions:
            folders = map(str, PurePosixPath(change.path).parents)
            names.append(next(folder for folder in folders if os.path.isdir(os.path.join(git.folder, folder))))
        if any(_changed_at(os.path.join(git.folder, name)) > moment for name in names):
            written.append(change.path)
    return written


def renames(git: Git, old: str, new: str) -> dict[str, str]:
    """Each renamed file's new name, by its old one."""
    fields = git("diff-tree", "-r", "-z", "--find-renames", "--diff-filter=R", "--name-status", old, new).split("\0")
    return dict(zip(fields[1::3], fields[2::3]))


def _changed_at(path: str) -> float:
    return os.lstat(path).st_ctime if os.path.lexists(path) else 0


def about(git: Git, checkpoint: str) -> About:
    fields = fastjson.loads(git("cat-file", "commit", checkpoint).rpartition("\n")[2])
    return About(*(fields[name] for name in About._fields))


def between(git: Git, before: str, after: str) -> list[FileChange]:
    """What was really changed between two checkpoints. The queue is the run's own to change, so it is not listed."""
    about_before = about(git, before)
    about_after = about(git, after)

    def is_real(change: FileChange) -> bool:
        if change.path in about_before.left_out or change.path in about_after.left_out:
            return False
        if change.old and change.new:
            return True
        # It may only have come into git's view, or gone out of it.
        about_when_absent = about_after if change.old else about_before
        return project_files.is_work(change.path) and not about_when_absent.is_ignored(change.path)

    changes = between_trees(git, before, after)
    return [change for change in changes if is_real(change) and not f"/{change.path}".endswith(_QUEUE)]


def between_trees(git: Git, old: str, new: str) -> list[FileChange]:
    return _as_changes(git.differences("diff-tree", "-r", old, new))


def staged(git: Git) -> list[FileChange]:
    return _as_changes(git.differences("diff-index", "--cached", "HEAD", "--"))


def _as_changes(differences: list[Difference]) -> list[FileChange]:
    changes = []
    for each in differences:
        if _SUBMODULE in (each.old_mode, each.new_mode):
            continue
        old = Version(each.old_mode, each.old_id) if each.old_id else None
        new = Version(each.new_mode, each.new_id) if each.new_id else None
        changes.append(FileChange(each.path, old, new))
    return changes


def files_of(git: Git, checkpoint: str) -> dict[str, Version]:
    found = {}
    for entry in filter(None, git("ls-tree", "-r", "-z", checkpoint).split("\0")):
        about, _, path = entry.partition("\t")
        mode, _, object_id = about.split()
        found[path] = Version(mode, object_id)
    return found
