"""Ticking requirements: their checklist lines, and their rows in a table with a status."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from . import names, statuses, tables
from .document import Document
from .lines import TEXT
from .roadmap_parser import CHECKBOX
from .tables import Row

_LEADING_ID = re.compile(rf"[\s*_`\[]*(?P<id>{names.REQUIREMENT_ID})")
_PHASE_NUMBER = re.compile(rf"(?i)(?:^|phases?\s+|[,&+/]\s*|\band\s+)({names.PHASE_NUMBER})(?!\w)")


class _Traced(NamedTuple):
    """A row that is about one requirement."""

    id: str
    row: Row


def leading_id(text: str) -> str:
    """The id that an entry or a cell begins with. Any other id in it is only mentioned."""
    match = _LEADING_ID.match(text)
    return match["id"] if match else ""


def id_cell(row_text: str) -> str:
    """The first cell that begins with an id, or nothing."""
    return next((cell for cell in tables.cells(row_text) if leading_id(cell)), "")


def by_phase(document: Document) -> dict[str, list[str]]:
    """The requirement ids that its tables give to each phase id."""
    found: dict[str, list[str]] = {}
    for requirement_id, row in _traced(document):
        for number in _PHASE_NUMBER.findall(row.get("phase") or row.get("phases") or row.get("phase(s)")):
            found.setdefault(names.phase_id(number), []).append(requirement_id)
    return found


def set_aside(document: Document) -> dict[str, str]:
    """The status of each requirement that is neither open nor done, such as "Deferred"."""
    found = {}
    for requirement_id, row in _traced(document):
        status = row.get("status")
        if names.words(status) and not statuses.is_open(status) and not statuses.is_done(status):
            found[requirement_id] = status
    return found


def tick(document: Document, ids: set[str]) -> None:
    for line in document.lines:
        checkbox = CHECKBOX.match(line.text) if line.kind == TEXT and not line.folded else None
        if checkbox and checkbox["tick"] == " " and leading_id(checkbox["title"]) in ids:
            line.text = line.text.replace("[ ]", "[x]", 1)

    for requirement_id, row in _traced(document):
        if requirement_id in ids and "status" in row.columns and not statuses.is_done(row.get("status")):
            row.put("status", statuses.COMPLETE)


def _traced(document: Document) -> Iterator[_Traced]:
    for row in tables.rows(document):
        # A table that begins with the phase is about phases, even if it lists their requirements.
        if row.line.folded or row.columns[1] == "phase":
            continue
        requirement_id = leading_id(id_cell(row.line.text))
        if requirement_id:
            yield _Traced(requirement_id, row)
