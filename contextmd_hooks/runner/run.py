"""What the jobs of one run share: its options, its limits, its log and its view."""

from __future__ import annotations

import os
import threading
import time
from dataclasses import dataclass, field
from typing import Protocol

from ..core import clock, paths
from ..core.settings import Settings
from .results import ItemResult

_SMALLEST_BUDGET_USD = 0.01


@dataclass
class Options:
    """What the command line chose."""

    # The Claude Code program, and the arguments that are passed on to it.
    claude: str
    arguments: list[str]
    mode: str
    until: str
    max_sessions: int
    max_cost: float
    keep_going: bool
    jobs: int
    merge: bool
    review: bool


@dataclass
class Activity:
    """What one job is doing now."""

    item: str
    session: int = 0
    # From 0 to 1.
    context_used: float = 0.0
    action: str = ""


class View(Protocol):
    """Shows the run's progress to the user."""

    def note(self, message: str) -> None: ...

    def update(self, run: Run) -> None: ...


class Work(Protocol):
    """A source of work: a task, the queue or the issues."""

    def work(self) -> None: ...

    def results(self) -> list[ItemResult]: ...


class Stop(Exception):
    """The whole run must end. `status` says why in a word, and `code` is the exit code."""

    def __init__(self, status: str, message: str, code: int = 1) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.code = code

    @classmethod
    def error(cls, message: str) -> Stop:
        """A fault in the set-up, as opposed to work that could not be done."""
        return cls("error", message, code=2)


@dataclass
class Run:
    start_dir: str
    # Read once, so that nothing the model writes can change a later session's checks.
    settings: Settings
    options: Options
    view: View
    sessions: int = 0
    cost: float = 0.0
    # On the monotonic clock.
    last_session_ended: float = 0.0
    # By the thread that each job runs in.
    activities: dict[int, Activity] = field(default_factory=dict)
    stop: Stop | None = None

    def __post_init__(self) -> None:
        self.project = paths.find_project(self.start_dir)
        self.started = time.time()
        stem = f"{clock.file_stamp()}-{os.getpid()}"
        self.name = f"{stem}-run"
        self.log_path = os.path.join(self.project, paths.AGENT_CONTEXT, "runs", f"{stem}.log")
        self._lock = threading.RLock()

    def note(self, message: str) -> None:
        """Tell the user, and log it."""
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
        """Ask every job to end. The first reason stands."""
        self.stop = self.stop or stop

    def raise_if_halted(self) -> None:
        if self.stop:
            raise self.stop

    def next_session(self) -> int:
        """Count a session against the limits, and return its number."""
        with self._lock:
            self.raise_if_halted()
            if self.sessions >= self.options.max_sessions:
                raise Stop("limit", f"The limit of {self.options.max_sessions} sessions was reached (--max-sessions).")
            self.raise_if_spent()
            self.sessions += 1
            return self.sessions

    def raise_if_spent(self) -> None:
        if self.cost >= self.options.max_cost:
            raise self.over_budget()

    def budget_for_a_session(self) -> float:
        """Parallel jobs each get a share, so that together they stay within the limit."""
        share = (self.options.max_cost - self.cost) / self.options.jobs
        return max(share, _SMALLEST_BUDGET_USD)

    def add_cost(self, cost: float) -> None:
        with self._lock:
            self.cost += cost

    def session_over(self, cost: float, counts: bool) -> None:
        with self._lock:
            self.add_cost(cost)
            if not counts:
                self.sessions -= 1

    def over_budget(self) -> Stop:
        return Stop("limit", f"The limit of ${self.options.max_cost:g} was reached (--max-cost).")
