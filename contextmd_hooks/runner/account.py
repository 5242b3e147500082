"""Putting a session in the run's record, with a checkpoint of the files at its start and at its end."""

from __future__ import annotations

from collections import Counter
from typing import Any

from ..checks import project_files
from ..claude import transcript
from ..claude.stream import Stream
from ..core import paths, text
from ..core.errors import Error, fact_of
from ..core.git import Git
from ..core.redact import redact
from ..session.loop import success
from ..session.state.records import Loop, Work
from ..session.state.store import Session
from ..session.words import markers
from .checkpoints import checkpoint, outcomes
from .checkpoints.checkpoint import FileChange
from .record import entries, events
from .record.entries import SessionEntry, Subject
from .record.run_record import RunRecord
from .results import ItemResult

_LONGEST_NOTE = 20_000
_MOST_DENIALS = 20


def open_session(record: RunRecord, subject: Subject, session_id: str, heard: int) -> SessionEntry:
    with record.lock:  # jobs in parallel must not take the same number
        number = record.history.next_number()
        before = _take_checkpoint(record, subject, number)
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


def add_to_last_session(record: RunRecord, item: ItemResult, changes: list[FileChange]) -> None:
    """What was changed for an item after its last session counts as that one's, so that an undo takes it back."""
    entry = record.history.last_for(item)
    if not entry or not entry.after or not changes:
        return
    try:
        fields = outcomes.with_more(entry, checkpoint.ref(record.id, entry.number), changes)
    except (Error, OSError) as error:
        record.add_if_possible(events.DETAIL, text=f"the tick is not in the checkpoint: {fact_of(error)}")
        return
    record.add_if_possible(events.SESSION_AMENDED, number=entry.number, **fields)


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
    """As `diffs.stat` gives them. Empty if there are no checkpoints."""
    if not any(session.after for session in sessions):
        return {}
    try:
        return outcomes.of_a_run(Git(record.history.latest.worktree), sessions)
    except (Error, OSError):
        return {}


def _about_the_files(record: RunRecord, entry: SessionEntry, killed_at: float) -> dict[str, object]:
    try:
        return outcomes.of_a_session(entry, checkpoint.ref(record.id, entry.number), killed_at)
    except (Error, OSError) as error:
        _warn(record, entry.number, error)
        return {}


def _take_checkpoint(record: RunRecord, subject: Subject, number: int) -> str:
    git = project_files.around(paths.find_project(subject.start_dir)).git
    if git is None:
        return ""
    try:
        # An issue's conflicts are the run's own doing, and an undo must not put their markers back.
        return checkpoint.take(git, checkpoint.ref(record.id, number), without_conflicts=bool(subject.issue))
    except (Error, OSError) as error:
        _warn(record, number, error)
        return ""


def _warn(record: RunRecord, number: int, error: Exception) -> None:
    warning = f"warning: session {number} has no checkpoint, so it cannot be undone: {text.line(fact_of(error), 300)}"
    record.add_if_possible(events.NOTE, text=warning)
