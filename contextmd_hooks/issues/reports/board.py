"""Everything that the dashboard shows, whether in a terminal or as a site.

The fields of these types are the keys of `dashboard --json`, and the names that the site's templates use.
"""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from ..store import untrusted
from ..store.model import IN_PROGRESS, REVIEW, Issue
from ..store.store import Snapshot
from . import blocking, overview, stuck
from .blocking import Blocker
from .history import History
from .metrics import Metrics, measure

_RECENT_FAILURES = 15


class ActiveIssue(NamedTuple):
    number: int
    status: str
    activity_at: str
    title: str
    role: str
    claimed_by: str | None
    gate: str | None


class RecentFailure(NamedTuple):
    number: int
    title: str
    at: str
    role: str
    kind: str


class Board(NamedTuple):
    project: str
    # How many issues have each status.
    issues: dict[str, int]
    active: list[ActiveIssue]
    stuck: list[dict[str, Any]]
    blocking: list[Blocker]
    recent_failures: list[RecentFailure]
    metrics: Metrics
    # The live runs and those that need the user. The command adds them.
    runs: list[dict[str, Any]] = []

    def as_json(self) -> dict[str, Any]:
        return {
            "project": self.project,
            "issues": self.issues,
            "active": [issue._asdict() for issue in self.active],
            "stuck": self.stuck,
            "blocking": [blocker._asdict() for blocker in self.blocking],
            "recent_failures": [failure._asdict() for failure in self.recent_failures],
            "metrics": self.metrics.model_dump(),
            "runs": self.runs,
        }


def gather(snapshot: Snapshot, histories: list[History]) -> Board:
    return Board(
        project=os.path.basename(snapshot.repo.root),
        issues=overview.counts(snapshot),
        active=_active_issues(snapshot),
        stuck=[stuck.describe(snapshot, entry) for entry in stuck.find(snapshot)],
        blocking=blocking.most(snapshot),
        recent_failures=_recent_failures(histories),
        metrics=measure(histories),
    )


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
