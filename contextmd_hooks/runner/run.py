"""What the jobs of one run share: its options, its limits, its log and its view."""

from __future__ import annotations

import os
import threading
import time
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..core import clock, paths
from ..core.settings import Settings

# How a piece of work ends. The first two are successes.
VERIFIED, UNVERIFIED, SET_ASIDE, UNFINISHED = "verified", "unverified", "set aside", "unfinished"


@dataclass
class Options:
    claude: str
    arguments: list[str]
    mode: str
    until: str
    max_sessions: int
    max_cost: float
    keep_going: bool
    jobs: int
    merge: bool


@dataclass
class Activity:
    """What one job is doing now."""

    item: str
    session: int = 0
    used: float = 0.0
    action: str = ""


class View(Protocol):
    def note(self, message: str) -> None: ...

    def update(self, run: Run) -> None: ...


class Work(Protocol):
    def work(self) -> None: ...

    def results(self) -> list[dict[str, Any]]: ...


class Stop(Exception):
    """The whole run must end. `status` says why in a word; exit code 2 marks a fault in the set-up."""

    def __init__(self, status: str, message: str, code: int = 1) -> None:
        super().__init__(message)
        self.status, self.message, self.code = status, message, code


@dataclass
class Run:
    start_dir: str
    # Read once, so that nothing the model writes can change a later session's checks.
    settings: Settings
    options: Options
    view: View
    sessions: int = 0
    cost: float = 0.0
    last_session_ended: float = 0.0
    activities: dict[int, Activity] = field(default_factory=dict)
    stop: Stop | None = None

    def __post_init__(self) -> None:
        self.project = paths.find_project(self.start_dir)
        self.started = time.time()
        self.log_path = os.path.join(
            self.project, paths.AGENT_CONTEXT, "runs", f"{clock.file_stamp()}-{os.getpid()}.log"
        )
        self._lock = threading.RLock()

    def note(self, message: str) -> None:
        with self._lock:
            self.view.note(message)
            self.log(message)

    def log(self, message: str) -> None:
        try:
            paths.agent_context(self.project, "runs")
            with open(self.log_path, "a", encoding="utf-8", errors="replace") as file:
                file.write(f"{clock.stamp()} {message}\n")
        except OSError:
            pass  # the work matters more than its log

    def halt(self, stop: Stop) -> None:
        self.stop = self.stop or stop

    def check(self) -> None:
        if self.stop:
            raise self.stop

    def next_session(self) -> int:
        """Count a session against the limits, and return its number."""
        with self._lock:
            self.check()
            if self.sessions >= self.options.max_sessions:
                raise Stop("limit", f"The limit of {self.options.max_sessions} sessions was reached (--max-sessions).")
            if self.cost >= self.options.max_cost:
                raise self.over_budget()
            self.sessions += 1
            return self.sessions

    def session_over(self, cost: float, counts: bool) -> None:
        with self._lock:
            self.cost += cost
            self.sessions -= not counts

    def over_budget(self) -> Stop:
        return Stop("limit", f"The limit of ${self.options.max_cost:g} was reached (--max-cost).")
