"""Merging two copies of one issue, field by field. Where both changed one thing, the shared copy's value is kept."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeVar

from ..store.model import CLOSED, OPEN, Issue, type_of
from .outcome import Disagreement

Fields = dict[str, Any]
T = TypeVar("T")
# These only make sense together, so they all come from one side.
_STATE = ("status", "claim", "role", "closed_at", "awaiting_merge", "set_aside")
_WRITTEN = ("title", "type", "body", "parent")


def sets(base: Iterable[T], ours: Iterable[T], theirs: Iterable[T]) -> list[T]:
    """What both have, and what either has added."""
    base, ours, theirs = list(base), list(ours), list(theirs)
    return [x for x in theirs if x in ours or x not in base] + [x for x in ours if x not in theirs and x not in base]


def _pick(base: T, ours: T, theirs: T, on_conflict: T) -> T:
    return theirs if ours in (base, theirs) else ours if theirs == base else on_conflict


def merge(ancestor: Issue | None, our_copy: Issue, their_copy: Issue) -> tuple[Issue, list[Disagreement]]:
    ours, theirs = our_copy.model_dump(), their_copy.model_dump()
    base = _base(ancestor, ours, theirs)
    side, disagreements = _state(base, ours, theirs)
    merged: Fields = {
        name: _pick(base.get(name), ours.get(name), theirs.get(name), side.get(name)) for name in {**theirs, **ours}
    }
    merged |= {name: side[name] for name in _STATE} | {name: theirs[name] for name in ("number", "branch")}
    merged["labels"] = sorted(sets(base.get("labels", ()), ours["labels"], theirs["labels"]))
    merged["conflicts"] = sets(base.get("conflicts", ()), ours["conflicts"], theirs["conflicts"])
    merged["comments"] = _comments(base, ours, theirs)
    merged["activity_at"] = max(ours["activity_at"], theirs["activity_at"])
    if ours["github"] and theirs["github"]:
        merged["github"] = _link(ours["github"], theirs["github"])
    for name in _WRITTEN:
        merged[name] = _pick(base.get(name), ours[name], theirs[name], theirs[name])
        if ours[name] not in (merged[name], base.get(name)):
            merged["conflicts"].append({"field": name, "kept": theirs[name], "other": ours[name]})
            disagreements.append(Disagreement(their_copy.number, name, theirs[name], ours[name]))
    if ours["body"] != theirs["body"]:
        merged["dependencies"] = (ours if merged["body"] == ours["body"] else theirs)["dependencies"]
    if (certificate := merged["certificate"]) and not certificate["gate"]:  # whoever merged had not heard of the gate
        gates = (side["gate"] for side in (ours, theirs) if side["gate"])
        certificate["gate"] = next((gate for gate in gates if gate["commit"] == certificate["commit"]), None)
    return Issue.model_validate(merged), disagreements


def _base(ancestor: Issue | None, ours: Fields, theirs: Fields) -> Fields:
    """What both started from. What one side only copied from GitHub, before the other did, is no edit of its own."""
    linked = sorted((side for side in (ours, theirs) if side["github"]), key=lambda side: side["github"]["updated_at"])
    if ancestor is None and (len(linked) == 2 or (linked and not (ours["escalates"] or theirs["escalates"]))):
        return _as_imported(linked[0])
    if ancestor is None:  # each made it for the same reason, as with an escalation; take the less touched copy
        plainer = min(ours, theirs, key=lambda side: (bool(side["github"]), side["activity_at"] != side["created_at"]))
        return {name: plainer[name] for name in _WRITTEN} | {"status": OPEN}
    base = ancestor.model_dump()
    if len({side["github"]["updated_at"] for side in linked}) == 2:
        earlier, synced = linked[0], linked[0]["github"]["synced"]
        base |= {name: earlier[name] for name in ("title", "body", "labels") if earlier[name] == synced.get(name)}
    return base


def _as_imported(side: Fields) -> Fields:
    synced = side["github"]["synced"]
    text = {name: synced.get(name, side[name]) for name in ("title", "body", "labels")}
    status = CLOSED if synced.get("state") == "closed" else OPEN
    return Issue(number=side["number"], type=type_of(text["labels"]), status=status, **text).model_dump()


def _state(base: Fields, ours: Fields, theirs: Fields) -> tuple[Fields, list[Disagreement]]:
    """The side whose status and claim stand. A renewed lease is not a change."""

    def key(side: Fields) -> tuple[object, object]:
        return side.get("status"), (side.get("claim") or {}).get("id")

    def words(side: Fields) -> str:
        return f"claimed by {side['claim']['owner']}" if side["claim"] else str(side["status"])

    def landed(side: Fields) -> object:
        return (side.get("certificate") or {}).get("commit")

    if landed(ours) == landed(theirs) != landed(base):  # both saw the same merge, and closed it for that
        base = base | {"status": CLOSED, "claim": None}
    if key(ours) == key(theirs):
        return (ours if all(theirs[name] == base.get(name) for name in _STATE) else theirs), []
    if key(base) in (key(ours), key(theirs)):
        return (theirs if key(base) == key(ours) else ours), []
    kept, other = (ours, theirs) if ours["status"] == CLOSED else (theirs, ours)
    return kept, [Disagreement(theirs["number"], "status", words(kept), words(other))]


def _comments(base: Fields, ours: Fields, theirs: Fields) -> list[Fields]:
    before, mine, merged = ({c["id"]: c for c in side.get("comments", ())} for side in (base, ours, theirs))
    for key, comment in mine.items():
        other = merged.get(key, comment)
        merged[key] = _pick(before.get(key, {}), comment, other, other) | {
            name: other[name] or comment[name] for name in ("github_id", "refused")
        }
    return sorted(merged.values(), key=lambda comment: comment["at"])


def _link(ours: Fields, theirs: Fields) -> Fields:
    if ours["number"] != theirs["number"]:
        return theirs
    later = max(theirs, ours, key=lambda link: link["updated_at"])
    return (
        later
        | {name: max(ours[name], theirs[name]) for name in ("pull_request", "merged_at")}
        | {"closed_pulls": sets((), ours["closed_pulls"], theirs["closed_pulls"])}
    )
