"""What some sessions changed, without what the user changed between them."""

from __future__ import annotations

import dataclasses
from typing import Any, NamedTuple

from ...core.git import Git
from ..record.entries import SessionEntry
from . import brought_in, checkpoint
from .replay import Replay

_MOST_FILES_LISTED = 200


class Span(NamedTuple):
    """Two trees to compare."""

    old: str
    new: str


def up_to_now(session: SessionEntry) -> SessionEntry:
    """A session that is still at work, as if it had just ended. Any other is returned as it is."""
    if session.ended or not session.before:
        return session
    git = Git(session.subject.worktree)
    start = brought_in.add_to_start(git, session.before, session.started)
    return dataclasses.replace(session, before=start.checkpoint, after=checkpoint.take(git, name=""))


def spans(git: Git, sessions: list[SessionEntry]) -> list[Span]:
    """One for each work tree that they worked in, and so one for each issue."""
    replays: dict[str, Replay] = {}
    for session in sessions:
        if not (session.before and session.after):
            continue
        worktree = session.subject.worktree
        if worktree not in replays:
            replays[worktree] = Replay(git, session.before)
        for change in checkpoint.between(git, session.before, session.after):
            if not replays[worktree].apply(change):
                replays[worktree].force(change)
    return [Span(replay.start, replay.tree()) for replay in replays.values() if replay.changes()]


def patch(git: Git, found: list[Span], *options: str) -> bytes:
    return b"".join(git.patch(*span, *options) for span in found)


def stat(git: Git, sessions: list[SessionEntry]) -> dict[str, Any]:
    """It has `files_changed`, `lines_added`, `lines_removed`, and the first `files` with their own counts."""
    listed = []
    for span in spans(git, sessions):
        deleted = {change.path for change in checkpoint.between_trees(git, *span) if change.new is None}
        listed += [{**count._asdict(), "deleted": count.path in deleted} for count in git.line_counts(*span)]
    return {
        "files_changed": len(listed),
        "lines_added": _total(listed, "added"),
        "lines_removed": _total(listed, "removed"),
        "files": listed[:_MOST_FILES_LISTED],
    }


def _total(listed: list[dict[str, Any]], name: str) -> int:
    return sum(file[name] for file in listed)
