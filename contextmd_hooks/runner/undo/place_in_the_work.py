"""Setting a run's journals, queue and notes, so that it carries on from the end of a route."""

from __future__ import annotations

from ...core import paths
from ...session.queue.queue_file import Queue
from ...session.queue.queue_format import Item
from .. import first_look, run_notes
from ..journal import JournalFile, Progress
from ..record.entries import SessionEntry, Subject
from ..record.run_record import RunRecord
from ..results import SUCCESSES, ItemResult
from .route import Route


def is_taken_over(record: RunRecord) -> bool:
    """Whether the same command now belongs to a later run, which is unfinished."""
    return _journal_of(record).data.run not in ("", record.id)


def move(record: RunRecord, route: Route, items: list[ItemResult]) -> None:
    """`items` are as they stand at the end of the route."""
    _move_the_run(record, route, items)
    for subject in {session.subject.task: session.subject for session in route.sessions}.values():
        _move_an_item(subject, route.standing)
    _move_the_queue(route, record.history.latest.project)
    for session in route.taken_back:
        run_notes.take_out(session)
    for session in route.made_again:
        run_notes.put_back(session)


def finish(record: RunRecord) -> None:
    """The run is back at its end, so the same command begins another."""
    _journal_of(record).delete()


def _journal_of(record: RunRecord) -> JournalFile:
    latest = record.history.latest
    return JournalFile(latest.worktree, latest.journal)


def _finishers(sessions: list[SessionEntry]) -> list[SessionEntry]:
    return [session for session in sessions if session.finished_its_item]


def _move_the_run(record: RunRecord, route: Route, items: list[ItemResult]) -> None:
    finishers = _finishers(route.standing)
    journal = _journal_of(record)
    data = journal.data
    data.run = record.id
    data.start_commit = record.history.latest.start_commit
    data.finished = [item.as_json() for item in items if item.status in SUCCESSES]
    data.followed = [session.next_command for session in finishers if session.next_command]
    data.task_done = bool(data.finished)
    data.chain = finishers[-1].next_command if finishers else ""
    data.leaving = {}
    journal.save()


def _move_an_item(subject: Subject, standing: list[SessionEntry]) -> None:
    journal = JournalFile(subject.worktree, subject.journal)
    journal.forget(subject.task)
    key = journal.key_of(subject.task)

    sessions = _sessions_in_hand(subject, standing)
    progress = Progress(**sessions[-1].progress) if sessions else Progress()
    progress.was_undone = True
    with_work = [session for session in sessions if session.has_work]
    if with_work:
        journal.data.source[key] = with_work[-1].session_id
    # Otherwise a test that the undo has changed would pass for one that the user has corrected.
    first_look.put_aside(progress, paths.find_project(subject.start_dir))
    journal.save_progress(key, progress)


def _sessions_in_hand(subject: Subject, standing: list[SessionEntry]) -> list[SessionEntry]:
    """Those on the item since it was last finished, as a queue can hold the same text twice."""
    sessions: list[SessionEntry] = []
    for session in standing:
        if session.subject.task == subject.task:
            sessions = [] if session.finished_its_item else [*sessions, session]
    return sessions


def _move_the_queue(route: Route, project: str) -> None:
    project_queue = Queue(paths.project_queue(project))
    for session in _finishers(route.taken_back):
        if session.next_command:
            project_queue.drop(session.next_command)
        if session.subject.queue:
            _put_first(Queue(session.subject.queue), Item(session.subject.queue_entry))
    for session in _finishers(route.made_again):
        if session.subject.queue:
            Queue(session.subject.queue).drop(session.subject.task)
        if session.next_command:
            _put_first(project_queue, Item(session.next_command))


def _put_first(queue: Queue, item: Item) -> None:
    with queue.edit(keep_age=True) as items:
        items.insert(0, item)
