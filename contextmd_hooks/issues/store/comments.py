"""A comment as it is stored, and who can write one."""

from __future__ import annotations

from typing import Optional

from pydantic import Field

from ...core import clock
from .stored import OBJECT_ID, Stored, new_id

# What can act in a person's name, besides a run's reviewer.
WORKER = "worker"  # a session that was started on an issue
RUN = "run"  # `context-md run` itself
ASSISTANT = "claude code"  # any other session, which has the person at its side
ESCALATION = "escalation"

# The kinds of notice.
REJECTION = "rejection"
FAILED_MERGE = "failed merge"
QUESTION = "question"
REOPENING = "reopening"
WITHDRAWAL = "withdrawal"


def signature(person: str, agent: str) -> str:
    return f"{person} (via {agent})" if agent else person


class Notice(Stored):
    """What makes a comment more than words: one of the kinds above."""

    kind: str
    # The work that it is about. Empty if that was rejected in a clone which could not see it yet.
    commit: str = Field(default="", pattern=OBJECT_ID)
    tree: str = Field(default="", pattern=OBJECT_ID)
    # The role that is to mend it.
    role: str = ""
    # Rejected work is known by this after a rebase, also in a clone that never had its commit.
    patch_id: str = ""
    # For a failed merge: the base's commit, and the files that conflict.
    base_commit: str = Field(default="", pattern=OBJECT_ID)
    files: list[str] = []
    # How many comments by people the worker had when it asked. One more is the answer, whatever the clocks say.
    comments_seen: int = 0
    # The ids of the rejections that it takes back.
    withdraws: list[str] = []


class Comment(Stored):
    id: str = Field(default_factory=new_id)
    author: str
    # What wrote it in the author's name. Empty if the author did.
    agent: str = ""
    notice: Optional[Notice] = None
    at: str = Field(default_factory=clock.stamp)
    body: str
    # False for a GitHub user without write access.
    trusted: bool = True
    github_id: int = 0
    # GitHub will never take it, as when it is too long.
    refused: bool = False

    @property
    def unsent(self) -> bool:
        return not self.github_id and not self.refused

    @property
    def kind(self) -> str:
        return self.notice.kind if self.notice else ""

    @property
    def commit(self) -> str:
        """The work that a notice is about."""
        return self.notice.commit if self.notice else ""

    @property
    def words(self) -> str:
        """Its text, without the heading that a notice has."""
        if self.notice is None:
            return self.body.strip()
        return self.body.partition("\n\n")[2].strip() or self.body.strip()

    @property
    def signature(self) -> str:
        return signature(self.author, self.agent)

    @property
    def is_by_the_team(self) -> bool:
        """Whether a person with write access wrote it, or had Claude Code write it."""
        return self.trusted and self.agent in ("", ASSISTANT)
