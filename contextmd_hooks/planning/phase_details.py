"""A phase's goal, status and requirements, from the text under it in ROADMAP.md."""

from __future__ import annotations

import re
from typing import NamedTuple

from . import field_lines, names, requirement_lists, statuses, tables
from .document import Document
from .field_lines import FieldLine
from .lines import TEXT, Line
from .requirement_lists import LIST_ENTRY
from .roadmap_parser import CHECKBOX, PHASE_TITLE, Phase

_GOAL_FIELDS = ("goal", "objective")
_REQUIREMENT_FIELDS = (
    "requirements",
    "requirement ids",
    "requirements covered",
    "requirements addressed",
    "requirements mapped",
)
_REQUIREMENT_ID = re.compile(names.REQUIREMENT_ID)


class Status(NamedTuple):
    line: Line
    field: FieldLine


class _Entry(NamedTuple):
    text: str
    # Whether it comes after a subheading or an introduction such as "Deferred:".
    set_aside: bool


def status(document: Document, phase: Phase) -> Status | None:
    """The phase's own Status field. One under a subheading or in a table is about something else."""
    for line in _lines(document, phase):
        if line.level:
            break
        field = field_lines.parse(line.text) if "status" in line.text.lower() else None
        is_nested = line.text[:1].isspace() and bool(phase.headings)
        if field and field.name == "status" and field.value and not field.in_table and not is_nested:
            return Status(line, field)
    return None


def goal(document: Document, phase: Phase) -> str:
    value = _field_value(document, phase, _GOAL_FIELDS)
    if not value:
        return phase.summary
    continuation = [text for text in value[1:] if not CHECKBOX.match(text) and not tables.is_row(text)]
    return " ".join([value[0], *continuation])


def requirement_ids(document: Document, phase: Phase) -> list[str]:
    value = _field_value(document, phase, _REQUIREMENT_FIELDS)
    entries = [entry.text for entry in _entries_under_heading(_lines(document, phase))]
    return list(dict.fromkeys(requirement_lists.named(value) + requirement_lists.named(entries)))


def plain_requirement_ids(document: Document, phase: Phase) -> set[str]:
    """Those of its requirements that it lists with no reservation."""
    value = _field_value(document, phase, _REQUIREMENT_FIELDS)
    entries = _entries_under_heading(_lines(document, phase))
    set_aside = requirement_lists.named([entry.text for entry in entries if entry.set_aside])
    return requirement_lists.plainly_listed(value + [entry.text for entry in entries]) - set(set_aside)


def _entries_under_heading(lines: list[Line]) -> list[_Entry]:
    """The rows and list entries under a "Requirements" heading, which may have an introduction and subheadings."""
    entries = []
    level = 0
    set_aside = False
    for line in lines:
        text = line.text.strip()
        if not level:
            if line.level and _is_one_of(line.title, _REQUIREMENT_FIELDS):
                level = line.level
        elif 0 < line.level <= level or (text.startswith("**") and _starts_field(text)):
            break
        elif tables.is_row(text) or LIST_ENTRY.match(line.text):
            entries.append(_Entry(text, set_aside))
        elif line.level or text.endswith(":"):
            set_aside = bool(statuses.reservation(line.title or text))
    return entries


def _is_one_of(name: str, field_names: tuple[str, ...]) -> bool:
    """A remark in brackets, as in "Requirements (3)", is no part of the name."""
    return names.field_name(name.partition("(")[0].strip(" :*")) in field_names


def _field_value(document: Document, phase: Phase, field_names: tuple[str, ...]) -> list[str]:
    """The value of the first field with one of these names, and the lines that continue it. Blank lines are left out."""
    section = [_heading_as_field(line) for line in _lines(document, phase)]
    for index, text in enumerate(section):
        field = field_lines.parse(text)
        if field and _is_one_of(field.name, field_names):
            return _continued(field, section[index + 1 :])
    return []


def _continued(field: FieldLine, following: list[str]) -> list[str]:
    """A value ends at the next field, or at a blank line once it has begun."""
    value = [field.written_value.strip()] if field.written_value.strip() else []
    for text in following:
        # A table under a field holds its value. In a table of fields, each row is another field.
        is_part_of_value = tables.is_row(text) and not field.in_table
        if _starts_field(text) and not is_part_of_value:
            break
        if text.strip():
            value.append(text.strip())
        elif value:
            break
    return value


def _starts_field(text: str) -> bool:
    """A line such as "AUTH-01: Sign in" looks like a field, but is an entry of the list of requirements."""
    field = field_lines.parse(text)
    return field is not None and not _REQUIREMENT_ID.search(field.written_name.upper())


def _lines(document: Document, phase: Phase) -> list[Line]:
    if phase.headings:
        lines = _under_heading(document, phase.headings[0])
    else:
        lines = _indented_under(document, phase.boxes[0])
    return [line for line in lines if line.kind == TEXT]


def _under_heading(document: Document, heading_index: int) -> list[Line]:
    """The heading's section, up to any phase that is nested in it."""
    lines = []
    for line in document.lines[heading_index + 1 : document.section_end(heading_index)]:
        if line.level and PHASE_TITLE.match(line.title):
            break
        lines.append(line)
    return lines


def _indented_under(document: Document, box_index: int) -> list[Line]:
    box_text = document.lines[box_index].text
    indent = len(box_text) - len(box_text.lstrip())
    end = box_index + 1
    while end < len(document.lines) and document.lines[end].text[: indent + 1].isspace():
        end += 1
    return document.lines[box_index + 1 : end]


def _heading_as_field(line: Line) -> str:
    """A subheading such as "#### Goal" is read as "Goal:"."""
    if line.level:
        return line.title.rstrip(":") + ":"
    return line.text
