"""Noticing that the user has answered an item that was set aside, while the run went on with others."""

from __future__ import annotations

from collections.abc import Callable

from .record.entries import SessionEntry, Subject
from .run import Run


class Answers:
    def __init__(self, run: Run) -> None:
        self._record = run.record
        # The sessions whose questions have been dealt with.
        self._taken: set[int] = set()

    def take(self, is_set_aside: Callable[[Subject], bool]) -> list[SessionEntry]:
        """The sessions whose items are to be taken up again. Each question gives its item once."""
        with self._record.lock:
            self._record.refresh()
            answered = self._record.history.answered_questions()
        new = [session for session in answered if session.number not in self._taken and is_set_aside(session.subject)]
        self._taken.update(session.number for session in new)
        return new
