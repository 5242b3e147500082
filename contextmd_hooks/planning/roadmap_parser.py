"""Finding the phases of ROADMAP.md in its headings, its checklist and its progress table."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from . import names
from .document import Document
from .lines import TEXT, Line
from .names import PHASE_NUMBER

# "Phase 3: Name" or "Phase auth: Name", but not a range such as "Phase 1-4".
PHASE_TITLE = re.compile(
    r"[\W_]{0,12}phase[\s\xa0]+"
    rf"(?:(?P<number>{PHASE_NUMBER})(?![\w]|[-–]\d+\b)|(?P<slug>[a-z][\w-]{{0,60}})(?=[*_]*\s*[:：]))"
    r"(?P<rest>.*)",
    re.IGNORECASE,
)
# "3. Name" or "03-name", for a roadmap that numbers its phases without the word.
_NUMBERED_TITLE = re.compile(
    rf"[*_]*(?P<number>{PHASE_NUMBER})(?:[.:)]?[*_]*\s|-(?=[a-z])|\.?$)(?P<rest>.*)", re.IGNORECASE
)
CHECKBOX = re.compile(r"\s*(?:[-*+]|\d+[.)])[\s\xa0]+\[(?P<tick>[ xX])\][\s\xa0]*(?P<title>.*)")
IN_PROGRESS_MARK = re.compile(r"(?<!\s)\s*(?:[⏳🚧🔄]\ufe0f?\s*)?[(\[]?IN PROGRESS[)\]]?\s*$")
_DONE_MARK = re.compile(
    r"✅|✓|✔"
    r"|(?:\s[-–—]+\s*|[(\[])(?i:completed?|done|shipped)(?:[)\]]|\s*$|\s*\(?\d)"  # "- done" or "(shipped 2026"
    r"|\b(?:COMPLETED?|DONE)\b"
)
_DONE_STATUS = re.compile(r"(?i)\W*(?:complete|done|shipped)|\s*[✅✓✔]")
# A heading such as "Phase Details:" names a part of the roadmap, not a phase.
_SECTION_NAMES = ("details", "numbering", "dependencies", "overview", "summary")
_BACKLOG_NUMBER = "999"


class Key(NamedTuple):
    """A shipped phase inside <details> may have the same id as a current one."""

    id: str
    archived: bool


class Row(NamedTuple):
    """A row of a progress table."""

    line_index: int
    # The table's column names, in lower case.
    columns: list[str]


@dataclass
class Phase:
    id: str
    name: str = ""
    summary: str = ""
    archived: bool = False
    backlog: bool = False
    # Where it stands in the document: the indexes of its headings and checklist lines, and its table rows.
    headings: list[int] = field(default_factory=list)
    boxes: list[int] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    ticked: bool = False
    # Whether a heading or a table row says that it is done.
    marked_done: bool = False

    @property
    def done(self) -> bool:
        if self.boxes:
            return self.ticked
        return self.marked_done or self.archived


class _Mention(NamedTuple):
    """A heading or checklist line that names a phase."""

    line_index: int
    title: re.Match[str]
    checkbox: re.Match[str] | None
    in_backlog: bool


def parse(document: Document) -> dict[Key, Phase]:
    """The phases, in the order in which they first appear."""
    phases = _phases_titled(document, PHASE_TITLE) or _phases_titled(document, _NUMBERED_TITLE)
    for row in _progress_rows(document):
        _add_row(phases, row, document.lines[row.line_index])
    return phases


def status_is_done(cell: str) -> bool:
    return bool(_DONE_STATUS.match(cell))


def _phases_titled(document: Document, pattern: re.Pattern[str]) -> dict[Key, Phase]:
    phases: dict[Key, Phase] = {}
    for mention in _mentions(document, pattern):
        line = document.lines[mention.line_index]
        phase_id = _id_in(mention.title)
        is_section = not mention.checkbox and phase_id in _SECTION_NAMES
        if not phase_id or is_section:
            continue
        phase = phases.setdefault(Key(phase_id, line.folded), Phase(phase_id, archived=line.folded))
        _add_mention(phase, mention, line)
    return phases


def _mentions(document: Document, pattern: re.Pattern[str]) -> Iterator[_Mention]:
    # The level of the "Backlog" heading that the line is under, or 0.
    backlog_level = 0
    for index, line in enumerate(document.lines):
        checkbox = _checkbox(line)
        if not checkbox and not line.level:
            continue

        title = pattern.match(checkbox["title"] if checkbox else line.title)
        in_backlog = backlog_level > 0 and (checkbox is not None or line.level > backlog_level)
        if title:
            yield _Mention(index, title, checkbox, in_backlog)
        elif line.level and not in_backlog:
            backlog_level = line.level if "backlog" in line.title.lower() else 0


def _checkbox(line: Line) -> re.Match[str] | None:
    if line.kind != TEXT or line.level or "[" not in line.text:
        return None
    return CHECKBOX.match(line.text)


def _id_in(title: re.Match[str]) -> str:
    return names.phase_id(title["number"] or title["slug"])


def _add_mention(phase: Phase, mention: _Mention, line: Line) -> None:
    if mention.in_backlog or phase.id.split(".")[0] == _BACKLOG_NUMBER:
        phase.backlog = True

    name, summary = _name_and_summary(mention.title["rest"])
    if mention.checkbox:
        phase.boxes.append(mention.line_index)
        phase.ticked = mention.checkbox["tick"] != " "
        phase.summary = summary
        phase.name = phase.name or name  # a heading's name wins over the checklist's
    else:
        phase.headings.append(mention.line_index)
        phase.name = name
        if _DONE_MARK.search(line.title):
            phase.marked_done = True


def _name_and_summary(after_number: str) -> tuple[str, str]:
    """Split text such as ": Login** - Users can sign in"."""
    text = after_number.lstrip(" \xa0:：.*_-–—")
    name, *rest = re.split(r"\*\*|\s[-–—]+\s", text, maxsplit=1)
    summary = "".join(rest).lstrip(" :-–—").strip()

    name = IN_PROGRESS_MARK.sub("", name)
    name = re.split(r"[✅✓✔⏳🚧🔄]", name)[0]
    return name.strip().strip(" *_"), summary


def _progress_rows(document: Document) -> Iterator[Row]:
    """The rows of the tables that have a Phase and a Status column."""
    columns: list[str] = []
    for index, line in enumerate(document.lines):
        if line.kind != TEXT or not line.text.lstrip().startswith("|"):
            continue
        cells = _cells(line)
        if document.is_table_header(index):
            columns = [cell.lower() for cell in cells]
        elif "status" in columns and "phase" in columns and len(cells) == len(columns):
            yield Row(index, columns)


def _cells(line: Line) -> list[str]:
    return [cell.strip(" *") for cell in line.text.split("|")]


def _add_row(phases: dict[Key, Phase], row: Row, line: Line) -> None:
    """A row tells about a phase that is named elsewhere. It never makes one."""
    cells = _cells(line)
    phase_cell = cells[row.columns.index("phase")]
    title = PHASE_TITLE.match(phase_cell) or _NUMBERED_TITLE.match(phase_cell)
    phase_id = _id_in(title) if title else names.slug(phase_cell)

    phase = phases.get(Key(phase_id, line.folded))
    if phase is None:
        return
    phase.rows.append(row)
    if status_is_done(cells[row.columns.index("status")]):
        phase.marked_done = True
