"""A job's sessions: preparing each, running it, and keeping what it leaves."""

from __future__ import annotations

import time
import uuid

from ..claude import headless, transcript
from ..claude.stream import Stream
from ..core import paths
from ..core.errors import Error, describe
from ..core.redact import redact
from ..session.events.actions import handoffs, loops
from ..session.handoff import carried
from ..session.loop import new_loop
from ..session.state import loop_state
from ..session.state.records import Loop, Work
from ..session.state.store import Session
from . import account, final_check, first_look, launching, opening
from .activity import Activity
from .assignment import Assignment
from .attempts import Attempts
from .ended_session import EndedSession, was_accepted
from .record import entries
from .record.entries import SessionEntry
from .run_notes import NewNotes
from .watch import Watcher


class Sessions:
    def __init__(self, assignment: Assignment, activity: Activity, attempts: Attempts) -> None:
        self._assignment = assignment
        self._run = assignment.run
        self._journal = assignment.journal
        self._subject = assignment.subject
        self._activity = activity
        self._attempts = attempts
        self._has_looked = False

    def run_one(self) -> tuple[Session, EndedSession, Watcher]:
        self._run.count_session()
        session, entry = self._prepare_session()
        watcher = Watcher(self._run, session, entry, self._activity, self._assignment.stop_reason)
        new_notes = NewNotes(session)
        exited = self._run_claude(session, watcher)

        session = Session(session.id)  # read afresh, because its hooks have written to it
        loop = self.close(session)
        self._run.record.refresh()
        try:
            if was_accepted(loop) and final_check.is_needed(loop, entry, exited.left_something_running):
                final_check.run_again(self._run, session, loop)
        finally:
            ended_for = watcher.set_aside_reason or watcher.restart_reason
            ended = EndedSession(session.state, loop, exited, ended_for, run_is_stopping=bool(self._run.stop))
            self._assignment.escort.session_has_ended()
            self._account_for(session, entry, ended, new_notes)
        return session, ended, watcher

    def put_aside(self) -> None:
        """The work is left unfinished."""
        if self._has_looked:
            progress = self._assignment.progress()
            first_look.put_aside(progress, self._assignment.project)
            self._assignment.save_progress(progress)

    def _prepare_session(self) -> tuple[Session, SessionEntry]:
        """Store a new session's state, loop and opening words, for its hooks to find."""
        session = Session(str(uuid.uuid4()), settings=self._run.settings)
        session.start_dir = self._subject.start_dir
        with session.edit() as state:
            state.run = True
            state.start_dir = self._subject.start_dir

        loop = self._new_loop(session)
        if not self._has_looked:
            self._take_first_look(session, loop)
        progress = self._assignment.progress()
        progress.accepted_with = ""
        loop_state.begin_work(loop, Work(**progress.known))
        session.save_loop(loop)
        self._journal.data.notes = self._journal.data.notes or f"{self._run.record.id}-run"
        carried.share_notes(session, self._journal.data.notes, paths.handoffs_dir(self._run.project))
        heard = opening.write(self._assignment, session, loop, progress, self._session_to_resume())

        self._journal.data.latest[self._assignment.key] = session.id
        self._assignment.save_progress(progress)
        self._run.raise_if_halted()  # the session's hooks see only what is asked from now on
        self._assignment.escort.session_begins()
        entry = account.open_session(self._run.record, self._subject, session.id, heard)
        self._activity.number = entry.number
        return session, entry

    def _new_loop(self, session: Session) -> Loop:
        assignment = self._assignment
        loop = new_loop.prepare(session, self._run.options.mode, self._subject.task, assignment.until, assignment.check)
        loop.timeout = assignment.timeout or loop.timeout
        loop.gateReport = assignment.gated.report if assignment.gated else ""
        loop.plan = self._subject.plan
        loop.planSteps = assignment.plan_steps
        if self._subject.writes_the_plan:  # no method of building applies yet, and no check of what is built
            loop.mode = "ralph"
            loop.checks = []
        return loop

    def _take_first_look(self, session: Session, loop: Loop) -> None:
        self._activity.show("starting")
        progress = self._assignment.progress()
        first_look.take(self._run, session, loop, self._assignment.gated, progress)
        self._assignment.save_progress(progress)
        self._attempts.note_files()
        self._has_looked = True

    def _session_to_resume(self) -> Session | None:
        session_id = self._journal.data.source.get(self._assignment.key)
        if not session_id:
            return None
        session = Session(session_id)
        is_still_stored = session.state.start_dir
        return session if is_still_stored else None

    def _run_claude(self, session: Session, watcher: Watcher) -> headless.Exit:
        run = self._run
        if run.last_session_ended:
            run.log(f"{time.monotonic() - run.last_session_ended:.3f} s since the previous session ended")
        launch = headless.Launch(
            program=run.options.claude,
            arguments=self._assignment.arguments,
            budget_usd=run.budget_for_a_session(),
            session_id=session.id,
            start_dir=self._subject.start_dir,
            env=self._assignment.env,
            prompt=self._assignment.prompt,
            prompt_file=session.file("prompt.txt"),
        )

        def may_go_on(stream: Stream) -> bool:
            self._assignment.escort.session_is_live()
            return watcher.may_go_on(stream)

        exited = launching.run_session(run, launch, may_go_on)
        run.last_session_ended = exited.stream.ended
        return exited

    def close(self, session: Session) -> Loop:
        """Return the loop as the session left it. If the session did any work, the next one starts from that."""
        loop = session.latest_loop() or Loop()
        progress = self._assignment.progress()
        if transcript.has_reply(session.transcript):
            self._journal.data.source[self._assignment.key] = session.id
            progress.was_undone = False
        if progress.known and loop.work:
            progress.known = loop.work
        self._assignment.save_progress(progress)
        loops.end(session, loop_state.HANDED_OFF, "its session is over.")
        if self._journal.data.source.get(self._assignment.key) == session.id:
            self._save_handoff(session)
        return loop

    def _save_handoff(self, session: Session) -> None:
        """Also when its item is done, so that its words are in a journal and its decisions reach the later items."""
        try:
            handoffs.bring_up_to_date(session)
        except (Error, OSError) as error:
            self._run.note(f"warning: no handoff was saved: {describe(error)}")

    def _account_for(self, session: Session, entry: SessionEntry, ended: EndedSession, new_notes: NewNotes) -> None:
        stream = ended.exit.stream
        fields = account.about_the_session(session, ended.loop, stream, ended.outcome)
        if ended.outcome == entries.FAILED:
            fields["reason"] = redact(ended.why_it_failed())
        fields["progress"] = vars(self._assignment.progress().for_the_record())
        with self._run.record.lock:
            fields["notes_added"] = new_notes.added(self._run.record.history)
        fields["notes_file"] = new_notes.path
        account.close_session(self._run.record, entry, fields)
        self._run.session_over(stream.cost, counts=not stream.was_turned_away)
