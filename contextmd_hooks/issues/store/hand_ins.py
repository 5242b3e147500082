"""What is stored of the work on an issue: its change, its hand-ins with their reviews, and its cost."""

from __future__ import annotations

from typing import Optional

from pydantic import Field

from ...core import clock
from .stored import OBJECT_ID, Stored, new_id


class ChangedFile(Stored):
    path: str
    added: int
    removed: int


class Commit(Stored):
    id: str
    subject: str


class Change(Stored):
    """What a branch adds to its base. The lists are cut short, and the counts are not."""

    start: str = Field(pattern=OBJECT_ID)
    commit: str = Field(pattern=OBJECT_ID)
    commit_count: int
    file_count: int
    added: int
    removed: int
    commits: list[Commit]
    files: list[ChangedFile]


class Criterion(Stored):
    text: str
    met: bool
    evidence: str = ""


class Review(Stored):
    """What a run's reviewer made of work that it did not send back."""

    approved: bool
    criteria: list[Criterion] = []
    # Why there is no verdict.
    problem: str = ""


class HandIn(Stored):
    id: str = Field(default_factory=new_id)
    at: str = Field(default_factory=clock.stamp)
    role: str
    commit: str = Field(pattern=OBJECT_ID)
    # The ids of the comments whose notices stood until then.
    settles: list[str] = []
    # The worker's last words, and its reasons for changing tests.
    summary: str = ""
    test_reasons: str = ""
    review: Optional[Review] = None
    # What its gate warned of, which a later gate can no longer tell.
    warning: str = ""

    @property
    def doubt(self) -> str:
        return (self.review.problem if self.review else "") or self.warning


class Cost(Stored):
    """What one session of a run spent on the issue, its review included."""

    id: str = Field(default_factory=new_id)
    at: str = Field(default_factory=clock.stamp)
    role: str
    tokens: int
    usd: float
    is_estimated: bool = False
