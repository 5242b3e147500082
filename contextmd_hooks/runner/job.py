"""One piece of work, carried through as many fresh sessions as it needs."""

from __future__ import annotations

import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field

from ..checks import tree_key
from ..claude import headless, transcript
from ..core import paths
from ..core.errors import Error, describe
from ..core.git import clean_environment
from ..core.redact import redact
from ..session.events.actions import handoffs, loops
from ..session.handoff import carried, resuming
from ..session.loop import new_loop
from ..session.state import loop_state
from ..session.state.records import Loop, Work
from ..session.state.store import Session
from . import account, final_check, first_look, launching, opening, review_brief, review_verdict, stops
from .activity import Activity
from .attempts import Attempts
from .backoff import Backoff
from .ended_session import EndedSession, was_accepted
from .first_look import Gated
from .journal import JournalFile
from .record import entries
from .record.entries import SessionEntry, Subject
from .results import SET_ASIDE, Ending
from .review_verdict import Verdict
from .reviewer import Reviewer
from .run import Run, Stop
from .run_notes import NewNotes
from .watch import Watcher


def _no_stop_reason() -> str:
    return ""


@dataclass
class Job:
    """Where a method returns `Ending | None`, None means that another session is needed."""

    run: Run
    journal: JournalFile
    subject: Subject
    # `until` ends the loop by itself. `check` runs in place of the project's checks when the model claims it is done.
    until: str = ""
    check: str = ""
    gated: Gated | None = None
    # For Claude Code, in place of the run's own.
    arguments: list[str] | None = None
    env: dict[str, str] = field(default_factory=clean_environment)
    # For the checks, in seconds. 0 leaves it to the settings.
    timeout: int = 0
    # Called a few times a second. A reason given here ends the job.
    stop_reason: Callable[[], str] = _no_stop_reason

    def __post_init__(self) -> None:
        self._key = self.journal.key_of(self.subject.task)
        self._project = paths.find_project(self.subject.start_dir)
        self._arguments = self.arguments or self.run.options.arguments
        self._activity = Activity(self.run, self.subject.item)
        self._backoff = Backoff(self.run, self._activity, self.stop_reason)
        label = self.subject.item if self.gated else ""
        self._attempts = Attempts(self.run, self.journal, self._key, self._project, label)
        self._has_looked = False
        self._last_start_lacked_hooks = False

    def work(self) -> Ending:
        """Raises Stop if the whole run must end; the journal then has what is needed to carry on."""
        ending = None
        try:
            ending = self._recover()
            while ending is None:
                ending = self._run_one_session()
            return ending
        finally:
            if self._has_looked and (ending is None or ending.status == SET_ASIDE):
                progress = self.journal.progress(self._key)
                first_look.put_aside(progress, self._project)
                self.journal.save_progress(self._key, progress)

    def _recover(self) -> Ending | None:
        """Pick up after a runner that was killed, perhaps just as its session succeeded."""
        session_id = self.journal.data.latest.get(self._key)
        if not session_id:
            return None
        headless.end_leftovers(session_id)
        session = Session(session_id)
        loop = self._close_session(session)
        if was_accepted(loop) and self._acceptance_still_holds(loop):
            return self._after_accepted(session, loop)
        return None

    def _acceptance_still_holds(self, loop: Loop) -> bool:
        accepted_with = self.journal.progress(self._key).accepted_with
        if not accepted_with:  # the runner was killed before it noted which files had passed
            return not loop.checks
        return accepted_with == self._files_and_checks()

    def _files_and_checks(self) -> str:
        settings = [self.run.settings[f"checks.{name}"] for name in ("build", "test", "lint")]
        return repr([tree_key.of(self._project), self.until, self.check, *settings])

    def _run_one_session(self) -> Ending | None:
        self.run.count_session()
        session, entry = self._prepare_session()
        watcher = Watcher(self.run, session, entry, self._activity, self.stop_reason)
        new_notes = NewNotes(session)
        exited = self._run_claude(session, watcher)

        session = Session(session.id)  # read afresh, because its hooks have written to it
        loop = self._close_session(session)
        self.run.record.refresh()
        try:
            if was_accepted(loop) and final_check.is_needed(loop, entry, exited.left_something_running):
                final_check.run_again(self.run, session, loop)
        finally:
            ended_for = watcher.set_aside_reason or watcher.restart_reason
            ended = EndedSession(session.state, loop, exited, ended_for, run_is_stopping=bool(self.run.stop))
            self._account_for(session, entry, ended, new_notes)

        if was_accepted(loop):
            return self._after_accepted(session, loop)
        self.run.raise_if_halted()
        if watcher.set_aside_reason:
            return Ending(SET_ASIDE, watcher.set_aside_reason)
        return self._after_unfinished(session, ended, watcher)

    def _prepare_session(self) -> tuple[Session, SessionEntry]:
        """Store a new session's state, loop and opening words, for its hooks to find."""
        session = Session(str(uuid.uuid4()), settings=self.run.settings)
        session.start_dir = self.subject.start_dir
        with session.edit() as state:
            state.run = True
            state.start_dir = self.subject.start_dir

        loop = new_loop.prepare(session, self.run.options.mode, self.subject.task, self.until, self.check)
        loop.timeout = self.timeout or loop.timeout
        loop.gateReport = self.gated.report if self.gated else ""
        if not self._has_looked:
            self._take_first_look(session, loop)
        progress = self.journal.progress(self._key)
        progress.accepted_with = ""
        loop_state.begin_work(loop, Work(**progress.known))
        session.save_loop(loop)
        self.journal.data.notes = self.journal.data.notes or f"{self.run.record.id}-run"
        carried.share_notes(session, self.journal.data.notes, paths.handoffs_dir(self.run.project))
        heard = opening.write(self.run, session, loop, self.subject.task, progress, self._session_to_resume())

        self.journal.data.latest[self._key] = session.id
        self.journal.save_progress(self._key, progress)
        self.run.raise_if_halted()  # the session's hooks see only what is asked from now on
        entry = account.open_session(self.run.record, self.subject, session.id, heard)
        self._activity.number = entry.number
        return session, entry

    def _take_first_look(self, session: Session, loop: Loop) -> None:
        self._activity.show("starting")
        progress = self.journal.progress(self._key)
        first_look.take(self.run, session, loop, self.gated, progress)
        self.journal.save_progress(self._key, progress)
        self._attempts.note_files()
        self._has_looked = True

    def _session_to_resume(self) -> Session | None:
        session_id = self.journal.data.source.get(self._key)
        if not session_id:
            return None
        session = Session(session_id)
        is_still_stored = session.state.start_dir
        return session if is_still_stored else None

    def _run_claude(self, session: Session, watcher: Watcher) -> headless.Exit:
        run = self.run
        if run.last_session_ended:
            run.log(f"{time.monotonic() - run.last_session_ended:.3f} s since the previous session ended")
        launch = headless.Launch(
            program=run.options.claude,
            arguments=self._arguments,
            budget_usd=run.budget_for_a_session(),
            session_id=session.id,
            start_dir=self.subject.start_dir,
            env=self.env,
            prompt=self.subject.task,
            prompt_file=session.file("prompt.txt"),
        )
        exited = launching.run_session(run, launch, watcher.may_go_on)
        run.last_session_ended = exited.stream.ended
        return exited

    def _close_session(self, session: Session) -> Loop:
        """Return the loop as the session left it. If the session did any work, the next one starts from that."""
        loop = session.latest_loop() or Loop()
        progress = self.journal.progress(self._key)
        if transcript.has_reply(session.transcript):
            self.journal.data.source[self._key] = session.id
            progress.was_undone = False
        if progress.known and loop.work:
            progress.known = loop.work
        self.journal.save_progress(self._key, progress)
        loops.end(session, loop_state.HANDED_OFF, "its session is over.")
        if self.journal.data.source.get(self._key) == session.id:
            self._save_handoff(session)
        return loop

    def _save_handoff(self, session: Session) -> None:
        """Also when its item is done, so that its words are in a journal and its decisions reach the later items."""
        try:
            handoffs.bring_up_to_date(session)
        except (Error, OSError) as error:
            self.run.note(f"warning: no handoff was saved: {describe(error)}")

    def _account_for(self, session: Session, entry: SessionEntry, ended: EndedSession, new_notes: NewNotes) -> None:
        stream = ended.exit.stream
        fields = account.about_the_session(session, ended.loop, stream, ended.outcome)
        if ended.outcome == entries.FAILED:
            fields["reason"] = redact(ended.why_it_failed())
        fields["progress"] = vars(self.journal.progress(self._key).for_the_record())
        with self.run.record.lock:
            fields["notes_added"] = new_notes.added(self.run.record.history)
        fields["notes_file"] = new_notes.path
        account.close_session(self.run.record, entry, fields)
        self.run.session_over(stream.cost, counts=not stream.was_turned_away)

    def _after_accepted(self, session: Session, loop: Loop) -> Ending | None:
        progress = self.journal.progress(self._key)
        progress.accepted_with = self._files_and_checks()
        progress.last_failure = ""
        self.journal.save_progress(self._key, progress)

        needs_a_review = self.run.options.review and not self._has_unheard_words(session)
        verdict = self._review(session, loop) if needs_a_review else None
        ending = review_verdict.ending(loop, verdict)
        if ending.status == SET_ASIDE:
            findings = verdict.findings if verdict else []
            goes_back = progress.turn_down(findings, self.run.settings["review.max_rounds"])
        elif self._has_unheard_words(session):
            progress.reopen()
            goes_back = True
        else:
            return ending
        self.journal.data.latest.pop(self._key, None)  # so that it is not taken for a success that was cut off
        self.journal.save_progress(self._key, progress)
        return None if goes_back else ending

    def _has_unheard_words(self, session: Session) -> bool:
        """Whether the user has said something since the session's last tool step."""
        self.run.record.refresh()
        entry = self.run.record.history.by_id(session.id)
        return entry is not None and self.run.record.history.has_unheard_words(entry)

    def _review(self, session: Session, loop: Loop) -> Verdict:
        progress = self.journal.progress(self._key)
        as_first_asked = (self.subject.task, redact(self.subject.task).strip())
        corrections = [request for request in resuming.instructions(session) if request not in as_first_asked]
        to_review = review_brief.Subject(
            requests=[self.gated.request if self.gated else self.subject.task, *corrections],
            was_taken_up=progress.was_taken_up,
            start=progress.start_tree or self.journal.data.start_commit,
            base=self.gated.base if self.gated else "",
            loop=loop,
        )
        entry = self.run.record.history.by_id(session.id)
        self._activity.number = entry.number if entry else 0
        start_dir = self.subject.start_dir
        return Reviewer(self.run, self._activity, start_dir, self._arguments, self.env, self.stop_reason).review(
            to_review
        )

    def _after_unfinished(self, session: Session, ended: EndedSession, watcher: Watcher) -> Ending | None:
        stop = ended.reason_to_end(self.run) or self._stop_for_want_of_hooks(ended)
        if stop:
            raise stop

        stream = ended.exit.stream
        if stream.throttled:
            self._backoff.wait(stream)
            return None
        self._backoff.reset()

        if stream.denied_calls and not watcher.changed_files() and not ended.filled_its_context:
            raise stops.denied(stream)
        made_progress = self._attempts.note_files()
        if ended.outcome == entries.BLOCKED:
            self._attempts.remember("")
            return None if self._has_unheard_words(session) else Ending(SET_ASIDE, ended.why_blocked())
        if made_progress and ended.outcome in (entries.CONTEXT_FULL, entries.OUT_OF_TURNS):
            self._attempts.start_afresh()
            self.run.note(f"{ended.outcome}; carrying on in a fresh session")
            return None
        return self._attempts.fail(ended.why_it_failed(), ended.check_output())

    def _stop_for_want_of_hooks(self, ended: EndedSession) -> Stop | None:
        """One hook that does not answer may only have been killed."""
        has_happened_before = self._last_start_lacked_hooks
        self._last_start_lacked_hooks = ended.missed_its_start_hook
        if not ended.missed_its_start_hook:
            return None
        fix = stops.how_to_get_hooks(self.run, self.subject.start_dir)
        return stops.no_hooks(fix) if fix or has_happened_before else None
