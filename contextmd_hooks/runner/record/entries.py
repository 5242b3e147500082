"""The parts of a run's history. An event sets the fields that it names."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from ..results import SUCCESSES, ItemResult
from .events import Event

# How a session can end.
WORKING = "working"
DONE = "done"
CONTEXT_FULL = "context full"
OUT_OF_TURNS = "out of turns"
BLOCKED = "blocked"
FAILED = "failed"
STOPPED = "stopped"
KILLED = "killed"

_Entry = TypeVar("_Entry")


def fill(entry: _Entry, event: Event) -> _Entry:
    fields = vars(entry)
    fields.update({name: value for name, value in event.items() if name in fields})
    return entry


@dataclass
class Invocation:
    """One `context-md run` command."""

    started: float = 0.0
    ended: float = 0.0
    # The task, or "the queue", "the issues" or "the plan" with its name.
    work: str = ""
    has_many_items: bool = False
    arguments: list[str] = field(default_factory=list)
    start_dir: str = ""
    worktree: str = ""
    project: str = ""
    # The name of the run's journal in that work tree.
    journal: str = ""
    start_commit: str = ""
    pid: int = 0
    max_cost: float = 0.0
    # What the run had cost before it.
    cost_before: float = 0.0
    # For a plan: its `file`, the counts `done` and `total`, the items `skipped` and `new`, and `remarks` on commits.
    plan: dict[str, Any] = field(default_factory=dict)
    # Empty until it ends.
    status: str = ""
    message: str = ""


@dataclass
class Doing:
    """What the job on one item is doing now."""

    item: str = ""
    number: int = 0
    action: str = ""
    # From 0 to 1.
    context_used: float = 0.0
    # When a wait ends.
    until: float = 0.0


class Subject(NamedTuple):
    """What a job's sessions work on."""

    # As it is shown, and as the model gets it.
    item: str
    task: str
    start_dir: str
    worktree: str
    journal: str
    issue: int | None = None
    issue_uid: str = ""
    # For a queued item: the queue's file, and the entry as it was written there.
    queue: str = ""
    queue_entry: Any = None
    # For a part of a plan: the plan's file, and the labels of the items that it ticks.
    plan: str = ""
    plan_items: list[str] = []
    # For an issue.
    role: str = ""

    @property
    def writes_the_plan(self) -> bool:
        return bool(self.plan) and not self.plan_items


@dataclass
class SessionEntry:
    subject: Subject
    number: int = 0
    session_id: str = ""
    started: float = 0.0
    ended: float = 0.0
    # How many of the user's messages it has had.
    heard: int = 0
    # Its hook has ended its turn, as the run is stopping.
    was_halted: bool = False

    outcome: str = WORKING
    reason: str = ""
    # The model's last reply, and whether that asks the user something.
    note: str = ""
    asks: bool = False
    # The model replied, so a later session can start from its handoff.
    has_work: bool = False
    # Its item's `Progress`, as it left that.
    progress: dict[str, Any] = field(default_factory=dict)
    # The run's notes, and the title and text of each entry that it added there.
    notes_file: str = ""
    notes_added: list[list[str]] = field(default_factory=list)

    # The commits of its checkpoints, and the counts of what differs between them.
    before: str = ""
    after: str = ""
    changes: dict[str, Any] = field(default_factory=dict)
    # The files that it changed, but that the checkpoint cannot hold.
    left_out: list[str] = field(default_factory=list)
    # How many commits of others it merged or pulled. `before` has their changes.
    commits_brought_in: int = 0
    # In words: a switch of branch, or a use of the stash.
    git_changes: list[str] = field(default_factory=list)
    # The folder in which an undo last took its changes back or made them again.
    place: str = ""

    # Each has `summary`, `passed` and `output`.
    checks: list[dict[str, Any]] = field(default_factory=list)
    # The files' fingerprints around its latest checks.
    files_before: str = ""
    files_after: str = ""
    # Each has `tool`, `call` and `times`.
    denied: list[dict[str, Any]] = field(default_factory=list)
    changed_tests: list[str] = field(default_factory=list)
    # Why its changed tests need a look.
    doubt: str = ""
    open_boxes: str = ""
    # It has `approved`, `findings`, `problem` and `criteria`.
    review: dict[str, Any] | None = None

    tokens: int = 0
    context_tokens: int = 0
    context_used: float = 0.0
    cost_usd: float = 0.0
    cost_is_estimated: bool = False
    review_cost_usd: float = 0.0
    review_tokens: int = 0

    # If its item ended with it.
    result: ItemResult | None = None
    next_command: str = ""

    @property
    def whole_cost(self) -> float:
        return self.cost_usd + self.review_cost_usd

    @property
    def finished_its_item(self) -> bool:
        return self.result is not None and self.result.status in SUCCESSES

    def is_for(self, item: ItemResult) -> bool:
        if item.issue is not None:
            return self.subject.issue == item.issue
        return self.subject.task == item.task


class Said(NamedTuple):
    at: float
    text: str
    words: str
