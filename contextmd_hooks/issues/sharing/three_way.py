"""Merging two copies of one issue, field by field. Where both changed one thing, the shared copy's value is kept.

"Theirs" is the shared copy. The issues are merged as plain dicts, so that fields from a later version are merged too.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar

from ..store import transitions
from ..store.model import CLOSED, OPEN, Issue, type_of
from .outcome import Disagreement

Fields = dict[str, Any]
T = TypeVar("T")
# These only make sense together, so they all come from one side.
_STATE_FIELDS = transitions.FIELDS
# People write these, so a conflict in one is recorded in the issue.
_WRITTEN_FIELDS = ("title", "type", "body", "parent", "assignee")
_GITHUB_FIELDS = ("title", "body", "labels")


class Merged(NamedTuple):
    issue: Issue
    disagreements: list[Disagreement]


class _Copies(NamedTuple):
    # What both started from. It may lack fields.
    base: Fields
    ours: Fields
    theirs: Fields

    def pick(self, name: str, on_conflict: Any) -> Any:
        return _pick(self.base.get(name), self.ours.get(name), self.theirs.get(name), on_conflict)

    def merge_sets(self, name: str) -> list[Any]:
        return merge_sets(self.base.get(name, ()), self.ours[name], self.theirs[name])


class _StateChoice(NamedTuple):
    """The side whose status and claim stand."""

    side: Fields
    disagreement: Disagreement | None = None


def merge_sets(base: Iterable[T], ours: Iterable[T], theirs: Iterable[T]) -> list[T]:
    """What both have, and what either has added."""
    base = list(base)
    ours = list(ours)
    theirs = list(theirs)
    kept_of_theirs = [item for item in theirs if item in ours or item not in base]
    added_by_us = [item for item in ours if item not in theirs and item not in base]
    return kept_of_theirs + added_by_us


def _pick(base: T, ours: T, theirs: T, on_conflict: T) -> T:
    """The value of the side that changed it."""
    if ours in (base, theirs):
        return theirs
    if theirs == base:
        return ours
    return on_conflict


def merge(ancestor: Issue | None, our_copy: Issue, their_copy: Issue) -> Merged:
    ours = our_copy.model_dump()
    theirs = their_copy.model_dump()
    copies = _Copies(_base(ancestor, ours, theirs), ours, theirs)
    state = _choose_state(copies)

    merged = {name: copies.pick(name, on_conflict=state.side.get(name)) for name in theirs | ours}
    for name in _STATE_FIELDS:
        merged[name] = state.side[name]
    if ours["status"] == theirs["status"] and merged["certificate"] != state.side["certificate"]:
        merged["dropped_at"] = ""  # the other side has merged it
    merged["number"] = theirs["number"]
    merged["branch"] = theirs["branch"]
    merged["labels"] = sorted(copies.merge_sets("labels"))
    merged["conflicts"] = copies.merge_sets("conflicts")
    for name in ("hand_ins", "costs"):
        merged[name] = copies.merge_sets(name)
    merged["comments"] = _merge_comments(copies)
    merged["activity_at"] = max(ours["activity_at"], theirs["activity_at"])
    if ours["github"] and theirs["github"]:
        merged["github"] = _merge_links(ours["github"], theirs["github"])
    disagreements = _merge_written_fields(merged, copies)
    if state.disagreement:
        disagreements.insert(0, state.disagreement)
    _add_missing_gate(merged["certificate"], copies)
    return Merged(Issue.model_validate(merged), disagreements)


def _merge_written_fields(merged: Fields, copies: _Copies) -> list[Disagreement]:
    base, ours, theirs = copies
    disagreements = []
    for name in _WRITTEN_FIELDS:
        merged[name] = copies.pick(name, on_conflict=theirs[name])
        our_edit_is_lost = ours[name] not in (merged[name], base.get(name))
        if our_edit_is_lost:
            merged["conflicts"].append({"field": name, "kept": theirs[name], "other": ours[name]})
            disagreements.append(Disagreement(theirs["number"], name, theirs[name], ours[name]))
    if ours["body"] != theirs["body"]:
        # Dependencies are read from the body, so they come from the same side.
        side = ours if merged["body"] == ours["body"] else theirs
        merged["dependencies"] = side["dependencies"]
    return disagreements


def _add_missing_gate(certificate: Fields | None, copies: _Copies) -> None:
    """A clone may have merged the work before it had synced the result of the gate on that commit."""
    if not certificate or certificate["gate"]:
        return
    for gate in (copies.ours["gate"], copies.theirs["gate"]):
        if gate and gate["commit"] == certificate["commit"]:
            certificate["gate"] = gate
            return


def _base(ancestor: Issue | None, ours: Fields, theirs: Fields) -> Fields:
    """What both sides started from."""
    linked = sorted((side for side in (ours, theirs) if side["github"]), key=_github_time)
    if ancestor is None:
        return _base_without_ancestor(ours, theirs, linked)
    base = ancestor.model_dump()
    if len(linked) == 2 and _github_time(ours) != _github_time(theirs):
        # What the side that read GitHub first only copied from there is not its own edit, and must not conflict.
        earlier = linked[0]
        for name in _GITHUB_FIELDS:
            if earlier[name] == earlier["github"]["synced"].get(name):
                base[name] = earlier[name]
        link = earlier["github"]
        if earlier["assignee"] == link["assignee"] and link["assignee"] in link["assignees"]:
            base["assignee"] = earlier["assignee"]
    return base


def _github_time(side: Fields) -> str:
    return str(side["github"]["updated_at"])


def _base_without_ancestor(ours: Fields, theirs: Fields, linked: list[Fields]) -> Fields:
    """Two clones can each create an issue with one uid: by importing it from GitHub, or as an escalation."""
    is_escalation = ours["escalates"] or theirs["escalates"]
    if len(linked) == 2 or (linked and not is_escalation):
        return _as_imported(linked[0])
    original = min(ours, theirs, key=_signs_of_change)
    base = {name: original[name] for name in _WRITTEN_FIELDS}
    base["status"] = OPEN
    return base


def _signs_of_change(side: Fields) -> tuple[bool, bool]:
    return bool(side["github"]), side["activity_at"] != side["created_at"]


def _as_imported(side: Fields) -> Fields:
    synced = side["github"]["synced"]
    imported = {name: synced.get(name, side[name]) for name in _GITHUB_FIELDS}
    link = side["github"]
    if link["assignee"].lower() in map(str.lower, link["assignees"]):
        imported["assignee"] = link["assignee"]
    status = CLOSED if synced.get("state") == "closed" else OPEN
    return Issue(number=side["number"], type=type_of(imported["labels"]), status=status, **imported).model_dump()


def _choose_state(copies: _Copies) -> _StateChoice:
    base, ours, theirs = copies
    both_saw_merge = _merged_commit(ours) == _merged_commit(theirs) != _merged_commit(base)
    if both_saw_merge:
        # Both closed the issue for that merge, so only what either did afterwards is a change.
        base = base | {"status": CLOSED, "claim": None}
    if _same_state(ours, theirs):
        theirs_is_unchanged = all(theirs[name] == base.get(name) for name in _STATE_FIELDS)
        return _StateChoice(ours if theirs_is_unchanged else theirs)
    if _same_state(base, ours):
        return _StateChoice(theirs)
    if _same_state(base, theirs):
        return _StateChoice(ours)
    if ours["status"] == CLOSED:
        return _state_conflict(theirs["number"], kept=ours, other=theirs)
    return _state_conflict(theirs["number"], kept=theirs, other=ours)


def _merged_commit(side: Fields) -> object:
    certificate = side.get("certificate") or {}
    return certificate.get("commit")


def _claim_id(side: Fields) -> object:
    claim = side.get("claim") or {}
    return claim.get("id")


def _same_state(one: Fields, other: Fields) -> bool:
    """Claims are compared by id, so that a renewed lease is not a change."""
    return one.get("status") == other.get("status") and _claim_id(one) == _claim_id(other)


def _state_conflict(number: int, kept: Fields, other: Fields) -> _StateChoice:
    return _StateChoice(kept, Disagreement(number, "status", _state_in_words(kept), _state_in_words(other)))


def _state_in_words(side: Fields) -> str:
    if side["claim"]:
        return f"claimed by {side['claim']['owner']}"
    return str(side["status"])


def _merge_comments(copies: _Copies) -> list[Fields]:
    base = _comments_by_id(copies.base)
    merged = _comments_by_id(copies.theirs)
    for comment_id, ours in _comments_by_id(copies.ours).items():
        theirs = merged.get(comment_id, ours)
        comment = dict(_pick(base.get(comment_id, {}), ours, theirs, on_conflict=theirs))
        # Once either side has sent it to GitHub, it must not be sent again.
        comment["github_id"] = theirs["github_id"] or ours["github_id"]
        comment["refused"] = theirs["refused"] or ours["refused"]
        # A copy that came by way of GitHub lacks these.
        comment["notice"] = comment["notice"] or theirs["notice"] or ours["notice"]
        comment["agent"] = theirs["agent"] or ours["agent"]
        merged[comment_id] = comment
    return sorted(merged.values(), key=lambda comment: comment["at"])


def _comments_by_id(side: Fields) -> dict[str, Fields]:
    return {comment["id"]: comment for comment in side.get("comments", ())}


def _merge_links(ours: Fields, theirs: Fields) -> Fields:
    if ours["number"] != theirs["number"]:
        return theirs
    later = max(theirs, ours, key=lambda link: link["updated_at"])
    return later | {
        "pull_request": max(ours["pull_request"], theirs["pull_request"]),
        "merged_at": max(ours["merged_at"], theirs["merged_at"]),
        "closed_pulls": merge_sets((), ours["closed_pulls"], theirs["closed_pulls"]),
        "dropped_labels": merge_sets((), ours["dropped_labels"], theirs["dropped_labels"]),
    }
