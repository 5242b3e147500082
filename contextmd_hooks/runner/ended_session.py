"""Why a session ended with its work unfinished."""

from __future__ import annotations

from typing import NamedTuple

from ..claude import headless
from ..core import text
from ..session.state import loop_state, wrap_up
from ..session.state.records import Loop, State
from . import stops
from .run import Run, Stop


class EndedSession(NamedTuple):
    """What the session's hooks stored, and what Claude Code reported."""

    start_dir: str
    state: State
    loop: Loop
    exit: headless.Exit

    @property
    def filled_its_context(self) -> bool:
        return self.loop.active and wrap_up.is_resumable(self.state)

    @property
    def is_blocked(self) -> bool:
        return self.loop.deactivatedReason == loop_state.BLOCKED

    @property
    def missed_its_stop_hook(self) -> bool:
        """The model replied and Claude Code ended normally, yet the loop never answered a Stop."""
        stream = self.exit.stream
        ended_normally = not self.exit.crash and not stream.error
        return self.loop.active and ended_normally and stream.replies > 0 and not self.loop.lastStop

    def reason_to_end(self, run: Run) -> Stop | None:
        """A cause that another session would not cure. The first that applies is the one to report."""
        stream = self.exit.stream
        if stream.logged_out:
            return stops.logged_out(stream)
        if self.exit.failed_to_start:
            return Stop.error(f"Claude Code did not start: {self.exit.crash}")
        if stream.started and not self.state.starters:
            return stops.no_hooks(self.start_dir)
        if self.loop.deactivatedReason == loop_state.CANCELLED:
            return Stop("cancelled", "The loop was cancelled.")
        if stream.over_budget:
            return run.over_budget()
        if stream.billing_failed:
            return Stop.error(stream.error)
        return None

    def why_blocked(self) -> str:
        if self.exit.stream.denied:
            return f"{self.loop.message} {stops.denial_advice(self.exit.stream)}"
        return self.loop.message

    def why_it_failed(self) -> str:
        reason = self.loop.message or self.exit.crash or self.exit.stream.error
        if not reason:
            reason = "the session ended before the loop did."
        failed_check = self._first_failed_check()
        if failed_check:
            reason += f" At the last check, {failed_check}"
        return reason

    def _first_failed_check(self) -> str:
        for result in self.loop.lastVerification.get("results", ()):
            if result["passed"]:
                continue
            summary: str = result["summary"]
            last_line = text.line(result["output"].strip().rpartition("\n")[2], 150)
            return f"{summary}: {last_line}" if last_line else summary
        return ""
