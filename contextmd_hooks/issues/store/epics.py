"""An epic closes with its children, and is open for as long as one of them is."""

from __future__ import annotations

from . import store, transitions
from .model import CLOSED, GROUP_LABEL, OPEN, Issue
from .repo import Repo
from .store import Draft
from .stored import derived_id


def settle(draft: Draft) -> list[Issue]:
    """Returns the epics that this closed or opened."""
    epics = [issue for issue in draft.all() if issue.type == "epic"]
    changed: list[Issue] = []
    # An epic may be another's child, so one pass is not enough.
    while moved := [epic for epic in epics if _settle_one(draft, epic)]:
        changed += moved
    return changed


def settle_after(draft: Draft, changed: Issue) -> None:
    if changed.parent:  # otherwise reading every issue is spared
        settle(draft)


def settle_now(repo: Repo) -> list[Issue]:
    return store.change(repo, settle)


def is_due(snapshot: store.Snapshot) -> bool:
    """Whether `settle` would change anything. It spares a reader the store's lock."""
    epics = [issue for issue in snapshot.all() if issue.type == "epic"]
    return any(_must_reopen(snapshot, epic) or _must_close(snapshot, epic) for epic in epics)


def after_merge(draft: Draft, epic: Issue) -> None:
    """Its own work, which is the plan, is in the base."""
    if draft.has_open_children(epic):
        transitions.apply(epic, transitions.PART_MERGED)
    else:
        _close(draft, epic)


def _close(draft: Draft, epic: Issue) -> None:
    children = draft.children(epic)
    transitions.close_with_children(epic, _digest(children), is_done=not any(child.is_dropped for child in children))


def _settle_one(draft: Draft, epic: Issue) -> bool:
    if _must_reopen(draft, epic):
        transitions.reopen_for_a_child(epic)
        draft.put(epic, "child opened")
        return True
    if _must_close(draft, epic):
        _close(draft, epic)
        draft.put(epic, "close", done=not epic.is_dropped, children=len(draft.children(epic)))
        return True
    return False


def _must_reopen(snapshot: store.Snapshot, epic: Issue) -> bool:
    """One that a person has closed stays closed."""
    if epic.status != CLOSED or not epic.closed_with:
        return False
    children = snapshot.children(epic)
    has_been_made_good = epic.is_dropped and not any(child.is_dropped for child in children)
    return snapshot.has_open_children(epic) or (bool(children) and has_been_made_good)


def _must_close(snapshot: store.Snapshot, epic: Issue) -> bool:
    if epic.status != OPEN or _has_unmerged_work(epic):
        return False
    children = snapshot.children(epic)
    if not children or snapshot.has_open_children(epic):
        return False
    # If it has closed with just these before, then a person has reopened it.
    return epic.closed_with != _digest(children)


def _has_unmerged_work(epic: Issue) -> bool:
    if GROUP_LABEL in epic.labels or not epic.role:
        return False
    return not epic.is_merged


def _digest(children: list[Issue]) -> str:
    return derived_id(*sorted(f"{child.uid} {child.closed_at}" for child in children))
