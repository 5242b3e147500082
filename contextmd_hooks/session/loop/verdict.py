"""Applying a mode's done rule to the work. This runs the checks, so it is called with no lock held."""

from __future__ import annotations

from typing import Any, NamedTuple

from ...core import text
from ...core.errors import Error
from ..state import loop_state, wrap_up
from ..state.records import Loop, Work
from ..state.store import Session
from ..words import markers, next_up
from . import loop_text, modes, pipeline, success
from .acceptance import Acceptance, Objection
from .endings import Ending


class Verdict(NamedTuple):
    """Without an ending, the model goes back to work."""

    ending: Ending | None = None
    objection: Objection = Objection("")
    # For the user, in one line: what was begun.
    news: str = ""
    # The item of a plan that was begun.
    plan_item: dict[str, Any] = {}


class Judge:
    """Judges one Stop. It does not change the loop: what it learns is left in its own fields."""

    def __init__(self, session: Session, loop: Loop, reply: str, command_is_running: bool) -> None:
        self._session = session
        self._loop = loop
        self._is_blocked = bool(markers.blocked_because(reply))
        self._wrapping_up = wrap_up.phase(session.state) == wrap_up.ASKED
        self._claimed = markers.claims_done(reply)

        self.acceptance = Acceptance(session, loop, reply, command_is_running)
        self.item = loop.item
        self.issues = loop.issues
        self.next_up = loop.nextUp
        self.doubts = list(loop.doubts)
        self.remarks = list(loop.remarks)
        # Lines that the user is told now, whatever is decided.
        self.news: list[str] = []

        named_next = next_up.command(reply) if session.state.run else ""
        if named_next:
            self.next_up = named_next
            # A workflow's step says that it is over by naming the one that follows. Notes at a wrap-up may only quote it.
            self._claimed = self._claimed or not self._wrapping_up

    def verdict(self) -> Verdict:
        if self._is_blocked:  # that ends the loop whatever the checks would say
            return Verdict()
        rule = modes.done_rule(self._loop)
        if rule == modes.ISSUES:
            return self._by_issues()
        if rule == modes.QUEUE:
            return self._by_queue()

        # Notes at a wrap-up say that work is left, even if the checks do not show it.
        checks_every_stop = rule == modes.CHECKS and not self._wrapping_up
        objection = self.acceptance.objection(claimed=self._claimed, checks_every_stop=checks_every_stop)
        if objection:
            return Verdict(objection=objection)
        return self._accept() or self._done("done")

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
        return Verdict(objection=Objection(swarm.describe(progress)), news=news)

    def _by_queue(self) -> Verdict:
        try:
            if pipeline.held_item(self._loop).copies():
                going_on = self._unfinished_item() or self._next_item(is_a_new_start=True)
            else:
                going_on = self._after_a_dropped_item()
        except Error as error:
            return Verdict(Ending(loop_state.BLOCKED, error.fact))
        return going_on or self._done("the queue is empty")

    def _unfinished_item(self) -> Verdict | None:
        objection = self.acceptance.objection(claimed=self._claimed, checks_every_stop=False)
        if objection is None:
            return self._accept()
        reminder = pipeline.reminder(self._session, self._loop)
        return Verdict(objection=objection._replace(status=f"{reminder}\n\n{objection.status}"))

    def _after_a_dropped_item(self) -> Verdict | None:
        """Someone has taken it off the queue. What was done for it is judged with the next item, or else now."""
        if self._loop.item and not self._claimed:
            self.doubts.append(f'"{text.line(self._loop.item, 60)}" left the queue before it was done')
        next_item = self._next_item(is_a_new_start=False)
        if next_item:
            return next_item
        objection = self.acceptance.failed_check() or self.acceptance.changed_tests()
        return Verdict(objection=objection) if objection else self._accept()

    def _next_item(self, is_a_new_start: bool) -> Verdict | None:
        held = pipeline.held_item(self._loop)
        held.finish()
        self.item = pipeline.first_item(self._session, held.queue)
        if not self.item:
            return None
        if is_a_new_start:
            self.acceptance.begin(starting_point(self._session, self._loop))
        description = pipeline.hold(self._session, held.queue, self.item)
        return Verdict(objection=Objection(description), news=f"next: {text.line(self.item)}")

    def _accept(self) -> Verdict | None:
        """Keep what the user must hear about this piece of work. Returns a verdict if it ends the loop as a failure."""
        work = self.acceptance.work
        refusal = success.refused(self._loop, work)
        if refusal:
            return Verdict(refusal)

        self._keep_doubt(success.doubt(work))
        if work.open_boxes:
            self.remarks.append(success.left_open(work))
        return None

    def _keep_doubt(self, doubt: str) -> None:
        if doubt and self._loop.item:
            doubt = f'for "{text.line(self._loop.item, 60)}", {doubt}'
        if doubt:
            self.doubts.append(doubt)

    def _done(self, what: str) -> Verdict:
        if self._loop.checks:
            return Verdict(success.checked(self._loop, what, self.doubts, self.remarks))
        command = loop_text.command_to_set_a_check(self._session.workdir)
        return Verdict(success.unchecked(what, self.remarks, command))


def starting_point(session: Session, loop: Loop, earlier: Work | None = None) -> Work:
    """How things are before a piece of work. A loop with no checks has no use for that."""
    if not loop.checks or modes.done_rule(loop) == modes.ISSUES:
        return Work()
    from . import loop_checks  # slow to load

    return loop_checks.note_start(session, loop, earlier or Work())
