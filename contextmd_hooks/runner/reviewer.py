"""A second opinion on finished work, from a fresh session that can only read."""

from __future__ import annotations

import os
import tempfile
import uuid
from collections.abc import Callable
from dataclasses import dataclass

from ..claude import headless, read_only
from ..claude.stream import Stream
from ..core.git import Git
from . import launching, review_brief, review_verdict, session_over, stops
from .activity import Activity
from .backoff import Backoff
from .record import events
from .review_brief import Subject
from .review_verdict import Verdict
from .run import Run

_TRIES = 2


@dataclass
class Reviewer:
    run: Run
    activity: Activity
    start_dir: str
    # Those of the sessions that did the work.
    arguments: list[str]
    env: dict[str, str]
    stop_reason: Callable[[], str]

    def review(self, subject: Subject) -> Verdict:
        """Raises Stop if the whole run must end."""
        git = Git.find(self.start_dir)
        if git is None:
            return Verdict(problem="it was not reviewed, as its git repository is gone")
        self.run.note(f"reviewing: {self.activity.item}")
        backoff = Backoff(self.run, self.activity, self.stop_reason)
        with tempfile.TemporaryDirectory(prefix="contextmd-review-") as folder:
            brief = review_brief.write(git, subject, folder)
            tries = 0
            while True:
                exited = self._run_session(brief, folder)
                if exited.stream.throttled and not self.stop_reason():
                    backoff.wait(exited.stream)
                    continue
                tries += 1
                verdict = _verdict(exited)
                if not verdict.problem or tries >= _TRIES or self.stop_reason():
                    self._record(verdict._asdict(), cost=0.0)
                    return verdict

    def _record(self, review: dict[str, object] | None, cost: float) -> None:
        self.run.record.add_if_possible(events.REVIEWED, number=self.activity.number, review=review, cost_usd=cost)

    def _run_session(self, brief: str, folder: str) -> headless.Exit:
        run = self.run
        run.raise_if_spent()
        launch = headless.Launch(
            program=run.options.claude,
            arguments=read_only.arguments(self.arguments, run.settings["review.model"], review_verdict.SCHEMA, folder),
            budget_usd=run.budget_for_a_session(),
            session_id=str(uuid.uuid4()),
            start_dir=self.start_dir,
            # Our hooks would give it a handoff or a queued item.
            env={**self.env, **read_only.VARIABLES, "CONTEXTMD_DISABLE": "1"},
            prompt=brief,
            prompt_file=os.path.join(folder, "prompt.txt"),
        )
        run.log(f"review session id {launch.session_id}")
        exited = launching.run_session(run, launch, self._may_go_on)
        run.add_cost(exited.stream.cost)
        self._record(None, exited.stream.cost)

        run.raise_if_halted()
        if exited.stream.over_budget and not exited.stream.answer:
            raise run.over_budget()
        return exited

    def _may_go_on(self, stream: Stream) -> bool:
        if stream.logged_out:
            self.run.halt(stops.logged_out(stream))
        self.activity.show(f"review: {stream.action or 'reading'}")
        lingers = stream.turn_is_over and stream.seconds_without_life > session_over.SHORT_GRACE_SECONDS
        if lingers or stops.lifeless(self.run, stream.seconds_without_life, stream.action):
            return False
        return not self.run.stop and not self.stop_reason()


def _verdict(exited: headless.Exit) -> Verdict:
    failure = exited.crash or exited.stream.error
    if failure and not exited.stream.answer:
        return Verdict(problem=f"the review failed ({failure})")
    return review_verdict.parse(exited.stream.answer)
