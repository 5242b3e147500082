"""Saying what one job is doing now."""

from __future__ import annotations

from .record import events
from .run import Run


class Activity:
    def __init__(self, run: Run, item: str) -> None:
        self._run = run
        self.item = item
        # The job's latest session.
        self.number = 0
        self.action = ""

    def show(self, action: str, **figures: object) -> None:
        """`figures` are fields of a `Doing` or of the session. Nothing is recorded unless there is news."""
        if action != self.action:
            self.action = action
            figures["action"] = action
        if figures:
            self._run.record.add_if_possible(events.STEP, item=self.item, number=self.number, **figures)
