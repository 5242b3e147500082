"""Keeping what a run's sessions have cost with their issue, where the whole team can see it."""

from __future__ import annotations

from contextlib import suppress

from ...core import clock
from ...core.errors import Error
from ...issues.store import store
from ...issues.store.hand_ins import Cost
from ...issues.store.model import Issue
from ...issues.store.repo import Repo
from ...issues.store.stored import derived_id
from ..record.entries import SessionEntry
from ..record.run_record import RunRecord


def record(repo: Repo, run_record: RunRecord, issue: Issue) -> None:
    """It takes all of the run's sessions on the issue, so that those of a runner that was killed count too."""
    with run_record.lock:
        sessions = [each for each in run_record.history.sessions.values() if each.subject.issue_uid == issue.uid]
    spent = [_cost(run_record.id, issue, session) for session in sessions]

    def edit(draft: store.Draft) -> None:
        latest = draft.same(issue)
        by_id = {cost.id: cost for cost in [*latest.costs, *spent]}
        if list(by_id.values()) != latest.costs:
            latest.costs = list(by_id.values())
            draft.put(latest, "cost", usd=round(sum(cost.usd for cost in latest.costs), 4))

    with suppress(Error, OSError):  # the claim must still be given up
        store.change(repo, edit)


def _cost(run_id: str, issue: Issue, session: SessionEntry) -> Cost:
    return Cost(
        id=derived_id(run_id, session.session_id),
        at=clock.stamp(session.started),
        role=session.subject.role or issue.effective_role,
        tokens=session.tokens + session.review_tokens,
        usd=round(session.whole_cost, 6),
        is_estimated=session.cost_is_estimated,
    )
