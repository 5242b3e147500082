"""One piece of work, carried through as many fresh sessions as it needs."""

from __future__ import annotations

import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field

from ..checks import tree_key
from ..claude import headless, transcript
from ..claude.answer import Answer
from ..core import paths, text
from ..core.errors import Error, describe
from ..core.git import clean_environment
from ..core.redact import redact
from ..session.events.actions import handoffs, loops, taking_up
from ..session.handoff import carried, resuming
from ..session.loop import new_loop
from ..session.state import loop_state
from ..session.state.records import Loop, Opening, Work
from ..session.state.store import Session
from . import first_look, review_verdict, stops
from .backoff import Backoff
from .ended_session import EndedSession
from .first_look import Gated
from .journal import JournalFile
from .results import SET_ASIDE, Ending
from .review_brief import Subject
from .review_verdict import Verdict
from .reviewer import Reviewer
from .run import Activity, Run
from .watch import Watcher

_WARN_AT_ATTEMPT = 3
_LONGEST_FINDINGS = 4000
# The endings of a loop that has accepted the work. What to make of changed tests is decided again after a review.
_ACCEPTED = (*loop_state.SUCCESSES, loop_state.CHANGED_TESTS)


def _no_stop_reason() -> str:
    return ""


@dataclass
class Job:
    """Where a method returns `Ending | None`, None means that another session is needed."""

    run: Run
    journal: JournalFile
    prompt: str
    start_dir: str
    # `until` ends the loop by itself. `check` runs in place of the project's checks when the model claims it is done.
    until: str = ""
    check: str = ""
    gated: Gated | None = None
    # Shown in place of the prompt.
    label: str = ""
    # For Claude Code, before the run's own.
    arguments: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=clean_environment)
    # For the checks, in seconds. 0 leaves it to the settings.
    timeout: int = 0
    # Called a few times a second. A reason given here ends the job.
    stop_reason: Callable[[], str] = _no_stop_reason

    def __post_init__(self) -> None:
        self._key = paths.key(self.prompt)
        self._activity = Activity(self.label or text.line(self.prompt, 70))
        self._backoff = Backoff(self.run, self._activity, self.stop_reason)
        self._has_looked = False

    def work(self) -> Ending:
        """Raises Stop if the whole run must end; the journal then has what is needed to carry on."""
        self.run.activities[threading.get_ident()] = self._activity
        ending = None
        try:
            ending = self._recover()
            while ending is None:
                ending = self._run_one_session()
            return ending
        finally:
            if self._has_looked and (ending is None or ending.status == SET_ASIDE):
                self._put_aside()
            del self.run.activities[threading.get_ident()]

    def forget(self) -> None:
        """Drop a finished job from the journal; the caller saves it."""
        self.journal.data.latest.pop(self._key, None)
        self.journal.data.source.pop(self._key, None)
        self.journal.data.attempts.pop(self._key, None)
        self.journal.data.progress.pop(self._key, None)

    def _put_aside(self) -> None:
        progress = self.journal.progress(self._key)
        first_look.put_aside(progress, paths.find_project(self.start_dir))
        self.journal.save_progress(self._key, progress)

    def _recover(self) -> Ending | None:
        """Pick up after a runner that was killed, perhaps just as its session succeeded."""
        session_id = self.journal.data.latest.get(self._key)
        if not session_id:
            return None
        headless.end_leftovers(session_id)
        session = Session(session_id)
        loop = self._close_session(session)
        if loop.deactivatedReason in _ACCEPTED and self._acceptance_still_holds(loop):
            return self._after_accepted(session, loop)
        return None

    def _acceptance_still_holds(self, loop: Loop) -> bool:
        accepted_with = self.journal.progress(self._key).accepted_with
        if not accepted_with:  # the runner was killed before it noted which files had passed
            return not loop.checks
        return accepted_with == self._files_and_checks()

    def _files_and_checks(self) -> str:
        settings = [self.run.settings[f"checks.{name}"] for name in ("build", "test", "lint")]
        return repr([tree_key.of(paths.find_project(self.start_dir)), self.until, self.check, *settings])

    def _run_one_session(self) -> Ending | None:
        self._activity.session = self.run.next_session()
        self._activity.context_used = 0.0
        self._activity.action = "starting"

        session = self._prepare_session()
        watcher = Watcher(self.run, session, self.prompt, self._activity, self.stop_reason)
        exited = self._run_claude(session, watcher)

        session = Session(session.id)  # read afresh, because its hooks have written to it
        loop = self._close_session(session)
        if loop.deactivatedReason in _ACCEPTED:
            return self._after_accepted(session, loop)

        self.run.raise_if_halted()
        if watcher.set_aside_reason:
            return Ending(SET_ASIDE, watcher.set_aside_reason)
        return self._after_unfinished(EndedSession(self.start_dir, session.state, loop, exited), watcher)

    def _prepare_session(self) -> Session:
        """Store a new session's state, loop and opening words, for its hooks to find."""
        session = Session(str(uuid.uuid4()), settings=self.run.settings)
        session.start_dir = self.start_dir
        with session.edit() as state:
            state.run = True
            state.start_dir = self.start_dir

        loop = new_loop.prepare(session, self.run.options.mode, self.prompt, self.until, self.check)
        loop.timeout = self.timeout or loop.timeout
        loop.gateReport = self.gated.report if self.gated else ""
        progress = self.journal.progress(self._key)
        if not self._has_looked:
            self.run.view.update(self.run)
            first_look.take(self.run, session, loop, self.gated, progress)
            self._has_looked = True
        progress.accepted_with = ""
        self.journal.save_progress(self._key, progress)
        loop_state.begin_work(loop, Work(**progress.known))
        session.save_loop(loop)
        self.journal.data.notes = self.journal.data.notes or self.run.name
        carried.share_notes(session, self.journal.data.notes, paths.handoffs_dir(self.run.project))
        self._opening(session, loop).save(session.opening_file)

        self.journal.data.latest[self._key] = session.id
        self.journal.save()
        return session

    def _opening(self, session: Session, loop: Loop) -> Opening:
        """What the model is told first, with the handoff of any earlier session that did some work."""
        rules = Answer(model=text.prompt("unattended")).add(loops.reintroduce(session, loop))
        progress = self.journal.progress(self._key)
        previous = self._session_to_resume()
        if progress.findings:
            findings = text.clip("\n".join(f"- {finding}" for finding in progress.findings), _LONGEST_FINDINGS)
            rules.add(Answer(model=text.prompt("review-findings", findings=findings)))
        if previous is None:
            carried.add_request(session, self.prompt)
            rules.add(Answer(model=progress.first_failure))
            notes = taking_up.notes_of_the_run(session)
            return Opening(model=rules.model, parts=[notes, rules.model] if notes else [])
        return taking_up.opening(session, taking_up.inherit(session, previous), rules)

    def _session_to_resume(self) -> Session | None:
        session_id = self.journal.data.source.get(self._key)
        if not session_id:
            return None
        session = Session(session_id)
        is_still_stored = session.state.start_dir
        return session if is_still_stored else None

    def _run_claude(self, session: Session, watcher: Watcher) -> headless.Exit:
        run = self.run
        run.note(f"session {self._activity.session}: {self._activity.item}")
        run.log(f"session id {session.id}")
        if run.last_session_ended:
            run.log(f"{time.monotonic() - run.last_session_ended:.3f} s since the previous session ended")

        launch = headless.Launch(
            program=run.options.claude,
            arguments=self.arguments + run.options.arguments,
            budget_usd=run.budget_for_a_session(),
            session_id=session.id,
            start_dir=self.start_dir,
            env=self.env,
            prompt=self.prompt,
            prompt_file=session.file("prompt.txt"),
        )
        exited = headless.run_session(launch, watcher.may_go_on)

        stream = exited.stream
        was_turned_away = stream.throttled and not stream.replies
        run.last_session_ended = stream.ended
        run.session_over(stream.cost, counts=not was_turned_away)
        return exited

    def _close_session(self, session: Session) -> Loop:
        """Return the loop as the session left it. If the session did any work, the next one starts from that."""
        loop = session.latest_loop() or Loop()
        if transcript.has_reply(session.transcript):
            self.journal.data.source[self._key] = session.id
        progress = self.journal.progress(self._key)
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

    def _after_accepted(self, session: Session, loop: Loop) -> Ending | None:
        progress = self.journal.progress(self._key)
        progress.accepted_with = self._files_and_checks()
        self.journal.save_progress(self._key, progress)

        verdict = self._review(session, loop) if self.run.options.review else None
        ending = review_verdict.ending(loop, verdict)
        if ending.status != SET_ASIDE:
            return ending

        findings = verdict.findings if verdict else []
        for finding in findings:
            self.run.note(f"the review finds: {text.line(finding, 500)}")
        goes_back = progress.turn_down(findings, self.run.settings["review.max_rounds"])
        self.journal.data.latest.pop(self._key, None)  # so that it is not taken for a success that was cut off
        self.journal.save_progress(self._key, progress)
        return None if goes_back else ending

    def _review(self, session: Session, loop: Loop) -> Verdict:
        progress = self.journal.progress(self._key)
        as_first_asked = (self.prompt, redact(self.prompt).strip())
        corrections = [request for request in resuming.instructions(session) if request not in as_first_asked]
        subject = Subject(
            requests=[self.gated.request if self.gated else self.prompt, *corrections],
            was_taken_up=progress.was_taken_up,
            start=progress.start_tree or self.journal.data.start_commit,
            base=self.gated.base if self.gated else "",
            loop=loop,
        )
        arguments = self.arguments + self.run.options.arguments
        return Reviewer(self.run, self._activity, self.start_dir, arguments, self.env, self.stop_reason).review(subject)

    def _after_unfinished(self, ended: EndedSession, watcher: Watcher) -> Ending | None:
        stop = ended.reason_to_end(self.run)
        if stop:
            raise stop

        stream = ended.exit.stream
        if stream.throttled:
            self._backoff.wait(stream)
            return None
        self._backoff.reset()

        if stream.denied and not watcher.changed_files() and not ended.filled_its_context:
            raise stops.denied(stream)
        if ended.is_blocked:
            return Ending(SET_ASIDE, ended.why_blocked())
        if ended.filled_its_context and not ended.exit.crash:
            self.run.note("the context is full; carrying on in a fresh one")
            return None
        if ended.missed_its_stop_hook:
            raise stops.no_hooks(self.start_dir)
        return self._count_failed_attempt(ended.why_it_failed())

    def _count_failed_attempt(self, reason: str) -> Ending | None:
        attempts = self.journal.data.attempts
        limit = self.run.settings["executor.max_task_attempts"]
        attempt = attempts.get(self._key, 0) + 1
        was_the_last = attempt >= limit
        if was_the_last:
            attempts.pop(self._key, None)  # running the command again gives it a fresh set
        else:
            attempts[self._key] = attempt
        self.journal.save()

        warning = "warning: " if attempt >= _WARN_AT_ATTEMPT else ""
        for_label = f" for {self.label}" if self.label else ""
        self.run.note(f"{warning}attempt {attempt} of {limit} failed{for_label}: {reason}")
        if was_the_last:
            return Ending(SET_ASIDE, f"{limit} attempts failed. The last: {reason}")
        return None
