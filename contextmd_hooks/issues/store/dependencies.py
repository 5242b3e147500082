"""Linking the numbers that an issue depends on to the issues that they mean, and finding cycles."""

from __future__ import annotations

from ...core.errors import Error
from . import body, dependency_line
from .model import Dependency, Issue
from .store import Draft, Snapshot

# The wordings of a cycle. Each takes its path.
WOULD_FORM_CYCLE = "The dependencies would form a cycle: {}."
FORM_CYCLE = "The dependencies form a cycle: {}."


def numbers_in(text: str) -> list[int]:
    """The numbers that a body names as dependencies."""
    if "#" not in text:
        return []  # spares parsing the Markdown
    return list(body.parse(text).dependencies())


def named_by(issue: Issue) -> list[int]:
    """The dependencies in an issue's body, other than pull requests that are closed."""
    numbers = numbers_in(issue.body)
    if not issue.github:
        return numbers
    return [number for number in numbers if number not in issue.github.closed_pulls]


def link(draft: Draft, issue: Issue) -> None:
    """Link each number in the body to the issue that has it now. A number that is already linked keeps its meaning."""
    linked = {dependency.written: dependency for dependency in issue.dependencies if not dependency.awaits_number}
    issue.dependencies = []
    for number in named_by(issue):
        uid = _uid_of(draft, issue, number)
        issue.dependencies.append(linked.get(number) or Dependency(written=number, uid=uid))


def change(draft: Draft, issue: Issue, added: list[int], removed: list[int]) -> None:
    """Add and remove dependencies by their present numbers, which the body may know by earlier ones."""
    written = {draft.number_of(dependency): dependency.written for dependency in issue.dependencies}
    new = [number for number in added if number not in written]
    for number in new:
        draft.get(number)
        if number in written.values():
            raise Error(f"The body of issue {issue.number} already uses #{number} for another issue.", _edit(issue))
    for number in removed:
        if number not in written:
            raise Error(f"Issue {issue.number} does not depend on #{number}.")

    issue.body = dependency_line.with_numbers(issue.body, new, [written[number] for number in removed])
    link(draft, issue)
    for dependency in issue.dependencies:
        if draft.number_of(dependency) in removed:
            raise Error(f"The body of issue {issue.number} names #{dependency.written} in its own words.", _edit(issue))


def _edit(issue: Issue) -> str:
    return f"context-md issue edit {issue.number} --body-file FILE"


def _uid_of(draft: Draft, issue: Issue, number: int) -> str:
    if number == issue.number:
        return issue.uid  # a new issue is not in the draft yet
    target = draft.find(number)
    return target.uid if target else ""


def link_to_new_issues(draft: Draft, new: list[Issue]) -> list[Issue]:
    """Link the issues that named these ones' numbers before they existed, and return them."""
    uids = {issue.number: issue.uid for issue in new}
    linked = []
    for other in draft.all():
        for dependency in other.dependencies:
            if dependency.awaits_number and dependency.written in uids:
                dependency.uid = uids[dependency.written]
                linked.append(draft.put(other, "link"))
    return linked


def refuse_cycle(snapshot: Snapshot, issue: Issue, wording: str = WOULD_FORM_CYCLE) -> None:
    cycle = _find_cycle(snapshot, issue)
    if cycle:
        path = " -> ".join(f"#{step.number}" for step in cycle)
        raise Error(wording.format(path))


def cycle_problems(snapshot: Snapshot, issue: Issue, wording: str) -> list[str]:
    """What a sync reports of an issue that is in a cycle. Unlike an edit, a sync cannot refuse what others wrote."""
    try:
        refuse_cycle(snapshot, issue, wording)
    except Error as error:
        return [f"issue {issue.number} can never be ready. {error.fact}"]
    return []


def _find_cycle(snapshot: Snapshot, issue: Issue) -> list[Issue]:
    """A path of dependencies from the issue back to itself; empty if there is none."""
    paths = [[issue]]
    seen = set()
    while paths:
        path = paths.pop()
        for dependency in path[-1].dependencies:
            if dependency.uid == issue.uid:
                return [*path, issue]
            if dependency.uid in seen:
                continue
            needed = snapshot.by_uid(dependency.uid)
            if needed:
                seen.add(dependency.uid)
                paths.append([*path, needed])
    return []
