"""Taking a checkpoint, and reading what differs between two. Neither touches the index or a branch.

A checkpoint is a commit of the files as they are. Its message lists the files that exist but that it does not hold,
so that one which a later checkpoint holds is not taken for new.
"""

from __future__ import annotations

import os
from typing import NamedTuple

from ...checks import project_files
from ...core import fastjson, paths, snapshot
from ...core.git import OWN_IDENTITY, Change, Git

_REFS = "refs/context/runs"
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


class Unseen(NamedTuple):
    """The files that a checkpoint says nothing about."""

    # The reason for each, by its path.
    left_out: dict[str, str]
    # A folder ends with a slash.
    ignored: list[str]

    def is_ignored(self, path: str) -> bool:
        return any(path == name or (name.endswith("/") and path.startswith(name)) for name in self.ignored)


def ref(run_id: str, name: object) -> str:
    return f"{_REFS}/{run_id}/{name}"


def take(git: Git, name: str, parent: str = "", *, ends_at: float = 0) -> str:
    """Commit the files, to the ref `name` if there is one. With `ends_at`, one that has changed since then is left out."""
    listing = git("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignored=matching")
    found = [Change(entry[:2], entry[3:]) for entry in listing.split("\0") if entry]
    found = [change for change in found if project_files.is_work(change.path) or _is_tracked(change)]
    tree = snapshot.tree_with(git, [change for change in found if change.status != _IGNORED])

    left_out = dict(map(_path_and_reason, tree.left_out))
    if ends_at and parent:
        changed = [change.path for change in between_trees(git, parent, tree.id)]
        left_out |= {path: "changed after the run was killed" for path in changed if _modified(git, path) > ends_at}
    unseen = Unseen(left_out, [change.path for change in found if change.status == _IGNORED])

    message = f"Checkpoint {name.removeprefix(_REFS + '/')}\n\n{fastjson.dumps(unseen._asdict())}\n"
    parents = ["-p", parent] if parent else []
    as_contextmd = git.using(**OWN_IDENTITY)
    commit = as_contextmd("commit-tree", "--no-gpg-sign", *parents, tree.id, stdin=message.encode())
    if name:
        as_contextmd("update-ref", name, commit)
    return commit


def _is_tracked(change: Change) -> bool:
    return not change.is_untracked and change.status != _IGNORED


def _path_and_reason(entry: str) -> tuple[str, str]:
    path, _, reason = entry.removesuffix(")").rpartition(" (")
    return path, reason


def _modified(git: Git, path: str) -> float:
    full_path = os.path.join(git.folder, path)
    return os.lstat(full_path).st_mtime if os.path.lexists(full_path) else 0


def unseen_by(git: Git, commit: str) -> Unseen:
    last_line = git("cat-file", "commit", commit).rpartition("\n")[2]
    fields = fastjson.loads(last_line)
    return Unseen(fields["left_out"], fields["ignored"])


def between(git: Git, before: str, after: str) -> list[FileChange]:
    """What was really changed between two checkpoints. The queue is the run's own to change, so it is not listed."""
    unseen_before = unseen_by(git, before)
    unseen_after = unseen_by(git, after)

    def is_real(change: FileChange) -> bool:
        if change.path in unseen_before.left_out or change.path in unseen_after.left_out:
            return False
        if change.old and change.new:
            return True
        # It may only have come into git's view, or gone out of it.
        unseen_when_absent = unseen_after if change.old else unseen_before
        return project_files.is_work(change.path) and not unseen_when_absent.is_ignored(change.path)

    changes = between_trees(git, before, after)
    return [change for change in changes if is_real(change) and not f"/{change.path}".endswith(_QUEUE)]


def between_trees(git: Git, old: str, new: str) -> list[FileChange]:
    return _parse_changes(git("diff-tree", "-r", "-z", "--no-renames", old, new))


def staged(git: Git) -> list[FileChange]:
    return _parse_changes(git("diff-index", "--cached", "-z", "--no-renames", "HEAD", "--"))


def _parse_changes(listing: str) -> list[FileChange]:
    # Git prints two fields for each file: ":<old mode> <new mode> <old id> <new id> <status>", and the path.
    fields = listing.split("\0")
    changes = []
    for summary, path in zip(fields[::2], fields[1::2]):
        old_mode, new_mode, old_id, new_id, _ = summary.removeprefix(":").split()
        if _SUBMODULE not in (old_mode, new_mode):
            changes.append(FileChange(path, _version(old_mode, old_id), _version(new_mode, new_id)))
    return changes


def _version(mode: str, object_id: str) -> Version | None:
    return Version(mode, object_id) if object_id.strip("0") else None


def files_of(git: Git, commit: str) -> dict[str, Version]:
    found = {}
    for entry in filter(None, git("ls-tree", "-r", "-z", commit).split("\0")):
        about, _, path = entry.partition("\t")
        mode, _, object_id = about.split()
        found[path] = Version(mode, object_id)
    return found
