"""Whether a repository's issues are done. A swarm and `run --issues` both ask here."""

from __future__ import annotations

from typing import NamedTuple


class Standing(NamedTuple):
    """Where one issue stands. `issue list --json` gives these fields, which is how a hook reads them."""

    number: int
    status: str
    ready: bool
    # Its dependencies that are not closed.
    waits_for: list[int]
    # Its gate passed, and checked more than that the work is committed.
    checked: bool


class Progress(NamedTuple):
    ready: list[int]
    in_progress: list[int]
    # Open issues that cannot begin until others are merged, with the numbers of those others.
    waiting: dict[int, list[int]]
    # Open issues that need a person first, such as an escalation or an outsider's text.
    held_back: list[int]
    checked: set[int]

    @property
    def workable(self) -> list[int]:
        return self.ready + self.in_progress


def progress(standings: list[Standing]) -> Progress:
    not_ready = [issue for issue in standings if issue.status == "open" and not issue.ready]
    return Progress(
        ready=[issue.number for issue in standings if issue.ready],
        in_progress=[issue.number for issue in standings if issue.status == "in_progress"],
        waiting={issue.number: issue.waits_for for issue in not_ready if issue.waits_for},
        held_back=[issue.number for issue in not_ready if not issue.waits_for],
        checked={issue.number for issue in standings if issue.checked},
    )


def numbered(numbers: list[int]) -> str:
    """As `#1, #2`. A long list is cut."""
    return ", ".join(f"#{number}" for number in numbers[:50])


def waiting_reason(dependencies: list[int]) -> str:
    return f"waits for {numbered(dependencies)} to be merged"
