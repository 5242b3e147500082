"""Writes to a run's record, by the calls that the runner makes and by `runs say`."""

import os
import uuid
from pathlib import Path

from contextmd_hooks.claude import host
from contextmd_hooks.runner import account, killed
from contextmd_hooks.runner.journal import JournalFile, Progress
from contextmd_hooks.runner.record import catalog, entries, events, log
from contextmd_hooks.session.events import run_link
from contextmd_hooks.session.handoff import carried
from contextmd_hooks.session.state.store import Session

from .base import MARK, Writer, command, mark_of, words
from .commands import Command

_RUN = "20270101-0000-abcd"


def _record(world):
    return catalog.open_record(str(world.project), _RUN)


def _start(record, world):
    folders = dict.fromkeys(("project", "worktree", "start_dir"), str(world.project))
    record.add(events.STARTED, version=events.VERSION, work="a task", arguments=["run", "a task"], **folders)


def _begin_a_run(world):
    record = _record(world)
    with record.running():
        _start(record, world)


class Events(Writer):
    """The run goes on without an event that it cannot store."""

    weight = 6
    promises = False
    _DETAIL = "the log is written afresh for a command's first event, and appended to for this one"

    def __init__(self, world):
        super().__init__(world)
        _begin_a_run(world)

    def write(self, mark):
        record = _record(self.world)
        with record.running():
            record.listeners.append(log.Log(record, str(self.world.project)).write)
            record.add_if_possible(events.NOTE, text=words(mark))
            record.add_if_possible(events.DETAIL, text=self._DETAIL)

    def check_refusal(self, mark, refusal):
        raise AssertionError("the work matters more than its record")

    def marks(self):
        return [mark_of(event["text"]) for event in _record(self.world).events_so_far() if event["kind"] == events.NOTE]

    def check_recovery(self, found):
        lines = Path(log.path_of(str(self.world.project), _RUN)).read_text().splitlines()
        assert [mark_of(line.partition(" ")[2]) for line in lines if MARK.search(line)] == found
        assert lines[-1].partition(" ")[2] == self._DETAIL


class Journal(Writer):
    def _journal(self):
        return JournalFile(str(self.world.project), "a task")

    def write(self, mark):
        self._journal().save_progress(mark, Progress(last_failure=words(mark)))

    def marks(self):
        journal = self._journal()
        return [mark_of(journal.progress(key).last_failure) for key in journal.data.progress]


class Checkpoints(Writer):
    """A command closes the record of a killed runner, and then records a session that changes a file."""

    weight = 1
    promises = False

    def __init__(self, world):
        super().__init__(world)
        self.make_repository()

    def write(self, mark):
        project = str(self.world.project)
        record = _record(self.world)
        with record.running():
            killed.settle(record)
            _start(record, self.world)
            subject = entries.Subject(mark, mark, project, project, "a task")
            entry = account.open_session(record, subject, str(uuid.uuid4()), heard=0)
            self.world.write(mark, "")  # an empty file needs no room
            account.close_session(record, entry, {"outcome": entries.DONE})

    def marks(self):
        sessions = _record(self.world).history.standing()
        done = [session for session in sessions if session.outcome == entries.DONE and session.after]
        for session in done:
            assert [file["path"] for file in session.changes["files"]] == [session.subject.task]
        return [session.subject.task for session in done]

    def check_recovery(self, found):
        assert all(session.outcome != entries.WORKING for session in _record(self.world).history.standing())
        self.world.git("fsck", "--connectivity-only")


class Say(Command):
    weight = 6

    def __init__(self, world):
        super().__init__(world)
        _begin_a_run(world)

    def write(self, mark):
        command("runs", "say", words(mark))

    def marks(self):
        return [mark_of(said.text) for said in _record(self.world).history.said]


class Heard(Writer):
    """A session's hook takes what `runs say` has left in the record, and keeps it for the handoff."""

    weight = 2

    def __init__(self, world):
        super().__init__(world)
        _begin_a_run(world)
        os.environ[host.RUN_SESSION] = "listener"
        with Session("listener").edit() as state:
            state.run_record = _record(world).path

    def prepare(self, mark):
        super().prepare(mark)
        _record(self.world).add(events.SAID, text=mark, words=mark)

    def write(self, mark):
        assert mark in run_link.take_messages(Session("listener")).model

    def marks(self):
        return carried.load(Session("listener")).remarks

    def check_recovery(self, found):
        assert found == self.tried
