"""Merging two stores that have diverged. Only the issues that changed are read."""

from __future__ import annotations

from ...core.errors import Error
from ..store import tracker
from ..store.model import Issue
from ..store.repo import Repo
from ..store.store import Draft, Snapshot
from . import renumbering, three_way
from .outcome import Outcome


def changed(after: Snapshot, before: Snapshot) -> list[int]:
    return sorted(number for number, blob in after.blobs.items() if before.blobs.get(number) != blob)


def combine(repo: Repo, base_tip: str, our_tip: str, their_tip: str, outcome: Outcome) -> Draft:
    """Their store with our changes made in it. Of two issues with one number, ours gets a new one."""
    base, ours, draft = Snapshot(repo, base_tip), Snapshot(repo, our_tip), Draft(repo, their_tip)
    mine = ours.load(changed(ours, base))
    touched = {issue.uid: issue for issue in draft.load(changed(draft, base))}
    moved = sorted(set(changed(base, ours)) | {issue.number for issue in mine} & base.blobs.keys())
    ancestors = {issue.uid: issue for issue in base.load(moved)}
    # An issue that they have not touched is still merged if another remote has made us renumber it.
    numbers = {issue.uid: issue.number for issue in mine}
    for uid, ancestor in ancestors.items():
        if uid not in touched and numbers.get(uid, ancestor.number) != ancestor.number:
            touched[uid] = draft.same(ancestor)
    draft.load(issue.number for issue in mine if issue.number in draft.blobs)
    homeless = []
    for issue in mine:
        if theirs := touched.get(issue.uid):
            merged, disagreements = three_way.merge(ancestors.get(issue.uid), issue, theirs)
            outcome.conflicts += disagreements
            if merged != theirs:
                draft.put(merged, "sync", conflicts=[d.field for d in disagreements])
        elif (occupant := draft.find(issue.number)) is None or occupant.uid == issue.uid:
            draft.keep(issue, ours.blobs[issue.number])
        else:
            homeless.append(issue)
    renumbering.move(draft, homeless, draft.next_number())
    _mend_dependencies(draft, [*mine, *touched.values()], outcome)
    return draft


def _mend_dependencies(draft: Draft, issues: list[Issue], outcome: Outcome) -> None:
    """One side may have named an issue that only the other had, or the two may have closed a cycle between them."""
    for issue in {i.uid: draft.same(i) for i in issues if i.dependencies}.values():
        if any(dependency.awaits_number and draft.find(dependency.written) for dependency in issue.dependencies):
            tracker.link_dependencies(draft, issue)
            draft.put(issue, "link")
        try:
            tracker.refuse_cycle(draft, issue)
        except Error as error:
            outcome.problems.append(f"issue {issue.number} can never be ready. {error.fact.replace('would ', '')}")
