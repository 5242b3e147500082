"""Everything that the dashboard shows, whether in a terminal or as a site."""

from __future__ import annotations

import os
from typing import Any

from ..store import untrusted
from ..store.model import IN_PROGRESS, REVIEW, Issue
from ..store.store import Snapshot
from . import blocking, history, metrics, overview, stuck


def gather(snapshot: Snapshot, stories: list[history.Story]) -> dict[str, Any]:
    issues = sorted(snapshot.all(), key=lambda issue: issue.activity_at, reverse=True)
    failures = sorted(
        ((f, story.issue) for story in stories for f in story.failures), key=lambda pair: pair[0].at, reverse=True
    )
    return {
        "project": os.path.basename(snapshot.repo.root),
        "issues": overview.counts(snapshot),
        "active": [_row(issue) for issue in issues if issue.status in (IN_PROGRESS, REVIEW)],
        "stuck": [stuck.describe(snapshot, entry) for entry in stuck.find(snapshot)],
        "blocking": blocking.most(snapshot),
        "recent_failures": [
            {"number": i.number, "title": untrusted.title(i), **failure._asdict()} for failure, i in failures[:15]
        ],
        "metrics": metrics.measure(stories),
    }


def _row(issue: Issue) -> dict[str, Any]:
    return {
        **{name: getattr(issue, name) for name in ("number", "status", "activity_at")},
        "title": untrusted.title(issue),
        "role": issue.effective_role,
        "claimed_by": issue.claim.owner if issue.claim else None,
        "gate": None if issue.gate is None else "passed" if issue.gate.passed else "failed",
    }
