"""How a piece of work ends."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..core import text
from ..core.redact import redact

VERIFIED = "verified"
UNVERIFIED = "unverified"
SET_ASIDE = "set aside"
UNFINISHED = "unfinished"

# The status of a run that has nothing left to do.
ALL_DONE = "done"

# How the detail begins of an issue that a person is to merge.
IN_REVIEW = "in review"

SUCCESSES = (VERIFIED, UNVERIFIED)


class Ending(NamedTuple):
    status: str
    detail: str = ""
    # The command named by the last reply's "Next Up" block.
    next_up: str = ""
    # The changed tests that a review has accepted.
    approved_tests: list[str] = []


class NotAccepted(Exception):
    """Work has passed its checks, but cannot be handed in as it is. `evidence` is for the model."""

    def __init__(self, reason: str, evidence: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.evidence = evidence


class ItemResult(NamedTuple):
    """One line of a run's summary."""

    task: str
    status: str
    detail: str = ""
    issue: int | None = None

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> ItemResult:
        return cls(fields["task"], fields["status"], fields["detail"], fields.get("issue"))

    def as_json(self) -> dict[str, object]:
        if self.issue is None:
            return {"task": self.task, "status": self.status, "detail": self.detail}
        return {"task": self.task, "issue": self.issue, "status": self.status, "detail": self.detail}

    def as_note(self) -> str:
        note = f"{self.status}: {text.line(redact(self.task))}"
        return f"{note} - {self.detail}" if self.detail else note


def short_label(task: str) -> str:
    return text.line(redact(task), 70)


def counts(items: list[ItemResult]) -> str:
    """A sentence, as in: 2 of 3 items done, 1 unverified."""
    done = sum(item.status in SUCCESSES for item in items)
    unverified = sum(item.status == UNVERIFIED for item in items)
    words = f"{done} of {text.plural(len(items), 'item')} done"
    if unverified:
        words += f", {unverified} unverified"
    return words + "."
