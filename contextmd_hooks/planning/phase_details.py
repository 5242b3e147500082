"""A phase's goal, status and requirements, from the text under it in ROADMAP.md."""

from __future__ import annotations

import re
from typing import NamedTuple

from . import field_lines, names, requirements, tables
from .document import Document
from .field_lines import FieldLine
from .lines import TEXT, Line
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
# Such as "A-01 through A-03".
_ID_RANGE = re.compile(
    r"\b(?P<prefix>[A-Z][A-Z0-9]{0,15}-)(?P<first>\d{1,3})\s*(?:through|to|\.\.|–)\s*(?P=prefix)(?P<last>\d{1,3})\b"
)
_NO_REQUIREMENTS = re.compile(r"(?i)\W*(?:none|n/a|tbd)\b")
_NUMBERED_ENTRY = re.compile(r"\d+[.)] ")
_LIST_ENTRY = re.compile(rf"[-*+] |{_NUMBERED_ENTRY.pattern}")


class Status(NamedTuple):
    line: Line
    field: FieldLine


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
    entries = _entries_under_heading(_lines(document, phase))
    return list(dict.fromkeys(_ids_in(value) + _ids_in(entries)))


def _ids_in(texts: list[str]) -> list[str]:
    found = []
    for text in texts:
        if _NO_REQUIREMENTS.match(text):
            break
        spelled_out = _ID_RANGE.sub(_every_id, _without_description(text))
        found += _REQUIREMENT_ID.findall(spelled_out)
    return found


def _without_description(text: str) -> str:
    """A list entry begins with its own id, and so does a cell of a row. Any other id in them is only mentioned."""
    numbered = _NUMBERED_ENTRY.match(text)
    # One that is numbered may also end with it, as in "1. Sign in (A-01)".
    is_entry = requirements.leading_id(text[numbered.end() :]) if numbered else _LIST_ENTRY.match(text)
    if tables.is_row(text):
        text = requirements.id_cell(text)
    elif not is_entry:
        return text
    return re.split(r":|\s[-–—]\s|\(", text)[0]


def _entries_under_heading(lines: list[Line]) -> list[str]:
    """The rows and list entries under a "Requirements" heading, which may have an introduction and subheadings."""
    entries = []
    level = 0
    for line in lines:
        text = line.text.strip()
        if not level:
            if line.level and _is_one_of(line.title, _REQUIREMENT_FIELDS):
                level = line.level
        elif 0 < line.level <= level or (text.startswith("**") and _starts_field(text)):
            break
        elif tables.is_row(text) or _LIST_ENTRY.match(line.text):
            entries.append(text)
    return entries


def _is_one_of(name: str, field_names: tuple[str, ...]) -> bool:
    """A remark in brackets, as in "Requirements (3)", is no part of the name."""
    return names.field_name(name.partition("(")[0].strip(" :*")) in field_names


def _every_id(id_range: re.Match[str]) -> str:
    prefix = id_range["prefix"]
    width = len(id_range["first"])
    numbers = range(int(id_range["first"]), int(id_range["last"]) + 1)
    return " ".join(f"{prefix}{number:0{width}}" for number in numbers)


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
