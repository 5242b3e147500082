"""One piece of work, carried through as many fresh sessions as it needs."""

from __future__ import annotations

import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field

from ..claude import headless, transcript
from ..claude.answer import Answer
from ..claude.stream import Stream
from ..core import clock, paths, text
from ..core.git import clean_environment
from ..session.events.actions import handoffs, loops
from ..session.handoff import carried, handoff_text
from ..session.loop import new_loop
from ..session.state import loop_state, wrap_up
from ..session.state.records import Loop, Opening
from ..session.state.store import Session
from .journal import JournalFile
from .run import SET_ASIDE, Activity, Run, Stop
from .watch import Watcher, denial_advice, denied, logged_out, no_hooks

_WARN_AT_ATTEMPT = 3
_LONGEST_PAUSE, _LONGEST_WAIT = 15 * 60, 24 * 3600


@dataclass
class Ending:
    status: str
    detail: str = ""
    next_up: str = ""


@dataclass
class Job:
    run: Run
    journal: JournalFile
    prompt: str
    start_dir: str
    # `until` ends the loop by itself. `check` runs in place of the project's checks when the model claims it is done.
    until: str = ""
    check: str = ""
    partial_work_passes: bool = False
    label: str = ""
    arguments: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=clean_environment)
    timeout: int = 0
    # Called a few times a second. A reason given here ends the job.
    stop_reason: Callable[[], str] = str

    def __post_init__(self) -> None:
        self._key = paths.key(self.prompt)
        self._activity = Activity(self.label or text.line(self.prompt, 70))
        self._waited = self._pause = 0.0

    def work(self) -> Ending:
        """Raises Stop if the whole run must end; the journal then has what is needed to carry on."""
        self.run.activities[threading.get_ident()] = self._activity
        try:
            ending = self._recover()
            while ending is None:
                ending = self._session()
            return ending
        finally:
            del self.run.activities[threading.get_ident()]

    def forget(self) -> None:
        """Drop a finished job from the journal; the caller saves it."""
        for entries in (self.journal.data.latest, self.journal.data.source, self.journal.data.attempts):
            entries.pop(self._key, None)

    def _recover(self) -> Ending | None:
        """Pick up after a runner that was killed, perhaps just as its session succeeded."""
        if not (latest := self.journal.data.latest.get(self._key)):
            return None
        headless.end_leftovers(latest)
        loop = self._retire(Session(latest))
        if loop and loop.deactivatedReason in loop_state.SUCCESSES:
            return Ending(loop.deactivatedReason, next_up=loop.nextUp)
        return None

    def _retire(self, session: Session) -> Loop | None:
        """The loop as the session left it. If the session did any work, the next one starts from that."""
        loop = session.latest_loop()
        if transcript.has_reply(session.transcript):
            self.journal.data.source[self._key] = session.id
            self.journal.save()
        loops.end(session, loop_state.HANDED_OFF, "its session is over.")
        return loop

    def _arm(self) -> Session:
        session = Session(str(uuid.uuid4()), settings=self.run.settings)
        session.start_dir = self.start_dir
        with session.edit() as state:
            state.run, state.start_dir = True, self.start_dir
        loop = new_loop.prepare(session, self.run.options.mode, self.prompt, self.until, self.check)
        loop.timeout = self.timeout or loop.timeout
        loop.partialWorkPasses = self.partial_work_passes
        session.save_loop(loop)
        source = self.journal.data.source.get(self._key)
        intro = Answer(model=text.prompt("unattended")).add(loops.reintroduce(session, loop))
        if source and (previous := Session(source)).state.start_dir:
            saved = handoffs.inherit(session, previous)
            intro = Answer(model=handoff_text.injection(saved, "handoff-resumed", beside=intro.model)).add(intro)
        else:
            carried.add_request(session, self.prompt)
        Opening(model=intro.model).save(session.opening_file)
        self.journal.data.latest[self._key] = session.id
        self.journal.save()
        return session

    def _session(self) -> Ending | None:
        """Run one session. None means that another is needed."""
        run, options = self.run, self.run.options
        self._activity.session, self._activity.used, self._activity.action = run.next_session(), 0.0, "starting"
        session = self._arm()
        watcher = Watcher(run, session, self.prompt, self._activity, self.stop_reason)
        run.note(f"session {self._activity.session}: {self._activity.item}")
        run.log(f"session id {session.id}")
        # Parallel jobs each get a share, so that together they stay within the limit.
        budget = max((options.max_cost - run.cost) / options.jobs, 0.01)
        argv = [options.claude, "--max-budget-usd", f"{budget:.4f}", *self.arguments, *options.arguments]
        if run.last_session_ended:
            run.log(f"{time.monotonic() - run.last_session_ended:.3f} s since the previous session ended")
        stream, crash = headless.run_session(
            argv, session.id, self.start_dir, session.file("prompt.txt"), self.prompt, self.env, watcher
        )
        run.last_session_ended = stream.ended
        run.session_over(stream.cost, counts=bool(stream.replies) or not stream.throttled)
        session = Session(session.id)
        loop = self._retire(session) or Loop()
        if loop.deactivatedReason in loop_state.SUCCESSES:
            return Ending(loop.deactivatedReason, next_up=loop.nextUp)
        if run.stop and stream.replies:
            handoffs.latest(session)
        run.check()
        if watcher.refusal:
            return Ending(SET_ASIDE, watcher.refusal)
        return self._unfinished(session, loop, stream, crash, watcher)

    def _unfinished(self, session: Session, loop: Loop, stream: Stream, crash: str, watcher: Watcher) -> Ending | None:
        if stream.logged_out:
            raise logged_out(stream)
        if crash and not stream.started and "killed by signal" not in crash:
            raise Stop("error", f"Claude Code did not start: {crash}", 2)
        if not session.state.starters and stream.started:
            raise no_hooks(self.start_dir)
        if loop.deactivatedReason == loop_state.CANCELLED:
            raise Stop("cancelled", "The loop was cancelled.")
        if stream.result.get("subtype") == "error_max_budget_usd":
            raise self.run.over_budget()
        if stream.error_kind == "billing_error":
            raise Stop("error", stream.error, 2)
        if stream.throttled:
            self._wait(stream)
            return None
        self._waited = self._pause = 0.0
        if stream.denied and not watcher.changed_files() and not (loop.active and wrap_up.is_resumable(session.state)):
            raise denied(stream)
        if loop.deactivatedReason == loop_state.BLOCKED:
            return Ending(SET_ASIDE, loop.message + (f" {denial_advice(stream)}" if stream.denied else ""))
        if loop.active and wrap_up.is_resumable(session.state) and not crash:
            self.run.note("the context is full; carrying on in a fresh one")
            return None
        if loop.active and not crash and not stream.error and not loop.lastStop and stream.replies:
            raise no_hooks(self.start_dir)
        why = loop.message or crash or stream.error or "the session ended before the loop did."
        failed = [result for result in loop.lastVerification.get("results", ()) if not result["passed"]]
        for result in failed[:1]:
            ending = text.line(result["output"].strip().rpartition("\n")[2], 150)
            why += f" At the last check, {result['summary']}{ending and ': ' + ending}"
        return self._failed(why)

    def _failed(self, why: str) -> Ending | None:
        attempts, limit = self.journal.data.attempts, self.run.settings["executor.max_task_attempts"]
        attempt = attempts[self._key] = attempts.get(self._key, 0) + 1
        if attempt >= limit:
            del attempts[self._key]  # running the command again gives it a fresh set
        self.journal.save()
        level, which = "warning: " * (attempt >= _WARN_AT_ATTEMPT), self.label and f" for {self.label}"
        self.run.note(f"{level}attempt {attempt} of {limit} failed{which}: {why}")
        return Ending(SET_ASIDE, f"{limit} attempts failed. The last: {why}") if attempt >= limit else None

    def _wait(self, stream: Stream) -> None:
        if stream.replies:
            self._waited = self._pause = 0.0
        self._pause = min(self._pause * 2 or self.run.settings["run.retry_seconds"], _LONGEST_PAUSE)
        seconds = max(stream.resets_at - time.time() + 5, self._pause)
        self._waited += seconds
        if self._waited > _LONGEST_WAIT:
            raise Stop("limit", f"The wait would pass a day: {stream.error}")
        end = time.time() + seconds
        self.run.note(f"{stream.error}; retrying in {clock.span(seconds)}")
        announced = seconds
        while (left := end - time.time()) > 0 and not self.stop_reason():
            self.run.check()
            self._activity.action = f"retrying in {int(left) // 60}:{int(left) % 60:02}"
            self.run.view.update(self.run)
            if announced - left >= max(min(left, 600), 10):
                announced = left
                self.run.note(f"retrying in {clock.span(left)}")
            time.sleep(min(left, 0.2))
