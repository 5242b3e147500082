"""Putting a session in the run's record, with a checkpoint of the files at its start and at its end."""

from __future__ import annotations

import dataclasses
import os
from collections import Counter
from typing import Any

from ..checks import project_files
from ..claude import transcript
from ..claude.stream import Stream
from ..core import text
from ..core.errors import Error, fact_of
from ..core.git import Git
from ..core.redact import redact
from ..session.loop import success
from ..session.state.records import Loop, Work
from ..session.state.store import Session
from ..session.words import markers
from .checkpoints import brought_in, checkpoint, diffs
from .record import entries, events
from .record.entries import SessionEntry, Subject
from .record.run_record import RunRecord

_LONGEST_NOTE = 20_000
_MOST_DENIALS = 20
_MOST_LEFT_OUT = 200


def open_session(record: RunRecord, subject: Subject, session_id: str, heard: int) -> SessionEntry:
    with record.lock:  # jobs in parallel must not take the same number
        number = record.history.next_number()
        before = _take_checkpoint(record, subject.worktree, number)
        about = subject._asdict()
        record.add_if_possible(
            events.SESSION_STARTED, number=number, session_id=session_id, about=about, heard=heard, before=before
        )
        return record.history.sessions[number]


def close_session(record: RunRecord, entry: SessionEntry, fields: dict[str, object], killed_at: float = 0) -> None:
    """`fields` are those of the entry."""
    if killed_at:
        fields = {**fields, "ended": max(killed_at, entry.started)}
    about_files = _about_the_files(record, entry, killed_at) if entry.before else {}
    record.add_if_possible(events.SESSION_ENDED, number=entry.number, **about_files, **fields)


def about_the_session(session: Session, loop: Loop, stream: Stream, outcome: str) -> dict[str, object]:
    """The fields of an entry that a session's stream and loop give."""
    if not stream.turn_is_over:
        stream.spending.read_transcript(session.transcript)
    work = Work(**loop.work)
    denied = Counter((call.tool, call.description) for call in stream.denied_calls.values())
    gave_up_asking = outcome == entries.FAILED and any(map(markers.needs_the_user, stream.closing_words))
    asks = outcome == entries.BLOCKED or gave_up_asking
    # A model that is sent back with its question unanswered may then only refer to it.
    questions = list(filter(markers.needs_the_user, stream.closing_words)) if asks else []
    replies = [*questions, stream.last_words]
    note = "\n\n".join(dict.fromkeys(map(markers.in_plain_words, replies)))
    return {
        "outcome": outcome,
        "note": text.clip(redact(note), _LONGEST_NOTE),
        "asks": asks,
        "has_work": transcript.has_reply(session.transcript),
        "was_turned_away": stream.was_turned_away,
        "denied": [{"tool": tool, "call": call, "times": n} for (tool, call), n in denied.most_common(_MOST_DENIALS)],
        "changed_tests": work.changed_tests,
        "doubt": success.doubt(work) if work.doubt else "",
        "open_boxes": work.open_boxes,
        "tokens": stream.spending.tokens,
        "cost_usd": stream.cost,
        "cost_is_estimated": stream.cost_is_estimated,
    }


def changes_of_the_run(record: RunRecord, sessions: list[SessionEntry]) -> dict[str, Any]:
    """A `Stat`. Empty if there are no checkpoints."""
    if not any(session.after for session in sessions):
        return {}
    try:
        git = Git(record.history.latest.worktree)
        changes = diffs.stat(git, sessions)
        return {**changes, "uncommitted_deleted": _uncommitted_deleted(git, sessions, changes)}
    except (Error, OSError):
        return {}


def _uncommitted_deleted(git: Git, sessions: list[SessionEntry], changes: dict[str, Any]) -> list[str]:
    """The files that the user had, that no commit holds, and that are gone."""
    deleted = [file["path"] for file in changes["files"] if file["deleted"]]
    if not deleted or sessions[0].subject.issue or not sessions[0].before:
        return []
    head = checkpoint.about(git, sessions[0].before).head
    committed = checkpoint.files_of(git, head) if head else {}
    return [path for path in deleted if path not in committed]


def _about_the_files(record: RunRecord, entry: SessionEntry, killed_at: float) -> dict[str, object]:
    git = Git(entry.subject.worktree)
    try:
        start = brought_in.add_to_start(git, entry.before, entry.started)
        after = checkpoint.take(git, checkpoint.ref(record.id, entry.number), start.checkpoint, ends_at=killed_at)
        return {
            "before": start.checkpoint,
            "after": after,
            "changes": diffs.stat(git, [dataclasses.replace(entry, before=start.checkpoint, after=after)]),
            "left_out": _left_out(git, entry.before, start.checkpoint, after)[:_MOST_LEFT_OUT],
            "commits_brought_in": start.commits,
            "git_changes": _git_changes(checkpoint.about(git, entry.before), checkpoint.about(git, after)),
        }
    except (Error, OSError) as error:
        _warn(record, entry.number, error)
        return {}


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


def _take_checkpoint(record: RunRecord, worktree: str, number: int) -> str:
    git = project_files.around(worktree).git
    if git is None:
        return ""
    try:
        return checkpoint.take(git, checkpoint.ref(record.id, number))
    except (Error, OSError) as error:
        _warn(record, number, error)
        return ""


def _warn(record: RunRecord, number: int, error: Exception) -> None:
    warning = f"warning: session {number} has no checkpoint, so it cannot be undone: {text.line(fact_of(error), 300)}"
    record.add_if_possible(events.NOTE, text=warning)
