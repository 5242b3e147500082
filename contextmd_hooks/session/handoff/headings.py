"""The five headings of the model's notes, as models really write them. It does no I/O."""

from __future__ import annotations

import re
import textwrap
from typing import NamedTuple

TASK = "Current task"
DONE = "Done and verified"
DECISIONS = "Decisions and why"
DEAD_ENDS = "Dead ends"
NEXT = "Next steps"
# What is under these stays true, so it goes into the notes file.
LASTING = (DECISIONS, DEAD_ENDS)

_WORDINGS = {
    TASK: r"(?:the )?current task",
    DONE: r"done(?: and)?(?: verified)?(?: so far)?",
    DECISIONS: r"(?:(?:key|design|new|important) )*decisions?(?: made| taken)?(?: and)?"
    r"(?: why| rationale| reasons| reasoning)?(?: so far| new| (?:in )?this \w+)?",
    DEAD_ENDS: r"(?:new )?dead ?ends?(?: \w+){0,4}|what (?:did not|didn t) work|failed (?:attempts|approaches)",
    NEXT: r"next steps?|remaining(?: steps| work)?|what remains",
}
# A label ends at a colon, at the end of its bold type, or with its line.
_LABELLED = re.compile(
    r"[ ]{0,3}(?P<hashes>#{0,6})[ ]?(?P<bullet>[-*•][ ])?(?P<bold>[*_]{0,2})(?P<number>\d{1,2}[.)][ ])?[*_]{0,2}"
    r"(?P<label>[^:*_]{1,60})(?P<close>[*_]{0,2}:[*_]{0,2}|[*_]{1,2}|$)[ —–-]{0,3}(?P<rest>.*)"
)
_ITEM = re.compile(r"(?:[-*+•]|\d{1,3}[.)])[ \t]+")
_RULE = re.compile(r"[-*_]{3,}\s*")
_NOTHING = re.compile(
    r"[\W_]*(?:none|nothing|n/a|no (?:new )?(?:decisions|dead ends))(?: (?:new|yet|so far|to add|to report|encountered"
    r"|found|made|hit|(?:in )?this [a-z]+))*[\W_]*",
    re.IGNORECASE,
)


class Part(NamedTuple):
    # One of the five, or empty for what is under none of them.
    heading: str
    # As it was written, with the heading's line.
    lines: list[str]
    body: list[str]


class _Label(NamedTuple):
    heading: str
    # The number of `#`, or 0.
    level: int
    is_bullet: bool
    is_bold: bool
    is_numbered: bool
    # What follows on the same line.
    rest: str


def split(reply: str) -> list[Part]:
    parts = [Part("", [], [])]
    opened: _Label | None = None
    in_fence = False
    for line in reply.split("\n"):
        if line.lstrip().startswith(("```", "~~~")):
            in_fence = not in_fence
        label = None if in_fence else _label(line)
        if label and _opens_a_part(label, opened):
            parts.append(Part(label.heading, [line], [label.rest]))
            opened = label
            continue
        if opened and not in_fence and _ends_the_part(line, label, opened):
            parts.append(Part("", [], []))
            opened = None
        parts[-1].lines.append(line)
        parts[-1].body.append(line)
    return parts


def _label(line: str) -> _Label | None:
    match = _LABELLED.fullmatch(line.rstrip())
    if match is None or not (match["hashes"] or match["close"] or _is_a_bare_heading(line)):
        return None
    words = " ".join(re.findall(r"[a-z]+", match["label"].lower()))
    heading = next((heading for heading, wording in _WORDINGS.items() if re.fullmatch(wording, words)), "")
    is_bullet = bool(match["bullet"])
    return _Label(heading, len(match["hashes"]), is_bullet, bool(match["bold"]), bool(match["number"]), match["rest"])


def _is_a_bare_heading(line: str) -> bool:
    return line.strip().capitalize() in _WORDINGS


def _opens_a_part(label: _Label, opened: _Label | None) -> bool:
    """An item such as "- Done: the parser" is no heading in a list that has one."""
    is_item_of_a_list = label.is_bullet and opened is not None and not opened.is_bullet
    return bool(label.heading) and not is_item_of_a_list


def _ends_the_part(line: str, label: _Label | None, opened: _Label) -> bool:
    """Another heading of the same rank does. So does a blank line, if the text began beside its heading."""
    if _RULE.fullmatch(line) or (opened.rest and not line.strip()):
        return True
    if label is None or line.startswith(" "):
        return False
    if opened.level:
        return 0 < label.level <= opened.level
    has_the_same_form = (label.is_bold, label.is_numbered) == (opened.is_bold, opened.is_numbered)
    return bool(label.level) or (has_the_same_form and not label.rest and not label.is_bullet)


def are_notes(parts: list[Part]) -> bool:
    """Whether a reply is notes in the form that was asked for, and no mere report of progress."""
    found = {part.heading for part in parts if part.heading}
    return len(found) >= 3 or (len(found) == 2 and not found.isdisjoint(LASTING))


def items(parts: list[Part], heading: str) -> list[str]:
    found = [item for part in parts if part.heading == heading for item in list_items(part.body)]
    return [item for item in found if not _NOTHING.fullmatch(item)]


def list_items(lines: list[str]) -> list[str]:
    """Each item of a list with what is indented below it, and each paragraph."""
    found: list[list[str]] = []
    after_blank = True
    for line in textwrap.dedent("\n".join(lines)).split("\n"):
        mark = _ITEM.match(line)
        is_indented = line.startswith((" ", "\t"))
        if mark:
            found.append([line[mark.end() :]])
        elif line.strip() and (not found or (after_blank and not is_indented)):
            found.append([line.strip()])
        elif line.strip():
            found[-1].append(line.removeprefix("  ").rstrip())
        after_blank = not line.strip()
    return [item for item in ("\n".join(item).strip() for item in found) if item]


def without_lasting(parts: list[Part]) -> str:
    """The reply, with a pointer in place of what the notes file now holds."""
    lines = []
    for part in parts:
        if part.heading in LASTING and items([part], part.heading):
            lines.append(f"({part.heading}: moved to the notes file)\n")
        else:
            lines += part.lines
    return "\n".join(lines).strip()
