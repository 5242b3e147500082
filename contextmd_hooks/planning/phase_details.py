"""A phase's goal and requirements, from the text under it in ROADMAP.md."""

from __future__ import annotations

import re

from . import field_lines
from .document import Document
from .lines import TEXT, Line
from .roadmap_parser import CHECKBOX, PHASE_TITLE, Phase

_GOAL_FIELDS = ("goal", "objective")
_REQUIREMENT_FIELDS = ("requirements", "requirement ids", "requirements covered")
_REQUIREMENT_ID = re.compile(
    r"(?<![\w-])[A-Z][A-Z0-9]{0,15}(?:-[A-Z][A-Z0-9]{0,15}){0,3}-\d{1,6}(?:\.\d+|[a-z])?(?!\w)"
)
# Such as "A-01 through A-03".
_ID_RANGE = re.compile(
    r"\b(?P<prefix>[A-Z][A-Z0-9]{0,15}-)(?P<first>\d{1,3})\s*(?:through|to|\.\.|–)\s*(?P=prefix)(?P<last>\d{1,3})\b"
)
_NO_REQUIREMENTS = re.compile(r"(?i)\W*(?:none|n/a|tbd)\b")


def goal(document: Document, phase: Phase) -> str:
    value = _field_value(document, phase, _GOAL_FIELDS)
    if not value:
        return phase.summary
    continuation = [text for text in value[1:] if not CHECKBOX.match(text)]
    return " ".join([value[0], *continuation])


def requirement_ids(document: Document, phase: Phase) -> list[str]:
    found = []
    for text in _field_value(document, phase, _REQUIREMENT_FIELDS):
        if _NO_REQUIREMENTS.match(text):
            break
        spelled_out = _ID_RANGE.sub(_every_id, _without_description(text))
        found += _REQUIREMENT_ID.findall(spelled_out)
    return list(dict.fromkeys(found))


def _without_description(text: str) -> str:
    """A list entry begins with its own id. Any other id in it is only mentioned."""
    if text.startswith(("- ", "* ", "+ ")):
        return re.split(r":|\s[-–—]\s|\(", text)[0]
    return text


def _every_id(id_range: re.Match[str]) -> str:
    prefix = id_range["prefix"]
    width = len(id_range["first"])
    numbers = range(int(id_range["first"]), int(id_range["last"]) + 1)
    return " ".join(f"{prefix}{number:0{width}}" for number in numbers)


def _field_value(document: Document, phase: Phase, field_names: tuple[str, ...]) -> list[str]:
    """The value of the first field with one of these names, and the lines that continue it. Blank lines are left out."""
    section = _section(document, phase)
    for index, text in enumerate(section):
        field = field_lines.parse(text)
        if field and field.name in field_names:
            return _continued(field.written_value.strip(), section[index + 1 :])
    return []


def _continued(first_line: str, following: list[str]) -> list[str]:
    """A value ends at the next field, or at a blank line once it has begun."""
    value = [first_line] if first_line else []
    for text in following:
        if _starts_field(text):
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


def _section(document: Document, phase: Phase) -> list[str]:
    if phase.headings:
        lines = _under_heading(document, phase.headings[0])
    else:
        lines = _indented_under(document, phase.boxes[0])
    return [_heading_as_field(line) for line in lines if line.kind == TEXT]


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
