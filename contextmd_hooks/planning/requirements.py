"""The requirements that a file keeps: their checklist lines, and their rows in a table of requirements."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from . import names, requirement_lists, statuses, tables
from .document import Document
from .lines import TEXT, Line
from .names import PHASE_NUMBER
from .requirement_lists import id_cell, leading_id
from .roadmap_parser import CHECKBOX
from .tables import Row

_PHASES = re.compile(
    rf"(?i)(?:^|phases?\s+|[,;&+/]\s*|\band\s+)(?P<first>{PHASE_NUMBER})(?!\w)"
    rf"(?:\s*(?:[-–—→]+|->|\.\.+|to|through)\s*(?:phase\s+)?(?P<last>{PHASE_NUMBER})(?!\w))?"
)
_ABOUT_REQUIREMENTS = re.compile(r"(?i)\b(?:reqs?|requirements?|traceability|coverage)\b")
# Other things that have ids, phases and statuses.
_OTHER_THING = r"(?:risk|bug|defect|issue|question|decision|assumption|blocker|threat|task|test)"
_OTHER_COLUMN = re.compile(rf"{_OTHER_THING}s?(?:[ -]id)?|mitigation")
_OTHER_SECTION = re.compile(rf"(?i)\W*(?:(?:open|known|key) )?{_OTHER_THING}(?:s| register| log)(?:\W*$| and | &| \()")


class PhaseSpan(NamedTuple):
    """The ids at the ends of "Phases 1-3". For a single phase they are the same."""

    first: str
    last: str

    def covers(self, phase_id: str) -> bool:
        order = names.phase_order
        return phase_id[0].isdigit() and order(self.first) <= order(phase_id) <= order(self.last)


class _Box(NamedTuple):
    id: str
    line: Line
    title: str
    ticked: bool


class _Traced(NamedTuple):
    """A row that is about one requirement."""

    id: str
    row: Row


class Requirements:
    def __init__(self, document: Document, known_ids: set[str]) -> None:
        """`known_ids` are those that the roadmap calls requirements."""
        self._headings = _headings_above(document)
        self._boxes = list(self._find_boxes(document))
        self._rows = list(self._find_rows(document, known_ids))

    def spans(self) -> Iterator[tuple[str, PhaseSpan]]:
        """The phases that its tables give to each requirement id."""
        for requirement_id, row in self._rows:
            for match in _PHASES.finditer(row.get("phase") or row.get("phases") or row.get("phase(s)")):
                first = names.phase_id(match["first"])
                last = names.phase_id(match["last"] or first)
                # "03-01" is a plan of phase 3, not a range.
                yield requirement_id, PhaseSpan(first, max(first, last, key=names.phase_order))

    def held_back(self) -> dict[str, str]:
        """Why each requirement that the file has reservations about must not be ticked."""
        found = [(box.id, self._against_box(box)) for box in self._boxes if not box.ticked]
        found += [(name, self._against_row(row)) for name, row in self._rows if not statuses.is_done(row.get("status"))]
        return {name: reason for name, reason in found if reason}

    def tick(self, ids: set[str]) -> set[str]:
        """Returns the ids whose lines changed."""
        changed = set()
        for box in self._boxes:
            if box.id in ids and not box.ticked:
                box.line.text = box.line.text.replace("[ ]", "[x]", 1)
                changed.add(box.id)
        for requirement_id, row in self._rows:
            if requirement_id in ids and "status" in row.columns and not statuses.is_done(row.get("status")):
                row.put("status", statuses.COMPLETE)
                changed.add(requirement_id)
        return changed

    def _against_box(self, box: _Box) -> str:
        reservation = statuses.reservation(box.title.replace(box.id, ",", 1))
        if reservation:
            return f'its line says "{reservation}"'
        return self._against_place(box.line)

    def _against_row(self, row: Row) -> str:
        status = row.get("status")
        if names.words(status) and not statuses.is_only_open(status):
            return f'its status is "{status}"'
        for cell in tables.cells(row.line.text):
            if statuses.reservation(cell):
                return f'its row says "{cell}"'
        if len(requirement_lists.named([row.line.text])) > 1:
            return "its row is about other requirements too"
        return self._against_place(row.line)

    def _against_place(self, line: Line) -> str:
        for title in self._headings[line]:
            if statuses.reservation(title):
                return f'it stands under "{title}"'
        return ""

    def _is_among_other_things(self, line: Line) -> bool:
        return any(_OTHER_SECTION.match(title) for title in self._headings[line][-1:])

    def _find_boxes(self, document: Document) -> Iterator[_Box]:
        for line in document.lines:
            checkbox = CHECKBOX.match(line.text) if line.kind == TEXT and not line.folded else None
            if checkbox and leading_id(checkbox["title"]) and not self._is_among_other_things(line):
                yield _Box(leading_id(checkbox["title"]), line, checkbox["title"], checkbox["tick"] != " ")

    def _find_rows(self, document: Document, known_ids: set[str]) -> Iterator[_Traced]:
        for row in tables.rows(document):
            requirement_id = leading_id(id_cell(row.line.text))
            if not requirement_id or row.line.folded or _is_about_something_else(row):
                continue
            # A table of requirements may be added at the end of a file, under whatever heading comes last.
            traces_phases = row.columns[1:3] in (["requirement", "phase"], ["requirement", "phases"])
            if self._is_among_other_things(row.line) and not traces_phases:
                continue
            headings = self._headings[row.line]
            labelled = any(_ABOUT_REQUIREMENTS.search(label) for label in row.columns + headings)
            if labelled or not headings or requirement_id in known_ids:
                yield _Traced(requirement_id, row)


def _is_about_something_else(row: Row) -> bool:
    """A table that begins with the phase, or has a column of risks, may name requirements without being about them."""
    first_column = row.columns[1]
    if _ABOUT_REQUIREMENTS.search(first_column):
        return False
    return first_column == "phase" or any(_OTHER_COLUMN.fullmatch(column) for column in row.columns[1:3])


def _headings_above(document: Document) -> dict[Line, list[str]]:
    """The titles of the sections that each line is in, outermost first, without the title of the file."""
    found = {}
    headings: list[Line] = []
    titles: list[str] = []
    for line in document.lines:
        if line.level:
            headings = [heading for heading in headings if heading.level < line.level] + [line]
            titles = [heading.title for heading in headings if heading.level > 1]
        found[line] = titles
    return found
