"""Closing the record of a runner that was killed. Whichever command next looks at the run does so."""

from __future__ import annotations

from contextlib import suppress

from ..claude import headless, transcript
from ..claude.spending import Spending
from ..core import locks
from ..core.errors import Error
from ..session.events.actions import loops
from ..session.queue.queue_file import Queue
from ..session.state import loop_state
from ..session.state.store import Session
from . import account, queue_guard
from .journal import JournalFile
from .record import entries, events
from .record.entries import SessionEntry
from .record.run_record import RunRecord

KILLED = "killed"
# The runner's last heartbeat is up to this much older than its death.
_MARGIN_SECONDS = 0.5


def settle_if_dead(record: RunRecord) -> None:
    """For a command that only looks, and so must work where it cannot write."""
    if record.history.latest.status or record.is_live:
        return
    with suppress(Error, OSError), locks.Lock(record.folder, timeout=2):
        settle(record)


def settle(record: RunRecord) -> None:
    """Call this with the record's lock held."""
    record.refresh()
    history = record.history
    if not history.invocations or history.latest.status:
        return
    killed_at = record.last_alive + _MARGIN_SECONDS
    for entry in list(history.sessions.values()):
        if entry.outcome == entries.WORKING:
            _close(record, entry, killed_at)
    for path in {entry.subject.queue for entry in history.sessions.values() if entry.subject.queue}:
        queue_guard.put_right(record, Queue(path), killed_at)

    changes = account.changes_of_the_run(record, history.standing())
    message = "The run's process was killed."
    record.add_if_possible(events.ENDED, status=KILLED, message=message, changes=changes, ended=record.last_alive)


def _close(record: RunRecord, entry: SessionEntry, killed_at: float) -> None:
    headless.end_leftovers(entry.session_id)
    session = Session(entry.session_id)
    loops.end(session, loop_state.HANDED_OFF, "its run was killed.")
    spending = Spending()
    spending.read_transcript(session.transcript)
    journal = JournalFile(entry.subject.worktree, entry.subject.journal)
    fields = {
        "outcome": entries.KILLED,
        "has_work": transcript.has_reply(session.transcript),
        "progress": vars(journal.progress(journal.key_of(entry.subject.task)).for_the_record()),
        "tokens": max(entry.tokens, spending.tokens),
        "cost_usd": max(entry.cost_usd, spending.usd),
        "cost_is_estimated": True,
    }
    account.close_session(record, entry, fields, killed_at)
