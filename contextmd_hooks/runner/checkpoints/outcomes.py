"""What a session or a run has done to the work tree, as the record stores it."""

from __future__ import annotations

import dataclasses
import os
from typing import Any

from ...core.git import Git
from ..record.entries import SessionEntry
from . import brought_in, checkpoint, diffs
from .checkpoint import FileChange
from .replay import Replay

_MOST_LEFT_OUT = 200


def of_a_session(entry: SessionEntry, ref: str, killed_at: float) -> dict[str, object]:
    """Take its last checkpoint. Returns fields for its entry."""
    git = Git(entry.subject.worktree)
    start = brought_in.add_to_start(git, entry.before, entry.started)
    after = checkpoint.take(git, ref, start.checkpoint, ends_at=killed_at)
    return {
        "before": start.checkpoint,
        "after": after,
        "changes": diffs.stat(git, [dataclasses.replace(entry, before=start.checkpoint, after=after)]),
        "left_out": _left_out(git, entry.before, start.checkpoint, after)[:_MOST_LEFT_OUT],
        "commits_brought_in": start.commits,
        "git_changes": _git_changes(checkpoint.about(git, entry.before), checkpoint.about(git, after)),
    }


def with_more(entry: SessionEntry, ref: str, changes: list[FileChange]) -> dict[str, object]:
    """Make further changes in its last checkpoint. Returns fields for its entry."""
    git = Git(entry.subject.worktree)
    replay = Replay(git, entry.after)
    for change in changes:
        replay.apply(change)
    after = checkpoint.commit(git, replay.tree(), checkpoint.about(git, entry.after), entry.before)
    git.move_own_ref(ref, after)
    return {"after": after, "changes": diffs.stat(git, [dataclasses.replace(entry, after=after)])}


def of_a_run(git: Git, sessions: list[SessionEntry]) -> dict[str, Any]:
    changes = diffs.stat(git, sessions)
    return {**changes, "uncommitted_deleted": _uncommitted_deleted(git, sessions, changes)}


def _git_changes(before: checkpoint.About, after: checkpoint.About) -> list[str]:
    """What a diff of the files does not show."""
    found = []
    if after.branch != before.branch:
        found.append(f"switched from {before.branch or 'a detached HEAD'} to {after.branch or 'a detached HEAD'}")
    if after.stash != before.stash:
        found.append("changed the stash: see git stash list")
    return found


def _left_out(git: Git, first: str, *later: str) -> list[str]:
    """The files that are known to have changed, although the checkpoints do not show it."""
    at_first = checkpoint.about(git, first)
    reasons: dict[str, str] = {}
    for each in later:
        reasons |= checkpoint.about(git, each).left_out
    reasons = {path: reason for path, reason in reasons.items() if path not in at_first.left_out}
    for path in [*at_first.left_out, *at_first.ignored]:
        if not os.path.lexists(os.path.join(git.folder, path)):
            reasons[path] = "deleted"
    return [f"{path} ({reason})" for path, reason in reasons.items()]


def _uncommitted_deleted(git: Git, sessions: list[SessionEntry], changes: dict[str, Any]) -> list[str]:
    """The files that the user had, that no commit holds, and that are gone."""
    deleted = [file["path"] for file in changes["files"] if file["deleted"]]
    if not deleted or sessions[0].subject.issue or not sessions[0].before:
        return []
    head = checkpoint.about(git, sessions[0].before).head
    committed = checkpoint.files_of(git, head) if head else {}
    return [path for path in deleted if path not in committed]
