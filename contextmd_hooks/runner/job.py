"""One piece of work: what follows each of its sessions, until it is done or set aside."""

from __future__ import annotations

from ..checks import tree_key
from ..claude import headless
from ..core.redact import redact
from ..session.handoff import resuming
from ..session.state.records import Loop
from ..session.state.store import Session
from . import review_brief, review_verdict, stops
from .activity import Activity
from .assignment import Assignment
from .attempts import Attempts
from .backoff import Backoff
from .ended_session import EndedSession, was_accepted
from .job_sessions import Sessions
from .journal import Progress
from .record import entries
from .results import SET_ASIDE, Ending, NotAccepted
from .review_verdict import Verdict
from .reviewer import Reviewer
from .run import Stop
from .watch import Watcher


class Job:
    """Where a method returns `Ending | None`, None means that another session is needed."""

    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._run = assignment.run
        self._journal = assignment.journal
        self._subject = assignment.subject
        self._activity = Activity(self._run, self._subject.item)
        self._backoff = Backoff(self._run, self._activity, assignment.stop_reason)
        self._attempts = Attempts(assignment)
        self._sessions = Sessions(assignment, self._activity, self._attempts)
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
            if ending is None or ending.status == SET_ASIDE:
                self._sessions.put_aside()

    def _recover(self) -> Ending | None:
        """Pick up after a runner that was killed, perhaps just as its session succeeded."""
        session_id = self._journal.data.latest.get(self._assignment.key)
        if not session_id:
            return None
        headless.end_leftovers(session_id)
        session = Session(session_id)
        loop = self._sessions.close(session)
        if was_accepted(loop) and self._acceptance_still_holds(loop):
            return self._after_accepted(session, loop)
        return None

    def _acceptance_still_holds(self, loop: Loop) -> bool:
        accepted_with = self._assignment.progress().accepted_with
        if self._assignment.gated and self._assignment.gated.is_known_to_fail:
            return False
        if not accepted_with:  # the runner was killed before it noted which files had passed
            return not loop.checks
        return accepted_with == self._files_and_checks()

    def _files_and_checks(self) -> str:
        settings = [self._run.settings[f"checks.{name}"] for name in ("build", "test", "lint")]
        return repr([tree_key.of(self._assignment.project), self._assignment.until, self._assignment.check, *settings])

    def _run_one_session(self) -> Ending | None:
        session, ended, watcher = self._sessions.run_one()
        if was_accepted(ended.loop):
            return self._after_accepted(session, ended.loop)
        self._run.raise_if_halted()
        if watcher.set_aside_reason:
            return Ending(SET_ASIDE, watcher.set_aside_reason)
        return self._after_unfinished(session, ended, watcher)

    def _after_accepted(self, session: Session, loop: Loop) -> Ending | None:
        progress = self._assignment.progress()
        progress.accepted_with = self._files_and_checks()
        progress.last_failure = ""
        progress.inspection = "" if progress.was_inspected else self._assignment.escort.inspection()
        if progress.inspection:
            progress.was_inspected = True
            self._run.note(f"{self._subject.item}: its tools report findings on changed lines, so a worker gets those")
            self._reopen(progress)
            return None
        self._assignment.save_progress(progress)

        gated = self._assignment.gated
        is_reviewed = self._run.options.review and (gated is None or gated.is_reviewed)
        needs_a_review = is_reviewed and not self._has_unheard_words(session)
        verdict = self._review(session, loop) if needs_a_review else None
        ending = review_verdict.ending(loop, verdict)
        if ending.status == SET_ASIDE:
            findings = verdict.findings if verdict else []
            goes_back = progress.turn_down(findings, self._run.settings["review.max_rounds"])
        elif self._has_unheard_words(session):
            self._run.note("the user's message came after the last step, so another session takes it up")
            goes_back = True
        else:
            return self._hand_in(ending, loop)
        self._reopen(progress)
        return None if goes_back else ending

    def _reopen(self, progress: Progress) -> None:
        """Otherwise it would be taken for a success that was cut off."""
        self._journal.data.latest.pop(self._assignment.key, None)
        self._assignment.save_progress(progress)

    def _hand_in(self, ending: Ending, loop: Loop) -> Ending | None:
        try:
            self._assignment.escort.hand_in(ending, loop)
        except NotAccepted as refusal:
            self._journal.data.latest.pop(self._assignment.key, None)
            return self._attempts.fail(refusal.reason, refusal.evidence)
        return ending

    def _has_unheard_words(self, session: Session) -> bool:
        """Whether the user has said something since the session's last tool step."""
        self._run.record.refresh()
        entry = self._run.record.history.by_id(session.id)
        return entry is not None and self._run.record.history.has_unheard_words(entry)

    def _review(self, session: Session, loop: Loop) -> Verdict:
        progress = self._assignment.progress()
        prompt = self._assignment.prompt
        as_first_asked = (prompt, redact(prompt).strip())
        corrections = [request for request in resuming.instructions(session) if request not in as_first_asked]
        gated = self._assignment.gated
        to_review = review_brief.Subject(
            requests=[gated.request if gated else prompt, *corrections],
            was_taken_up=progress.was_taken_up,
            start=progress.start_tree or self._journal.data.start_commit,
            base=gated.base if gated else "",
            loop=loop,
            criteria=gated.criteria[: review_verdict.MOST_CRITERIA] if gated else [],
            inspection=self._assignment.escort.inspection(),
        )
        entry = self._run.record.history.by_id(session.id)
        self._activity.number = entry.number if entry else 0
        verdict = Reviewer(self._assignment, self._activity).review(to_review)
        self._assignment.escort.reviewed(verdict)
        return verdict

    def _after_unfinished(self, session: Session, ended: EndedSession, watcher: Watcher) -> Ending | None:
        stop = ended.reason_to_end(self._run) or self._stop_for_want_of_hooks(ended)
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
            self._run.note(f"{ended.outcome}; carrying on in a fresh session")
            return None
        return self._attempts.fail(ended.why_it_failed(), ended.check_output())

    def _stop_for_want_of_hooks(self, ended: EndedSession) -> Stop | None:
        """One hook that does not answer may only have been killed."""
        has_happened_before = self._last_start_lacked_hooks
        self._last_start_lacked_hooks = ended.missed_its_start_hook
        if not ended.missed_its_start_hook:
            return None
        fix = stops.how_to_get_hooks(self._run, self._subject.start_dir)
        return stops.no_hooks(fix) if fix or has_happened_before else None
