"""Finding the phases of ROADMAP.md in its headings, its checklist and its progress table."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from . import milestones, names, statuses, tables
from .document import Document
from .lines import TEXT, Line
from .names import PHASE_NUMBER
from .statuses import DONE_MARK, IN_PROGRESS_MARK
from .tables import Row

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
# A heading such as "Phase Details:" names a part of the roadmap, not a phase.
_SECTION_NAMES = ("details", "numbering", "dependencies", "overview", "summary")
_BACKLOG_NUMBER = "999"
# A table that begins with such a column gives the status of something that only belongs to a phase.
_PART_OF_A_PHASE = re.compile(r"req(?:uirements?)?\b|plan$|task$")


class Key(NamedTuple):
    """A shipped phase inside <details> may have the same id as a current one."""

    id: str
    archived: bool


@dataclass
class Phase:
    id: str
    name: str = ""
    summary: str = ""
    archived: bool = False
    backlog: bool = False
    # The version of the milestone that it stands under, and whether a heading above it says that it has shipped.
    milestone: str = ""
    under_shipped: bool = False
    # Where it stands in the document: the indexes of its headings and checklist lines, and its table rows.
    headings: list[int] = field(default_factory=list)
    boxes: list[int] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    ticked: bool = False
    # Whether its heading, its row or its Status field says that it is done, and whether one says that it is not.
    marked_done: bool = False
    marked_open: bool = False
    # Whether the roadmap is silent about it, and each of its plans has a summary.
    summarised: bool = False

    @property
    def done(self) -> bool:
        if self.boxes:
            return self.ticked
        shipped_with_milestone = self.under_shipped and not self.marked_open
        return self.marked_done or self.archived or shipped_with_milestone or self.summarised

    @property
    def shipped(self) -> bool:
        return self.done and (self.archived or self.under_shipped)

    def note_status(self, status: str) -> None:
        if statuses.is_done(status):
            self.marked_done = True
        elif statuses.is_open(status):
            self.marked_open = True


class _Section(NamedTuple):
    """What a heading, with those above it, says about the phases under it."""

    level: int = 0
    folded: bool = False
    backlog: bool = False
    milestone: str = ""
    shipped: bool = False


class _Mention(NamedTuple):
    """A heading or checklist line that names a phase."""

    line_index: int
    title: re.Match[str]
    checkbox: re.Match[str] | None
    section: _Section


def parse(document: Document) -> dict[Key, Phase]:
    """The phases, in the order in which they first appear."""
    phases = _phases_titled(document, PHASE_TITLE) or _phases_titled(document, _NUMBERED_TITLE)
    for row in tables.rows(document):
        if _is_progress_row(row):
            _add_row(phases, row)
    return phases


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
    sections = [_Section()]
    for index, line in enumerate(document.lines):
        checkbox = _checkbox(line)
        if not checkbox and not line.level:
            continue
        while _ends(sections[-1], line):
            sections.pop()

        title = pattern.match(checkbox["title"] if checkbox else line.title)
        if title:
            yield _Mention(index, title, checkbox, sections[-1])
        elif line.level:
            sections.append(_subsection(sections[-1], line))


def _ends(section: _Section, line: Line) -> bool:
    is_past_its_details = section.folded and not line.folded
    return is_past_its_details or 0 < line.level <= section.level


def _subsection(parent: _Section, heading: Line) -> _Section:
    backlog = parent.backlog or "backlog" in heading.title.lower()
    if heading.level == 1:  # the project's name, whose version need not be that of every phase
        return _Section(heading.level, heading.folded, backlog)
    milestone = milestones.titled(heading.title)
    return _Section(
        level=heading.level,
        folded=heading.folded,
        backlog=backlog,
        milestone=milestone.version if milestone else parent.milestone,
        shipped=parent.shipped or milestones.heads_shipped_work(heading.title),
    )


def _checkbox(line: Line) -> re.Match[str] | None:
    if line.kind != TEXT or line.level or "[" not in line.text:
        return None
    return CHECKBOX.match(line.text)


def _id_in(title: re.Match[str]) -> str:
    return names.phase_id(title["number"] or title["slug"])


def _add_mention(phase: Phase, mention: _Mention, line: Line) -> None:
    if mention.section.backlog or phase.id.split(".")[0] == _BACKLOG_NUMBER:
        phase.backlog = True
    phase.milestone = mention.section.milestone or phase.milestone
    phase.under_shipped = mention.section.shipped

    name, summary = _name_and_summary(mention.title["rest"])
    if mention.checkbox:
        phase.boxes.append(mention.line_index)
        phase.ticked = mention.checkbox["tick"] != " "
        phase.summary = summary
        phase.name = phase.name or name  # a heading's name wins over the checklist's
    else:
        phase.headings.append(mention.line_index)
        phase.name = name
        if DONE_MARK.search(line.title):
            phase.marked_done = True
        elif IN_PROGRESS_MARK.search(line.title):
            phase.marked_open = True


def _name_and_summary(after_number: str) -> tuple[str, str]:
    """Split text such as ": Login** - Users can sign in"."""
    text = after_number.lstrip(" \xa0:：.*_-–—")
    name, *rest = re.split(r"\*\*|\s[-–—]+\s", text, maxsplit=1)
    summary = "".join(rest).lstrip(" :-–—").strip()

    name = IN_PROGRESS_MARK.sub("", name)
    name = re.split(r"[✅✓✔⏳🚧🔄]", name)[0]
    return name.strip().strip(" *_"), summary


def _is_progress_row(row: Row) -> bool:
    if "status" not in row.columns or "phase" not in row.columns:
        return False
    first_column = row.columns[1]
    if first_column == "phase":
        return True
    return not _PART_OF_A_PHASE.match(first_column) and not re.match(names.REQUIREMENT_ID, row.get(first_column))


def _add_row(phases: dict[Key, Phase], row: Row) -> None:
    """A row tells about a phase that is named elsewhere. It never makes one."""
    phase = phases.get(Key(_id_in_row(row), row.line.folded))
    if phase is None:
        return
    phase.rows.append(row)
    phase.note_status(row.get("status"))
    phase.milestone = phase.milestone or milestones.version_in(row.get("milestone"))


def _id_in_row(row: Row) -> str:
    """The number stands before the phase's name, or in a column of its own."""
    for cell in (row.get("phase"), row.get("#")):
        title = PHASE_TITLE.match(cell) or _NUMBERED_TITLE.match(cell)
        if title:
            return _id_in(title)
    return names.slug(row.get("phase"))
