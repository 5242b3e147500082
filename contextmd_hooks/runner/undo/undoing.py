"""`runs undo`: the files first, and then the run's place in its work."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ...core import locks
from ...core.errors import Error
from ...session.queue import holding
from .. import account, killed, steering
from ..checkpoints import pruned
from ..record import events
from ..record.run_record import RunRecord
from ..run import HELD
from . import place_in_the_work, plan_marks, route, sessions_files, work_tree


@dataclass
class Undone:
    # The session to which another undo would lead back.
    way_back: int
    taken_back: list[int]
    made_again: list[int]
    folders: list[work_tree.Outcome] = field(default_factory=list)
    # The files that the sessions changed, but that their checkpoints could not hold.
    left_out: list[str] = field(default_factory=list)
    # The commits of others that they merged or pulled, whose changes stay.
    commits_brought_in: int = 0
    # The sessions made commits, which stay, so the undo is an uncommitted change on top of them.
    leaves_commits: bool = False
    reopened: list[int] = field(default_factory=list)
    # Merged work has been changed in the base's checkout, and no issue should start before that is committed.
    needs_a_commit: bool = False
    # Only the files were put back, because the run's command now belongs to a later run.
    is_taken_over: bool = False


def undo(record: RunRecord, number: int) -> Undone:
    steering.refuse_from_inside(record, "undo it")
    _check_possible(record, number)
    with _at_rest(record):
        _check_possible(record, number)
        undone = _move(record, number)
        if undone.needs_a_commit and record.is_live:
            steering.stop(record, now=True)
    return undone


def _check_possible(record: RunRecord, number: int) -> None:
    history = record.history
    if number and number not in history.sessions:
        raise Error(f"Run {record.id} has no session {number}.", f"context-md runs show {record.id}")
    on_the_way = route.to(history, number).sessions
    pruned.refuse(record, on_the_way, "nothing was undone")
    for session in on_the_way:
        if not session.before or (session.ended and not session.after):
            raise Error(f"Session {session.number} has no checkpoint. A run makes them only in a git repository.")


@contextmanager
def _at_rest(record: RunRecord) -> Iterator[None]:
    """No session works in the run's work tree meanwhile. A live run ends its sessions, waits, and then carries on."""
    history = record.history
    with record.undoing():
        record.refresh()
        if record.is_live and history.is_stopping:
            steering.stop(record, now=True)
        elif record.is_live:
            record.add(events.STOP_ASKED, now=True, status=HELD, message="")
        while record.is_live and not history.is_held:
            time.sleep(0.05)
            record.refresh()
        if record.is_live:
            yield
            return
        with holding.only_run(history.latest.worktree, f"in {history.latest.worktree}"), locks.Lock(record.folder):
            killed.settle(record)
            yield


def _move(record: RunRecord, number: int) -> Undone:
    history = record.history
    way = route.to(history, number)
    undone = Undone(
        way_back=max((session.number for session in history.standing()), default=0),
        taken_back=[session.number for session in reversed(way.taken_back)],
        made_again=[session.number for session in way.made_again],
        left_out=sorted({name for session in way.sessions for name in session.left_out}),
        commits_brought_in=sum(session.commits_brought_in for session in way.taken_back),
        is_taken_over=place_in_the_work.is_taken_over(record),
    )
    if not way.sessions:
        return undone

    with plan_marks.around_the_move(history, way):
        places, undone.folders, undone.reopened = sessions_files.move(record, way)
    bases = {places[session.number] for session in way.taken_back} - {each.subject.worktree for each in way.taken_back}
    undone.needs_a_commit = bool(bases)
    undone.leaves_commits = sessions_files.made_commits(record, way.taken_back)
    items = route.items_after(way, history.items)
    if not undone.is_taken_over:
        place_in_the_work.move(record, way, items)
    record.add(
        events.UNDONE,
        to=number,
        left_alone=[path for folder in undone.folders for path in folder.kept],
        to_commit={folder.folder: folder.changed for folder in undone.folders if folder.folder in bases},
        places={str(session): folder for session, folder in places.items()},
        items=[item.as_json() for item in items],
        changes=account.changes_of_the_run(record, way.standing),
    )
    if history.is_finished and not undone.is_taken_over:
        place_in_the_work.finish(record)
    return undone
