"""Looking after a run from a thread of its own: what the user asks from another terminal, and the time limit."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from ..core import clock
from ..core.errors import Error
from .record import events
from .record.events import Event
from .run import Run, Stop

_TICK_SECONDS = 0.1
# After the time limit, the step in hand gets this share of it again, up to the most.
_GRACE_SHARE = 0.1
_MOST_GRACE_SECONDS = 120


class Supervisor:
    """It works for as long as the `with` block lasts. `on_tick` draws the live view."""

    def __init__(self, run: Run, on_tick: Callable[[], None]) -> None:
        self._run = run
        self._on_tick = on_tick
        self._run_is_over = threading.Event()
        self._thread = threading.Thread(target=self._look_after_it, daemon=True)

    def __enter__(self) -> Supervisor:
        self._run.record.listeners.append(self._hear)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._run_is_over.set()
        self._thread.join()
        self._run.record.listeners.remove(self._hear)

    def _hear(self, event: Event) -> None:
        if event["kind"] == events.STOP_ASKED:
            self._run.halt(Stop(event["status"], event["message"], is_gentle=not event["now"]))

    def _look_after_it(self) -> None:
        while not self._run_is_over.wait(_TICK_SECONDS):
            with suppress(Error, OSError):  # it tries again at the next tick
                self._run.record.beat()
                self._run.record.refresh()
                self._check_the_time()
                self._on_tick()

    def _check_the_time(self) -> None:
        run = self._run
        limit = run.options.max_time
        if not limit or run.must_end_now():
            return
        overdue = time.time() - run.started - limit
        if overdue < 0:
            return
        is_past_grace = overdue > min(limit * _GRACE_SHARE, _MOST_GRACE_SECONDS)
        if is_past_grace or not run.stop:
            message = f"The limit of {clock.length(limit)} was reached (--max-time)."
            run.record.add_if_possible(events.STOP_ASKED, now=is_past_grace, status="limit", message=message)
