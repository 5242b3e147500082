"""Knowing which of a run's checkpoints have been pruned. It goes by their refs, as git discards the commits later."""

from __future__ import annotations

from ...core.errors import Error
from ...core.git import Git
from ..record.entries import SessionEntry
from ..record.run_record import RunRecord
from . import checkpoint


def sessions(record: RunRecord) -> set[int]:
    """The numbers of those that had a checkpoint, and no longer have."""
    had_one = {number for number, session in record.history.sessions.items() if session.before}
    if not had_one:
        return set()
    try:
        refs = Git(record.history.latest.worktree)("for-each-ref", "--format=%(refname)", checkpoint.ref(record.id, ""))
    except Error:  # its work tree is gone, which says nothing of the refs
        return set()
    names = set(refs.splitlines())
    return {number for number in had_one if checkpoint.ref(record.id, number) not in names}


def refuse(record: RunRecord, needed: list[SessionEntry], consequence: str) -> None:
    """Raises an Error if any of these sessions' checkpoints is pruned."""
    gone = sessions(record)
    if gone.isdisjoint(session.number for session in needed):
        return
    is_all = gone == record.history.sessions.keys()
    which = f"run {record.id}" if is_all else f"run {record.id} up to session {max(gone)}"
    fix = f"To see which files each session changed: context-md runs show {record.id}"
    raise Error(f"The checkpoints of {which} were pruned, so {consequence}.", fix)
