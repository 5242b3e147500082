"""Applying a mode's done rule to the work. This runs the checks, so it is called with no lock held."""

from __future__ import annotations

from typing import NamedTuple

from ...claude import tasks
from ...core import text
from ...core.errors import Error
from ..state import loop_state, wrap_up
from ..state.records import Loop
from ..state.store import Session
from ..words import markers, next_up
from . import loop_text, modes, pipeline
from .endings import Ending

_MAX_OPEN_TASKS_SHOWN = 20


class Verdict(NamedTuple):
    ending: Ending | None = None
    # If the loop goes on, what the model is told.
    status: str = ""
    # For the user, in one line each: what went wrong, and what was begun.
    failure: str = ""
    news: str = ""


class Judge:
    """Judges one Stop. It does not change the loop: what it learns is left in its own fields."""

    def __init__(self, session: Session, loop: Loop, reply: str) -> None:
        self._session = session
        self._loop = loop
        self._wrapping_up = wrap_up.is_resumable(session.state)
        self._claimed = markers.claims_done(reply)

        self.verification = loop.lastVerification
        self.item = loop.item
        self.issues = loop.issues
        self.next_up = loop.nextUp

        named_next = next_up.command(reply) if session.state.run else ""
        if named_next:
            self.next_up = named_next
            # A workflow's step says that it is over by naming the one that follows. Notes at a wrap-up may only quote it.
            self._claimed = self._claimed or not self._wrapping_up

    def verdict(self) -> Verdict:
        rule = modes.done_rule(self._loop)
        if rule == modes.ISSUES:
            return self._by_issues()
        if rule == modes.QUEUE:
            return self._by_queue()
        if rule == modes.CHECKS:
            return self._by_checks()
        return self._by_claim()

    def _by_claim(self) -> Verdict:
        if not self._claimed:
            return _unclaimed()
        return self._failed_check() or self._open_tasks() or self._done("done")

    def _by_checks(self) -> Verdict:
        needs_a_claim = self._loop.partialWorkPasses and self._wrapping_up
        if needs_a_claim and not self._claimed:
            return _unclaimed()
        return self._failed_check() or self._done("done")

    def _by_issues(self) -> Verdict:
        from . import swarm  # slow to load, and only one mode needs it

        try:
            progress = swarm.survey(self._session, self._loop.timeout)
        except Error as error:
            return Verdict(Ending(loop_state.BLOCKED, error.fact))
        self.issues = sorted({*self.issues, *progress.workable})
        if not progress.workable:
            return Verdict(swarm.ending(progress, self.issues))
        news = f"{len(progress.ready)} ready, {len(progress.in_progress)} in progress"
        return Verdict(status=swarm.describe(progress), news=news)

    def _by_queue(self) -> Verdict:
        try:
            going_on = self._unfinished_item() or self._next_item()
        except Error as error:
            return Verdict(Ending(loop_state.BLOCKED, error.fact))
        if going_on:
            return going_on
        if self.verification.get("passed"):
            return self._done("the queue is empty")
        return self._failed_check() or self._done("the queue is empty")

    def _unfinished_item(self) -> Verdict | None:
        if not pipeline.held_item(self._loop).copies():  # someone has taken it off the queue
            if not self._claimed:
                self.verification = {}
            return None
        problem = self._failed_check() if self._claimed else _unclaimed()
        if problem is None:
            return None
        return problem._replace(status=f"{pipeline.reminder(self._session, self._loop)}\n\n{problem.status}")

    def _next_item(self) -> Verdict | None:
        held = pipeline.held_item(self._loop)
        held.finish()
        self.item = pipeline.first_item(self._session, held.queue)
        if not self.item:
            return None
        return Verdict(status=pipeline.hold(self._session, held.queue, self.item), news=f"next: {text.line(self.item)}")

    def _done(self, what: str) -> Verdict:
        loop = self._loop
        if loop.checks:
            message = f"{what}, and verified by {loop_text.commands(loop)}{loop_text.place(loop)}."
            return Verdict(Ending(loop_state.VERIFIED, message))
        advice = f"To have it checked next time: {loop_text.command_to_set_a_check(self._session.workdir)}"
        message = f"{what}, by the model's word. It was not verified: no checks are set. {advice}"
        return Verdict(Ending(loop_state.UNVERIFIED, message))

    def _failed_check(self) -> Verdict | None:
        if not self._loop.checks:
            return None
        from . import loop_checks  # slow to load, and a Stop with no claim of done runs none

        outcome = loop_checks.run(self._session, self._loop)
        self.verification = outcome.verification
        if outcome.last.passed:
            return None
        summary = outcome.last.summary + loop_text.place(self._loop)
        status = text.prompt("loop-failed", summary=summary, output=outcome.last.output or "(nothing)")
        return Verdict(status=status, failure=summary)

    def _open_tasks(self) -> Verdict | None:
        items = tasks.open_items(self._session.id, self._session.transcript)
        if not items:
            return None
        listing = "\n".join(f"- {text.line(item, 150)}" for item in items[:_MAX_OPEN_TASKS_SHOWN])
        status = text.prompt("loop-open-tasks", items=listing)
        return Verdict(status=status, failure=text.plural(len(items), "open task"))


def _unclaimed() -> Verdict:
    return Verdict(status=text.prompt("loop-unclaimed"))
