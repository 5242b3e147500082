"""Everything that the dashboard shows, whether in a terminal or as a site.

The fields of these types are the keys of `dashboard --json`, and the names that the site's templates use.
"""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from ..store import untrusted
from ..store.model import CLOSED, IN_PROGRESS, REVIEW, Issue
from ..store.store import Snapshot
from . import blocking, needs, overview, stuck
from .blocking import Blocker
from .history import History
from .metrics import Metrics, measure
from .needs import Need
from .work import Spent

_RECENT_FAILURES = 15


class ActiveIssue(NamedTuple):
    number: int
    status: str
    activity_at: str
    title: str
    role: str
    claimed_by: str | None
    gate: str | None


class ListedIssue(NamedTuple):
    number: int
    title: str
    type: str
    status: str
    status_in_words: str
    priority: int
    assignee: str | None
    claimed_by: str | None
    role: str
    gate: str | None
    # These are None if no run has worked on it.
    tokens: int | None
    cost_usd: float | None
    cost_is_estimated: bool | None

    @classmethod
    def of(cls, snapshot: Snapshot, issue: Issue) -> ListedIssue:
        spent = Spent.of(issue.costs) if issue.costs else None
        return cls(
            number=issue.number,
            title=untrusted.title(issue),
            type=issue.type,
            status=issue.status,
            status_in_words=needs.status_in_words(snapshot, issue),
            priority=issue.priority,
            assignee=issue.assignee or None,
            claimed_by=issue.claim.owner if issue.claim else None,
            role=issue.effective_role,
            gate=_gate_result(issue),
            tokens=spent.tokens if spent else None,
            cost_usd=spent.usd if spent else None,
            cost_is_estimated=spent.is_estimated if spent else None,
        )


class RecentFailure(NamedTuple):
    number: int
    title: str
    at: str
    role: str
    kind: str


class Board(NamedTuple):
    project: str
    needs: list[Need]
    # How many issues have each status.
    issues: dict[str, int]
    active: list[ActiveIssue]
    backlog: list[ListedIssue]
    stuck: list[dict[str, Any]]
    blocking: list[Blocker]
    recent_failures: list[RecentFailure]
    metrics: Metrics
    # The live runs and those that need the user. The command adds them.
    runs: list[dict[str, Any]] = []

    @property
    def waiting_runs(self) -> list[dict[str, Any]]:
        return [run for run in self.runs if run["needs"]]

    @property
    def needs_nobody(self) -> bool:
        return not (self.needs or self.stuck or self.waiting_runs)

    def as_json(self) -> dict[str, Any]:
        return {
            "project": self.project,
            "needs": [need._asdict() for need in self.needs],
            "issues": self.issues,
            "active": [issue._asdict() for issue in self.active],
            "backlog": [issue._asdict() for issue in self.backlog],
            "stuck": self.stuck,
            "blocking": [blocker._asdict() for blocker in self.blocking],
            "recent_failures": [failure._asdict() for failure in self.recent_failures],
            "metrics": self.metrics.model_dump(),
            "runs": self.runs,
        }


def gather(snapshot: Snapshot, histories: list[History]) -> Board:
    return Board(
        project=os.path.basename(snapshot.repo.root),
        needs=needs.find(snapshot),
        issues=overview.counts(snapshot),
        active=_active_issues(snapshot),
        backlog=_backlog(snapshot),
        stuck=_stuck_issues(snapshot),
        blocking=blocking.most(snapshot),
        recent_failures=_recent_failures(histories),
        metrics=measure(histories),
    )


def as_of_now(board: Board, snapshot: Snapshot) -> Board:
    """While the store stays as it is, time changes only what is stuck."""
    return board._replace(stuck=_stuck_issues(snapshot))


def _stuck_issues(snapshot: Snapshot) -> list[dict[str, Any]]:
    return [stuck.describe(snapshot, entry) for entry in stuck.find(snapshot)]


def _backlog(snapshot: Snapshot) -> list[ListedIssue]:
    """All that are not closed, in the order in which a run takes them."""
    unclosed = [issue for issue in snapshot.all() if issue.status != CLOSED]
    unclosed.sort(key=lambda issue: (issue.priority, issue.number))
    return [ListedIssue.of(snapshot, issue) for issue in unclosed]


def closed_issues(snapshot: Snapshot) -> list[ListedIssue]:
    """The latest comes first."""
    closed = [issue for issue in snapshot.all() if issue.status == CLOSED]
    closed.sort(key=lambda issue: (issue.closed_at, issue.number), reverse=True)
    return [ListedIssue.of(snapshot, issue) for issue in closed]


def _active_issues(snapshot: Snapshot) -> list[ActiveIssue]:
    """The one with the latest activity comes first."""
    active = [issue for issue in snapshot.all() if issue.status in (IN_PROGRESS, REVIEW)]
    active.sort(key=lambda issue: issue.activity_at, reverse=True)
    return [
        ActiveIssue(
            number=issue.number,
            status=issue.status,
            activity_at=issue.activity_at,
            title=untrusted.title(issue),
            role=issue.effective_role,
            claimed_by=issue.claim.owner if issue.claim else None,
            gate=_gate_result(issue),
        )
        for issue in active
    ]


def _gate_result(issue: Issue) -> str | None:
    if issue.gate is None:
        return None
    return "passed" if issue.gate.passed else "failed"


def _recent_failures(histories: list[History]) -> list[RecentFailure]:
    """The latest comes first."""
    found = []
    for history in histories:
        title = untrusted.title(history.issue)
        for failure in history.failures:
            found.append(RecentFailure(history.issue.number, title, failure.at, failure.role, failure.kind))
    found.sort(key=lambda failure: failure.at, reverse=True)
    return found[:_RECENT_FAILURES]
