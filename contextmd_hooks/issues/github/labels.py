"""Merging an issue's labels with GitHub's, which silently drops the changes of a user without push access."""

from __future__ import annotations

from ..sharing import three_way
from ..store.model import PRIORITY_LABEL, TYPE_LABEL

# An issue has one label of each of these kinds.
_SINGLE_KINDS = (TYPE_LABEL, PRIORITY_LABEL)


def changes(theirs: list[str], ours: list[str]) -> list[str]:
    """What would turn GitHub's labels into ours, as `+added` and `-removed`."""
    added = [f"+{label}" for label in ours if label not in theirs]
    removed = [f"-{label}" for label in theirs if label not in ours]
    return added + removed


def were_taken(sent: list[str], answered: list[str]) -> bool:
    """GitHub answers with its own spelling of a label that it already had."""
    return {label.lower() for label in sent} == {label.lower() for label in answered}


def merge(base: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    """Each side's additions and removals. If both have set the type or the priority, GitHub's stands."""
    merged = three_way.merge_sets(base, ours, theirs)
    for kind in _SINGLE_KINDS:
        was_set_there = any(label.lower().startswith(kind) and label not in base for label in theirs)
        if was_set_there:
            merged = [label for label in merged if label in theirs or not label.lower().startswith(kind)]
    return sorted(merged)
