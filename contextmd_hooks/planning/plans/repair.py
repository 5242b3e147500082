"""Taking back what a session did to a plan's items, and keeping what it added. It does no I/O."""

from __future__ import annotations

import difflib
import itertools
import re
from typing import NamedTuple

from ...core.errors import Error
from . import json_plan, reading
from .plan import MARKDOWN, Item, Mark, Plan

# A box's mark, or the status of a subtask as an item's text has it.
_STATE = re.compile(r"\[[^\[\]]?\]|(?<=status: )\S+")
# A new line that is this like one that it replaces is taken for a rewording of it.
_LIKENESS = 0.5
_MOST_COMPARISONS = 10_000


class Repair(NamedTuple):
    data: bytes
    # The labels of the items that had been ticked, and of those that had been changed or removed.
    ticked: list[str] = []
    changed: list[str] = []
    # More than marks had to be put back, so some of what was written is not in `data`.
    drops_text: bool = False
    # The items that had been changed or removed, and cannot be put back around a person's later edits.
    lost: list[str] = []


def repair(kept: Plan, data: bytes, path: str, in_hand: list[str]) -> Repair:
    """`kept` is the plan as it should be, and `data` the file as it is. The items `in_hand` may have steps ticked."""
    found = _parse(data, path)
    if found is None:
        return Repair(kept.to_bytes(), drops_text=True)
    ticked = newly_ticked(kept, found)
    changed = changed_items(kept, found)
    if not changed and _has_lines(found.criteria, kept.criteria):
        return Repair(_with_marks_put_back(kept, found, in_hand), ticked)

    rebuilt = _parse(_with_additions(kept, found), path)
    if rebuilt is None or changed_items(kept, rebuilt):
        return Repair(kept.to_bytes(), ticked, changed, drops_text=True)
    return Repair(_with_marks_put_back(kept, rebuilt, in_hand), ticked, changed, drops_text=True)


def newly_ticked(kept: Plan, found: Plan) -> list[str]:
    """A new item counts too, if it comes with a tick."""
    were_done = {item.label for item in kept.items if item.done}
    return [item.label for item in found.items if item.done and item.label not in were_done]


def changed_items(kept: Plan, found: Plan) -> list[str]:
    now = found.by_label()
    return [item.label for item in kept.items if item.label not in now or not _is_the_same(item, now[item.label])]


def _parse(data: bytes, path: str) -> Plan | None:
    try:
        return reading.parse(data, path)
    except Error:
        return None


def _is_the_same(old: Item, new: Item) -> bool:
    """Lines may have been added to it."""
    if (old.optional, old.depends_on, old.section) != (new.optional, new.depends_on, new.section):
        return False
    return old.text == new.text or _has_lines(new.text.split("\n"), old.text.split("\n"))


def _has_lines(lines: list[str], wanted: list[str]) -> bool:
    remaining = map(_bare, lines)
    return all(line in remaining for line in map(_bare, wanted) if line)


def _bare(line: str) -> str:
    """Without what ticking or a formatter would change."""
    return " ".join(_STATE.sub("", line).split()).lstrip("-*+ ")


def _with_marks_put_back(kept: Plan, found: Plan, in_hand: list[str]) -> bytes:
    before = kept.by_label()
    changes: dict[Mark, str] = {}
    for item in found.items:
        old = before.get(item.label)
        if old is None or len(old.marks) != len(item.marks):
            changes |= {mark: mark.ticked if old and old.done else mark.opened for mark in item.marks}
            continue
        pairs = list(zip(item.marks, old.marks))
        if item.label not in in_hand and len(item.steps) == len(old.steps):
            pairs += zip(item.steps, old.steps)
        for mark, old_mark in pairs:
            # A field that is missing in either version has nothing to be copied.
            was_ticked = kept.written(old_mark) == old_mark.ticked
            can_be_copied = kept.written(old_mark) and found.written(mark)
            changes[mark] = kept.written(old_mark) if can_be_copied else (mark.ticked if was_ticked else mark.opened)
    return found.with_marks(changes)


def _with_additions(kept: Plan, found: Plan) -> bytes:
    if found.format != kept.format:
        return kept.to_bytes()
    content = _with_added_lines(kept, found) if kept.format == MARKDOWN else _with_added_entries(kept, found)
    try:
        return kept.source.encode(content)
    except Error:  # its encoding cannot hold what was added
        return kept.to_bytes()


def _with_added_entries(kept: Plan, found: Plan) -> str:
    content = kept.source.content
    known = kept.by_label().keys() | {item.id for item in kept.items if item.has_own_id}
    entries = json_plan.entries_of(kept)
    before_the_first = content[: entries[0].start]
    separator = "," + before_the_first[len(before_the_first.rstrip()) :]

    added = ""
    for item, entry in zip(found.items, json_plan.entries_of(found)):
        if (item.id if item.has_own_id else item.label) not in known:
            added += separator + found.source.content[entry.start : entry.end]
    return content[: entries[-1].end] + added + content[entries[-1].end :]


def _with_added_lines(kept: Plan, found: Plan) -> str:
    old = kept.source.lines()
    new = [line for line, _ in found.source.lines()]
    old_bare = [_bare(line) for line, _ in old]
    new_bare = [_bare(line) for line in new]
    edits = difflib.SequenceMatcher(None, old_bare, new_bare).get_opcodes()
    gone = {line for kind, start, end, _, _ in edits if kind != "equal" for line in old_bare[start:end] if line}
    gone |= _lines_of_items_moved_to_done(kept, found)
    usual_ending = old[0][1] or "\n"

    lines = []
    for kind, old_start, old_end, new_start, new_end in edits:
        if kind == "equal":
            lines += old[old_start:old_end]
            continue
        # A line that has only moved is back in its old place.
        added = {index: new_bare[index] for index in range(new_start, new_end) if new_bare[index] not in gone}
        _drop_rewordings(added, old_bare[old_start:old_end])
        additions = [(new[index], usual_ending) for index in added] if any(added.values()) else []
        # An indented line was added to the item above.
        indented = list(itertools.takewhile(lambda addition: addition[0][:1].isspace(), additions))
        lines += indented + old[old_start:old_end] + additions[len(indented) :]
    return "".join(line + (ending or usual_ending) for line, ending in lines[:-1]) + "".join(lines[-1])


def _lines_of_items_moved_to_done(kept: Plan, found: Plan) -> set[str]:
    """An item is often moved to a list of what is done, with a remark added."""
    still_there = found.by_label()
    removed = [item.title for item in kept.items if item.label not in still_there]
    lines: set[str] = set()
    for item in found.items:
        if item.done and any(title in item.title for title in removed):
            lines.update(map(_bare, item.text.split("\n")))
    return lines - {""}


def _drop_rewordings(added: dict[int, str], replaced: list[str]) -> None:
    if len(added) * len(replaced) > _MOST_COMPARISONS:
        added.clear()
    for old in filter(None, replaced):
        likeness = {index: _likeness(old, new) for index, new in added.items()}
        if likeness and max(likeness.values()) >= _LIKENESS:
            del added[max(likeness, key=likeness.__getitem__)]


def _likeness(old: str, new: str) -> float:
    return 1.0 if old in new else difflib.SequenceMatcher(None, old, new).ratio()
