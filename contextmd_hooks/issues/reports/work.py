"""What has been done on an issue. The store has it, so it outlives the worktree and the branch."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..store.checklist import Gate
from ..store.comments import Comment
from ..store.hand_ins import Change, Cost, HandIn
from ..store.model import Issue


class Spent(NamedTuple):
    sessions: int
    tokens: int
    usd: float
    is_estimated: bool

    @classmethod
    def of(cls, costs: list[Cost]) -> Spent:
        return cls(
            sessions=len(costs),
            tokens=sum(cost.tokens for cost in costs),
            usd=round(sum(cost.usd for cost in costs), 4),
            is_estimated=any(cost.is_estimated for cost in costs),
        )

    @property
    def dollars(self) -> str:
        return f"about ${self.usd:,.2f}" if self.is_estimated else f"${self.usd:,.2f}"


class Work(NamedTuple):
    change: Change | None
    gate: Gate | None
    changed_tests: str
    hand_ins: list[HandIn]
    rejections: list[Comment]
    # None if no run has worked on it.
    spent: Spent | None

    @classmethod
    def of(cls, issue: Issue, change: Change | None) -> Work:
        spent = Spent.of(issue.costs) if issue.costs else None
        return cls(change, issue.gate, issue.changed_tests, issue.hand_ins, issue.rejections, spent)

    @property
    def is_empty(self) -> bool:
        return not any(self)

    def as_json(self) -> dict[str, Any]:
        return {
            "change": self.change.model_dump() if self.change else None,
            "gate": self.gate.model_dump() if self.gate else None,
            "changed_tests": self.changed_tests or None,
            "hand_ins": [hand_in.model_dump(exclude={"id"}) for hand_in in self.hand_ins],
            "rejections": [rejection_json(comment) for comment in self.rejections],
            "cost": self.spent._asdict() if self.spent else None,
        }


def rejection_json(comment: Comment) -> dict[str, object]:
    return {
        "at": comment.at,
        "by": comment.author,
        "agent": comment.agent or None,
        "commit": comment.commit,
        "feedback": comment.words,
    }
