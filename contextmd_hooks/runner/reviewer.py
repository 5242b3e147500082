"""A second opinion on finished work, from a fresh session that can only read."""

from __future__ import annotations

import os
import tempfile
import uuid

from ..claude import headless, read_only
from ..claude.stream import Stream
from ..core.git import Git
from . import launching, review_brief, review_verdict, session_over, stops
from .activity import Activity
from .assignment import Assignment
from .backoff import Backoff
from .record import events
from .review_brief import Subject
from .review_verdict import Verdict

_TRIES = 2


class Reviewer:
    def __init__(self, assignment: Assignment, activity: Activity) -> None:
        self._assignment = assignment
        self._run = assignment.run
        self._start_dir = assignment.subject.start_dir
        self._stop_reason = assignment.stop_reason
        self._activity = activity

    def review(self, subject: Subject) -> Verdict:
        """Raises Stop if the whole run must end."""
        git = Git.find(self._start_dir)
        if git is None:
            return Verdict(problem="it was not reviewed, as its git repository is gone")
        self._run.note(f"reviewing: {self._activity.item}")
        backoff = Backoff(self._run, self._activity, self._stop_reason)
        with tempfile.TemporaryDirectory(prefix="contextmd-review-") as folder:
            brief = review_brief.write(git, subject, folder)
            tries = 0
            while True:
                exited = self._run_session(brief, review_verdict.schema(subject.criteria), folder)
                if exited.stream.throttled and not self._stop_reason():
                    backoff.wait(exited.stream)
                    continue
                tries += 1
                verdict = _verdict(exited, subject.criteria)
                if not verdict.problem or tries >= _TRIES or self._stop_reason():
                    self._record(verdict.for_the_record())
                    return verdict

    def _record(self, review: dict[str, object] | None, cost: float = 0.0, tokens: int = 0) -> None:
        number = self._activity.number
        self._run.record.add_if_possible(events.REVIEWED, number=number, review=review, cost_usd=cost, tokens=tokens)

    def _run_session(self, brief: str, schema: dict[str, object], folder: str) -> headless.Exit:
        run = self._run
        run.raise_if_spent()
        launch = headless.Launch(
            program=run.options.claude,
            arguments=read_only.arguments(self._assignment.arguments, run.settings["review.model"], schema, folder),
            budget_usd=run.budget_for_a_session(),
            session_id=str(uuid.uuid4()),
            start_dir=self._start_dir,
            # Our hooks would give it a handoff or a queued item.
            env={**self._assignment.env, **read_only.VARIABLES, "CONTEXTMD_DISABLE": "1"},
            prompt=brief,
            prompt_file=os.path.join(folder, "prompt.txt"),
        )
        run.log(f"review session id {launch.session_id}")
        exited = launching.run_session(run, launch, self._may_go_on)
        run.add_cost(exited.stream.cost)
        self._record(None, exited.stream.cost, exited.stream.spending.tokens)

        run.raise_if_halted()
        if exited.stream.over_budget and not exited.stream.answer:
            raise run.over_budget()
        return exited

    def _may_go_on(self, stream: Stream) -> bool:
        if stream.logged_out:
            self._run.halt(stops.logged_out(stream))
        self._activity.show(f"review: {stream.action or 'reading'}")
        lingers = stream.turn_is_over and stream.seconds_without_life > session_over.SHORT_GRACE_SECONDS
        if lingers or stops.lifeless(self._run, stream.seconds_without_life, stream.action):
            return False
        return not self._run.stop and not self._stop_reason()


def _verdict(exited: headless.Exit, criteria: list[str]) -> Verdict:
    failure = exited.crash or exited.stream.error
    if failure and not exited.stream.answer:
        return Verdict(problem=f"the review failed ({failure})")
    return review_verdict.parse(exited.stream.answer, criteria)
