"""Waiting out a rate limit or an outage between two sessions."""

from __future__ import annotations

import time
from collections.abc import Callable

from ..claude.stream import Stream
from ..core import clock
from .activity import Activity
from .run import Run, Stop

# All in seconds.
_LONGEST_PAUSE = 15 * 60
_LONGEST_TOTAL_WAIT = 24 * 3600
_MARGIN_AFTER_RESET = 5
_SHORTEST_NOTE_GAP = 10
_LONGEST_NOTE_GAP = 600
_TICK = 0.2


class Backoff:
    """The pause doubles with each session in a row that gets no reply."""

    def __init__(self, run: Run, activity: Activity, stop_reason: Callable[[], str]) -> None:
        self._run = run
        self._activity = activity
        self._stop_reason = stop_reason
        self._pause = 0.0
        self._total_wait = 0.0

    def reset(self) -> None:
        self._pause = 0.0
        self._total_wait = 0.0

    def wait(self, stream: Stream) -> None:
        """Wait for the next pause, or until the quota comes back if that is later."""
        if stream.replies:
            self.reset()
        self._pause = self._next_pause()
        until_reset = stream.resets_at - time.time() + _MARGIN_AFTER_RESET
        seconds = max(until_reset, self._pause)

        self._total_wait += seconds
        if self._total_wait > _LONGEST_TOTAL_WAIT:
            raise Stop("limit", f"The wait would pass a day: {stream.error}")
        self._run.note(f"{stream.error}; retrying in {clock.span(seconds)}")
        self._count_down(seconds)

    def _next_pause(self) -> float:
        pause = self._pause * 2 if self._pause else self._run.settings["run.retry_seconds"]
        return min(pause, _LONGEST_PAUSE)

    def _count_down(self, seconds: float) -> None:
        end = time.time() + seconds
        self._activity.show("retrying", until=end)
        left_at_last_note = seconds
        while True:
            left = end - time.time()
            if left <= 0 or self._stop_reason():
                return
            self._run.raise_if_halted()

            # A note comes each time that the time left halves, within bounds.
            note_gap = max(min(left, _LONGEST_NOTE_GAP), _SHORTEST_NOTE_GAP)
            if left_at_last_note - left >= note_gap:
                left_at_last_note = left
                self._run.note(f"retrying in {clock.span(left)}")
            time.sleep(min(left, _TICK))
