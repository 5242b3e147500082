"""How a piece of work ends."""

from __future__ import annotations

from typing import NamedTuple

from ..core import text

VERIFIED = "verified"
UNVERIFIED = "unverified"
SET_ASIDE = "set aside"
UNFINISHED = "unfinished"

SUCCESSES = (VERIFIED, UNVERIFIED)


class Ending(NamedTuple):
    status: str
    detail: str = ""
    # The command named by the last reply's "Next Up" block.
    next_up: str = ""
    # It is done, but must not be merged unattended.
    needs_a_person: bool = False
    # The changed tests that a review has accepted.
    approved_tests: list[str] = []


class ItemResult(NamedTuple):
    """One line of a run's summary."""

    task: str
    status: str
    detail: str = ""
    issue: int | None = None

    def as_json(self) -> dict[str, object]:
        if self.issue is None:
            return {"task": self.task, "status": self.status, "detail": self.detail}
        return {"task": self.task, "issue": self.issue, "status": self.status, "detail": self.detail}

    def as_note(self) -> str:
        note = f"{self.status}: {text.line(self.task)}"
        return f"{note} - {self.detail}" if self.detail else note
