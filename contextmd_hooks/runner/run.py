"""What the jobs of one `context-md run` command share: its options, its limits and its record."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass, field
from typing import Protocol

from ..claude import host
from ..core import paths
from ..core.git import Git, clean_environment
from ..core.settings import Settings
from .record import events, log
from .record.run_record import RunRecord
from .results import ItemResult

# The status of a Stop that only makes way for an undo.
HELD = "held"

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
    # In seconds.
    max_time: float | None
    keep_going: bool
    jobs: int
    merge: bool
    review: bool
    # Which issues to take. Where one of these is empty or None, it leaves none out.
    only: list[int] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    limit: int | None = None


class Work(Protocol):
    """A source of work: a task, the queue, a plan or the issues."""

    def work(self) -> None: ...

    def results(self) -> list[ItemResult]: ...


class Stop(Exception):
    """The whole run must end. `status` says why in a word, and `code` is the exit code."""

    def __init__(self, status: str, message: str, code: int = 1, *, is_gentle: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.code = code
        # A live session may finish the step in hand.
        self.is_gentle = is_gentle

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
    # Set when the work begins.
    record: RunRecord = field(init=False)
    sessions: int = 0
    cost: float = 0.0
    # On the monotonic clock.
    last_session_ended: float = 0.0
    stop: Stop | None = None
    # Claude Code's managed settings do not let it be given this copy of the plugin.
    uses_installed_plugin: bool = False

    def __post_init__(self) -> None:
        self.project = paths.find_project(self.start_dir)
        git = Git.find(self.start_dir)
        # Journals are stored under this folder's name.
        self.worktree = git.folder if git else self.project
        self.started = time.time()
        self._lock = threading.RLock()

    @property
    def log_path(self) -> str:
        return log.path_of(self.project, self.record.id)

    def environment_for_checks(self) -> dict[str, str]:
        """As a hook has it. A check that failed here for want of a variable would pass there with no work done."""
        return clean_environment() | host.variables_in_settings(self.start_dir)

    def note(self, message: str) -> None:
        """Tell the user, and log it."""
        self.record.add_if_possible(events.NOTE, text=message)

    def log(self, message: str) -> None:
        self.record.add_if_possible(events.DETAIL, text=message)

    def report_items(self, items: list[ItemResult]) -> None:
        if self.stop and not items:
            return  # it did not get as far as listing them, so the earlier list stands
        self.record.add_if_possible(events.ITEMS, items=[item.as_json() for item in items])

    def report_item(self, result: ItemResult, label: str, next_command: str = "") -> None:
        self.record.add_if_possible(events.ITEM, item=result.as_json(), label=label, next_command=next_command)

    def halt(self, stop: Stop) -> None:
        """Ask every job to end. The first reason stands, unless it would let the work go on for longer."""
        if self.stop is None or self.stop.status == HELD or (self.stop.is_gentle and not stop.is_gentle):
            self.stop = stop

    def must_end_now(self) -> bool:
        return self.stop is not None and not self.stop.is_gentle

    def raise_if_halted(self) -> None:
        if self.stop:
            raise self.stop

    def count_session(self) -> None:
        """Count a session against the limits."""
        with self._lock:
            self.raise_if_halted()
            if self.sessions >= self.options.max_sessions:
                raise Stop("limit", f"The limit of {self.options.max_sessions} sessions was reached (--max-sessions).")
            self.raise_if_spent()
            self.sessions += 1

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
