"""Dependencies in text that was written on GitHub, where a number may also be a pull request's."""

from __future__ import annotations

from ..store import dependencies
from ..store.model import Dependency, Issue
from ..store.store import Draft, Snapshot
from .api import GitHub, Refused
from .data import RemoteIssue

# Each takes a request of its own.
_MAX_LOOKUPS = 100


def fetch_unlisted_pulls(github: GitHub, snapshot: Snapshot, listed: list[RemoteIssue]) -> list[RemoteIssue]:
    """The pull requests that the listed issues depend on, but that are too old to be in the list themselves."""
    unknown = _needed_numbers(listed) - _known_numbers(snapshot, listed)
    pulls = []
    for number in sorted(unknown)[:_MAX_LOOKUPS]:
        try:
            remote = RemoteIssue.model_validate(github.get(f"issues/{number}"))
        except Refused:
            continue  # it does not exist, so the issue goes on waiting for it
        if remote.pull_request:
            pulls.append(remote)
    return pulls


def _needed_numbers(listed: list[RemoteIssue]) -> set[int]:
    numbers: set[int] = set()
    for remote in listed:
        if remote.state == "open" and not remote.pull_request:
            numbers.update(dependencies.numbers_in(remote.text))
    return numbers


def _known_numbers(snapshot: Snapshot, listed: list[RemoteIssue]) -> set[int]:
    numbers = {remote.number for remote in listed}
    for issue in snapshot.all():
        if issue.github:
            numbers.add(issue.github.number)
            numbers.update(issue.github.closed_pulls)
    return numbers


def link(draft: Draft, rewritten: set[str], uids: dict[int, str], closed_pulls: set[int]) -> list[Issue]:
    """Link dependencies that are written with GitHub's numbers, and return the issues that this concerned.

    Those are the issues in `rewritten`, whose body has just come from GitHub, and those that wait for a
    number which has turned out to be an issue in `uids` or a closed pull request.
    """
    closed_pulls = closed_pulls | _recorded_closed_pulls(draft)
    linked = []
    for issue in draft.all():
        if issue.uid in rewritten:
            # The draft already has an entry for this issue, so it needs no `put`.
            issue.dependencies = [Dependency(written=number, on_github=True) for number in dependencies.named_by(issue)]
            _resolve(issue, uids, closed_pulls)
            linked.append(issue)
        elif _can_resolve(issue, uids, closed_pulls):
            _resolve(issue, uids, closed_pulls)
            draft.put(issue, "link")
            linked.append(issue)
    return linked


def _recorded_closed_pulls(snapshot: Snapshot) -> set[int]:
    numbers: set[int] = set()
    for issue in snapshot.all():
        if issue.github:
            numbers.update(issue.github.closed_pulls)
    return numbers


def _github_numbers(issue: Issue) -> set[int]:
    return {dependency.written for dependency in issue.dependencies if dependency.on_github}


def _can_resolve(issue: Issue, uids: dict[int, str], closed_pulls: set[int]) -> bool:
    if not issue.github:
        return False
    return any(number in uids or number in closed_pulls for number in _github_numbers(issue))


def _resolve(issue: Issue, uids: dict[int, str], closed_pulls: set[int]) -> None:
    """Link each of GitHub's numbers that is one of our issues, and drop each that is a closed pull request."""
    if not issue.github:
        return
    satisfied = _github_numbers(issue) & closed_pulls
    issue.github.closed_pulls = sorted({*issue.github.closed_pulls, *satisfied})
    remaining = []
    for dependency in issue.dependencies:
        number = dependency.written
        if dependency.on_github and number in satisfied:
            continue
        if dependency.on_github and number in uids:
            remaining.append(Dependency(written=number, uid=uids[number]))
        else:
            remaining.append(dependency)
    issue.dependencies = remaining
