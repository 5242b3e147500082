"""What a sync did, or would do."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...core.errors import Error


class Offline(Error):
    def __init__(self, place: str, cause: str) -> None:
        super().__init__(
            f"{place} cannot be reached; are you offline? {cause}",
            "Nothing is lost. Your changes are kept here until the next: context-md sync",
        )


@dataclass
class Disagreement:
    """A field that two sides changed differently."""

    issue: int
    field: str
    kept: object
    other: object


@dataclass
class Renumbered:
    was: int
    now: int
    title: str


@dataclass
class Outcome:
    """The lists of numbers are issues, by their numbers in this clone."""

    dry_run: bool = False
    pulled: list[int] = field(default_factory=list)
    pushed: list[int] = field(default_factory=list)
    branches_pulled: list[str] = field(default_factory=list)
    branches_pushed: list[str] = field(default_factory=list)
    github_pulled: list[int] = field(default_factory=list)
    github_pushed: list[int] = field(default_factory=list)
    pull_requests: list[str] = field(default_factory=list)
    renumbered: list[Renumbered] = field(default_factory=list)
    conflicts: list[Disagreement] = field(default_factory=list)
    # What could not be synced, although the rest was.
    problems: list[str] = field(default_factory=list)
    # Those whose pull request may have a rejection that GitHub would not show.
    reviews_not_read: list[int] = field(default_factory=list)
    # Where text was redacted on its way from or to GitHub.
    secrets: list[str] = field(default_factory=list)

    def remarks(self) -> list[str]:
        """What the user must hear of, even from a sync that they did not ask for."""
        remarks = []
        for moved in self.renumbered:
            remarks.append(
                f"issue {moved.was} ({moved.title}) is now issue {moved.now}, as another issue has that number"
            )
        for conflict in self.conflicts:
            remarks.append(
                f"conflict in the {conflict.field} of issue {conflict.issue}\n"
                f"  kept:  {conflict.kept}\n"
                f"  other: {conflict.other}"
            )
        return remarks + self.secrets + self.problems
