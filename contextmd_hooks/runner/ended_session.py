"""How a session ended, and why."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..claude import headless
from ..core import text
from ..session.state import loop_state, wrap_up
from ..session.state.records import Loop, State
from ..session.words import markers
from . import stops
from .record import entries
from .run import Run, Stop

# The endings of a loop that has accepted the work. What to make of changed tests is decided again after a review.
_ACCEPTED = (*loop_state.SUCCESSES, loop_state.CHANGED_TESTS)


def was_accepted(loop: Loop) -> bool:
    """False also if its checks have been run again since, and failed."""
    return loop.deactivatedReason in _ACCEPTED and loop.lastVerification.get("passed", True)


class EndedSession(NamedTuple):
    """What the session's hooks stored, and what Claude Code reported."""

    state: State
    loop: Loop
    exit: headless.Exit
    # Why the run itself ended it, if it did so for a fault of the session's.
    ended_for: str
    run_is_stopping: bool

    @property
    def outcome(self) -> str:
        if was_accepted(self.loop):
            return entries.DONE
        if self.loop.deactivatedReason == loop_state.BLOCKED or self._insists_on_an_answer:
            return entries.BLOCKED
        if self.run_is_stopping or self.loop.deactivatedReason == loop_state.CANCELLED:
            return entries.STOPPED
        if self.exit.crash or self.ended_for:
            return entries.FAILED
        if self.filled_its_context:
            return entries.CONTEXT_FULL
        return entries.OUT_OF_TURNS if self.exit.stream.ran_out_of_turns else entries.FAILED

    @property
    def _insists_on_an_answer(self) -> bool:
        """It was sent back, and did nothing but ask again. That is being blocked, in the model's own way."""
        return self.loop.deactivatedReason == loop_state.IDLE and markers.needs_the_user(self.exit.stream.last_words)

    @property
    def filled_its_context(self) -> bool:
        return self.loop.active and wrap_up.is_resumable(self.state)

    @property
    def missed_its_start_hook(self) -> bool:
        return self.exit.stream.started and not self.state.starters

    @property
    def _missed_its_stop_hook(self) -> bool:
        """The model replied and Claude Code ended normally, yet the loop is still running."""
        stream = self.exit.stream
        ended_normally = not self.exit.crash and not stream.error
        return loop_state.status(self.loop) == loop_state.RUNNING and ended_normally and stream.replies > 0

    def reason_to_end(self, run: Run) -> Stop | None:
        """A cause that another session would not cure. The first that applies is the one to report."""
        stream = self.exit.stream
        if stream.logged_out:
            return stops.logged_out(stream)
        if self.exit.failed_to_start and not self.ended_for:
            return Stop.error(f"Claude Code did not start: {self.exit.crash}")
        if self.loop.deactivatedReason == loop_state.CANCELLED:
            return Stop("cancelled", "The loop was cancelled.")
        if stream.over_budget:
            return run.over_budget()
        if stream.was_refused:
            return Stop.error(stream.error)
        return None

    def why_blocked(self) -> str:
        reason = self.loop.message
        if self._insists_on_an_answer:
            reason = f"the model asks: {text.line(markers.closing_question(self.exit.stream.last_words), 500)}"
        if self.exit.stream.denied_calls:
            return f"{reason} {stops.denial_advice(self.exit.stream)}"
        return reason

    def why_it_failed(self) -> str:
        reason = self._cause()
        failed = self._failed_check()
        if not failed:
            return reason
        last_line = text.line(failed["output"].strip().rpartition("\n")[2], 150)
        reason = f"{reason.rstrip('.')}. At the last check, {failed['summary']}"
        return f"{reason}: {last_line}" if last_line else reason

    def check_output(self) -> str:
        """For the model."""
        failed = self._failed_check()
        if not failed:
            return ""
        return text.prompt("check-failed", summary=failed["summary"], output=failed["output"] or "(nothing)")

    def _cause(self) -> str:
        if self.ended_for:
            return self.ended_for
        if self.missed_its_start_hook:
            return "contextmd's hook did not answer as the session began."
        if self.loop.deactivatedReason in _ACCEPTED:
            return "files changed after the checks had passed."
        if self.outcome in (entries.CONTEXT_FULL, entries.OUT_OF_TURNS):
            used_up = "its context" if self.outcome == entries.CONTEXT_FULL else "its turns (--max-turns)"
            return f"the session used up {used_up}, and made no new change to the files."
        if self.loop.deactivatedReason == loop_state.IDLE and not self._failed_check():
            return "the model kept stopping without using a tool, and never ended a reply with CONTEXTMD_DONE."
        if self._missed_its_stop_hook:
            return "the session ended with no answer from contextmd's Stop hook, which may have been killed."
        return (
            self.loop.message or self.exit.crash or self.exit.stream.error or "the session ended before the loop did."
        )

    def _failed_check(self) -> dict[str, Any] | None:
        results = self.loop.lastVerification.get("results", ())
        return next((result for result in results if not result["passed"]), None)
