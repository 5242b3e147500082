"""Everything on an issue's page. It all comes from the store, so no page costs a git process."""

from __future__ import annotations

from typing import NamedTuple

from ..lifecycle import detect_merge
from ..store.model import Issue
from ..store.store import Snapshot
from . import timeline
from .history import History
from .timeline import Step
from .work import Spent, Work


class Story(NamedTuple):
    issue: Issue
    # What is amiss with its merge or its tests.
    warnings: list[str]
    # The numbers of other issues, under what each is to this one.
    related: dict[str, list[int]]
    steps: list[Step]
    work: Work
    spent_by_role: dict[str, Spent]
    untrusted_comments: int


class Teller:
    """Knows what points at each issue, which the issue itself does not."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        # Both by uid. An optional child is a child here, although its parent does not wait for it.
        self._children: dict[str, list[int]] = {}
        self._dependents: dict[str, list[int]] = {}
        for issue in snapshot.all():
            self._children.setdefault(issue.parent, []).append(issue.number)
            for dependency in issue.dependencies:
                self._dependents.setdefault(dependency.uid, []).append(issue.number)

    def story(self, history: History) -> Story:
        issue = history.issue
        return Story(
            issue=issue,
            warnings=_warnings(issue),
            related=self._related(history),
            steps=timeline.of(history),
            work=Work.of(issue, issue.change),
            spent_by_role=_spent_by_role(issue),
            untrusted_comments=sum(not comment.trusted for comment in issue.comments),
        )

    def _related(self, history: History) -> dict[str, list[int]]:
        issue = history.issue
        related = {
            "Part of": self._numbers([issue.parent]),
            "Children": self._children.get(issue.uid, []),
            "Depends on": self._numbers([dependency.uid for dependency in issue.dependencies]),
            "Needed by": self._dependents.get(issue.uid, []),
            "Bugs after its merge": history.bugs,
            "Escalated in": self._numbers([issue.escalation]),
            "Escalates": self._numbers([issue.escalates]),
        }
        return {heading: numbers for heading, numbers in related.items() if numbers}

    def _numbers(self, uids: list[str]) -> list[int]:
        return [issue.number for issue in map(self._snapshot.by_uid, uids) if issue]


def _warnings(issue: Issue) -> list[str]:
    found = [detect_merge.doubt(issue)]
    if issue.changed_tests:
        found.append(f"{issue.changed_tests}.")
    return [f"{words[0].upper()}{words[1:]}" for words in found if words]


def _spent_by_role(issue: Issue) -> dict[str, Spent]:
    roles = dict.fromkeys(cost.role for cost in issue.costs)
    return {role: Spent.of([cost for cost in issue.costs if cost.role == role]) for role in roles}
