"""The notes as a context is given them. It does no I/O."""

from __future__ import annotations

from ...core import text
from . import headings, notes_file
from .notes_file import OTHER, Note
from .room import Claim, how_many_fit, share_out

# The most that they take, so that a context's cost does not grow with the chain.
ROOM = 7_000
_BY_HAND = "Written straight into the notes file"
_WEIGHTS = {_BY_HAND: 4, headings.DECISIONS: 3, headings.DEAD_ENDS: 2, OTHER: 1}
_INTRODUCTIONS = {headings.DECISIONS: f"{headings.DECISIONS} (where two differ, the later stands)"}
_MOST_FOR_OTHER = 2_500
# The first entries tend to be those that all the rest build on, so they keep this share of the room.
_FOR_THE_FIRST = 0.25
_LEAST_FOR_AN_ENTRY = 120
# For a title, and for the line that says what was left out.
_FRAME = 140


def size(notes: list[Note]) -> int:
    """The room that `fit` can use."""
    return sum(claim.wants for claim in _claims(_grouped(notes)))


def fit(notes: list[Note], room: int) -> str:
    groups = _grouped(notes)
    rooms = share_out(_claims(groups), room)
    blocks = [
        [f"{_INTRODUCTIONS.get(title, title)}:", *_choose(groups[title], share - _FRAME)]
        for title, share in zip(groups, rooms)
    ]
    return "\n\n".join("\n".join(block) for block in blocks)


def _grouped(notes: list[Note]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {title: [] for title in _WEIGHTS}
    for note in notes:
        if note.date and note.title in groups:
            groups[note.title].append(notes_file.as_item(note.text))
        else:
            under = "" if note.title in ("", "Notes", OTHER) else f"{note.title}: "
            groups[_BY_HAND].append(notes_file.as_item(under + note.text))
    return {title: items for title, items in groups.items() if items}


def _claims(groups: dict[str, list[str]]) -> list[Claim]:
    claims = []
    for title, items in groups.items():
        most = _MOST_FOR_OTHER if title == OTHER else ROOM
        claims.append(Claim(min(_size(items) + _FRAME, most), _WEIGHTS[title]))
    return claims


def _choose(items: list[str], room: int) -> list[str]:
    """All that fit, or else the newest and the very first."""
    if _size(items) <= room:
        return items
    for_the_first = int(room * _FOR_THE_FIRST)
    longest = max(room // len(items), for_the_first, _LEAST_FOR_AN_ENTRY) - 1
    clipped = [text.clip(item, longest, mark=" [… cut …] ") for item in items]
    first = _as_many_as_fit(clipped, for_the_first)
    newest = _as_many_as_fit(clipped[len(first) :][::-1], room - _size(first))[::-1]

    left_out = len(items) - len(first) - len(newest)
    if left_out:
        return [*first, f"- [{left_out} more are left out here. The notes file has them all.]", *newest]
    return [*first, *newest, "- [The notes file has these in full.]"]


def _as_many_as_fit(items: list[str], room: int) -> list[str]:
    return items[: how_many_fit([_size([item]) for item in items], room)]


def _size(items: list[str]) -> int:
    return sum(text.units(item) + 1 for item in items)
