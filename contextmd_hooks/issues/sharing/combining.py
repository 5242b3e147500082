"""Merging two stores that have diverged. Only the issues that changed are read."""

from __future__ import annotations

from ..store import dependencies
from ..store.model import Issue
from ..store.repo import Repo
from ..store.store import Draft, Snapshot
from . import renumbering, three_way
from .outcome import Outcome


def changed(after: Snapshot, before: Snapshot) -> list[int]:
    """The numbers in `after` whose file `before` lacks, or has with other content."""
    return sorted(number for number, blob in after.blobs.items() if before.blobs.get(number) != blob)


def combine(repo: Repo, base_tip: str, our_tip: str, their_tip: str, outcome: Outcome) -> Draft:
    """Their store with our changes made in it. Of two issues with one number, ours gets a new one."""
    base = Snapshot(repo, base_tip)
    ours = Snapshot(repo, our_tip)
    draft = Draft(repo, their_tip)
    our_changes = ours.load(changed(ours, base))
    their_changes = _by_uid(draft.load(changed(draft, base)))
    ancestors = _by_uid(base.load(changed(base, ours)))
    # If a sync with another remote has renumbered one of ours, it is merged even though they have not touched it.
    for ancestor in _renumbered_since(ancestors, our_changes):
        if ancestor.uid not in their_changes:
            their_changes[ancestor.uid] = draft.same(ancestor)
    draft.load(issue.number for issue in our_changes if issue.number in draft.blobs)  # in one process, not one each

    displaced = []
    for issue in our_changes:
        if issue.uid in their_changes:
            _merge(draft, ancestors.get(issue.uid), issue, their_changes[issue.uid], outcome)
        elif _number_is_taken(draft, issue):
            displaced.append(issue)
        else:
            draft.keep(issue, ours.blobs[issue.number])
    renumbering.move(draft, displaced, draft.next_number())
    _check_dependencies(draft, [*our_changes, *their_changes.values()], outcome)
    return draft


def _by_uid(issues: list[Issue]) -> dict[str, Issue]:
    return {issue.uid: issue for issue in issues}


def _renumbered_since(ancestors: dict[str, Issue], issues: list[Issue]) -> list[Issue]:
    """The ancestors whose later copy in `issues` has another number."""
    numbers = {issue.uid: issue.number for issue in issues}
    return [ancestor for uid, ancestor in ancestors.items() if uid in numbers and numbers[uid] != ancestor.number]


def _number_is_taken(draft: Draft, issue: Issue) -> bool:
    occupant = draft.find(issue.number)
    return occupant is not None and occupant.uid != issue.uid


def _merge(draft: Draft, ancestor: Issue | None, ours: Issue, theirs: Issue, outcome: Outcome) -> None:
    merged = three_way.merge(ancestor, ours, theirs)
    outcome.conflicts += merged.disagreements
    if merged.issue != theirs:
        draft.put(merged.issue, "sync", conflicts=[disagreement.field for disagreement in merged.disagreements])


def _check_dependencies(draft: Draft, issues: list[Issue], outcome: Outcome) -> None:
    """One side may have named an issue that only the other had, or the two may have closed a cycle between them."""
    dependants = _by_uid([draft.same(issue) for issue in issues if issue.dependencies])
    for issue in dependants.values():
        if any(dependency.awaits_number and draft.find(dependency.written) for dependency in issue.dependencies):
            dependencies.link(draft, issue)
            draft.put(issue, "link")
        outcome.problems += dependencies.cycle_problems(draft, issue, dependencies.FORM_CYCLE)
