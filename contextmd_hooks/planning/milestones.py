"""The milestones that a roadmap groups its phases by, such as "v1.1 Sharing"."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from . import field_lines, fields, yaml_values
from .document import Document
from .lines import TEXT

_VERSION = re.compile(r"(?<![\w/.-])[vV](?P<number>\d{1,6}(?:\.\d{1,6})*)(?!\w)")
# What may stand before a milestone's version. In "Move to Vue v3" the version is not a milestone's.
_LEAD_IN = re.compile(r"(?i)\W*$|.*\b(?:milestone|current|roadmap)\b")
_NAME_END = re.compile(r"\*\*|[(\[✅✓✔⏳🚧🔄📋]|\s[-–—]+\s")
_PHASE_RANGE = re.compile(r"(?i)\bphases\s+(?P<first>\d{1,6})\s*[-–]\s*(?P<last>\d{1,6})\b")
_SHIPPED_SECTION = re.compile(r"(?i)\W*(?:shipped(?: phases)?|(?:shipped|completed|archived) milestones)\W*$")
_BETWEEN_PARTS = re.compile(r"[()\[\],;|]|\*\*|\s[-–—]+\s")
_DATE = r"(?:\d{4}-\d\d(?:-\d\d)?|\d\d?[./]\d\d?[./]\d{2,4}|(?:\d\d? )?[A-Z][a-z]{2,8}\.? \d{1,4}|\d{4})"
# A remark that says nothing else, such as "Shipped: 2026-01-10" or "4/4 complete".
_SHIPPED_REMARK = re.compile(
    r"\W*(?:(?P<count>[1-9]\d*)/(?P=count) (?:phases )?|100% )?"
    rf"(?:(?i:completed?|done|shipped)(?: on| in)?|[✅✓✔])\W*(?:{_DATE}\W*)?"
)
# A mark at either end of the milestone's own name.
_MARKED_NAME = re.compile(
    rf"^\W*[✅✓✔]|(?:[✅✓✔](?i:\s*(?:completed?|done|shipped))?|(?<!%\s)(?<!/\d\s)\b(?:COMPLETED?|DONE|SHIPPED))\W*(?:{_DATE}\W*)?$"
)
_UNFINISHED = re.compile(
    r"(?i)[⏳🚧🔄📋]|\bin[ -]progress\b|\b(?:not|almost|nearly|mostly|partly|partially) (?:yet|started|complete|done|shipped)"
)
_FIELDS = ("milestone", "current milestone")


class Milestone(NamedTuple):
    version: str
    name: str = ""
    shipped: bool = False
    # The whole phase numbers that it claims with words such as "Phases 5-7".
    phase_numbers: range = range(0)


def version_in(text: str) -> str:
    match = _VERSION.search(text)
    return f"v{match['number']}" if match else ""


def titled(title: str) -> Milestone | None:
    """The milestone that a heading or a list entry names."""
    match = _VERSION.search(title)
    if not match or not _LEAD_IN.match(title[: match.start()]):
        return None
    after_version = title[match.end() :].lstrip(" :*-–—")
    name = _NAME_END.split(after_version)[0].strip()
    claimed = _PHASE_RANGE.search(title)
    return Milestone(
        version=version_in(title),
        name="" if _PHASE_RANGE.match(name) else name,
        shipped=_is_marked_shipped(title),
        phase_numbers=range(int(claimed["first"]), int(claimed["last"]) + 1) if claimed else range(0),
    )


def _is_marked_shipped(title: str) -> bool:
    """The mark must be about the whole milestone, which those in "(0/2 COMPLETE)" and "(design ✅)" are not."""
    if _UNFINISHED.search(title):
        return False
    parts = _BETWEEN_PARTS.split(title)
    name = next(part for part in parts if _VERSION.search(part))
    return bool(_MARKED_NAME.search(name)) or any(_SHIPPED_REMARK.fullmatch(part) for part in parts)


def heads_shipped_work(title: str) -> bool:
    milestone = titled(title)
    if milestone:
        return milestone.shipped
    return bool(_SHIPPED_SECTION.match(title))


def in_roadmap(roadmap: Document) -> Iterator[Milestone]:
    """Those named by a heading, by a list entry in bold or by a Milestone field. One may be named several times."""
    for line in roadmap.lines:
        if line.kind != TEXT or line.folded or not _VERSION.search(line.text):
            continue
        field = field_lines.parse(line.text)
        is_bold_entry = line.text.startswith(("- ", "* ")) and "**" in line.text
        if line.level or is_bold_entry or (field and field.name in _FIELDS):
            milestone = titled(line.title or line.text)
            if milestone:
                yield milestone


def in_state(state: Document) -> Milestone | None:
    """The one that STATE.md is at. Its front matter wins over its text."""
    text = yaml_values.get(state, "milestone") or fields.find(state, *_FIELDS)
    if not text:
        return None
    milestone = titled(f"Milestone {text}") or Milestone(version=text)
    return milestone._replace(name=yaml_values.get(state, "milestone_name") or milestone.name)
