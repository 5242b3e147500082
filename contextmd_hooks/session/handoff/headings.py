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
# Any heading of the model's own.
ANOTHER = "another"

_WORDINGS = {
    TASK: r"(?:the )?current task",
    DONE: r"done(?: and)?(?: verified)?(?: so far)?",
    DECISIONS: r"(?:(?:key|design|new|important|technical) )*(?:decision|decisions(?: \w+){0,6})",
    DEAD_ENDS: r"(?:new )?dead ?ends?(?: \w+){0,6}|what (?:did not|didn t) work|failed (?:attempts|approaches)",
    NEXT: r"next steps?|remaining(?: steps| work)?|what remains",
}
# A label ends at a colon, at the end of its bold type, or with its line.
_LABELLED = re.compile(
    r"[ ]{0,3}(?P<hashes>#{0,6})[ ]?(?P<bullet>[-*•][ ])?(?P<bold>[*_]{0,2})(?P<number>\d{1,2}[.)][ ])?[*_]{0,2}"
    r"(?P<label>[^:*_]{1,80})(?P<close>[*_]{0,2}:[*_]{0,2}|[*_]{1,2}|$)[ —–-]{0,3}(?:\([^()]{1,40}\):?$)?(?P<rest>.*)"
)
_MOST_WORDS_WITH_NO_MARK = 3
_ITEM = re.compile(r"(?:[-*+•]|\d{1,3}[.)])\s+")
_RULE = re.compile(r"[-=*_]{3,}\s*")
_UNDER_A_TABLES_HEAD = re.compile(r"\|[-:| ]+")
_NOTHING = re.compile(
    r"[\W_]*(?:none|nothing|n/a|no (?:new )?(?:decisions|dead ends))(?: (?:new|yet|so far|to add|to report|encountered"
    r"|found|made|hit|(?:in )?this [a-z]+))*[\W_]*",
    re.IGNORECASE,
)


class Part(NamedTuple):
    # One of the five, ANOTHER, or empty for what is under no heading.
    heading: str
    # As it was written, with the heading's line.
    lines: list[str]
    body: list[str]

    @property
    def is_empty(self) -> bool:
        return not any(line.strip() for line in self.body)


class _Label(NamedTuple):
    # Empty if it is none of the five.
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
        elif label and _is_another_heading(line, label, opened, parts[-1]):
            parts.append(Part(ANOTHER, [line], []))
            opened = None
        elif opened and not in_fence and _RULE.fullmatch(line) and parts[-1].is_empty:
            parts[-1].lines.append(line)  # it underlines the heading
        elif opened and not in_fence and (_RULE.fullmatch(line) or (opened.rest and not line.strip())):
            parts.append(Part("", [line], []))
            opened = None
        else:
            parts[-1].lines.append(line)
            parts[-1].body.append(line)
    return [piece for part in parts for piece in _without_closing_words(part)]


def _label(line: str) -> _Label | None:
    match = _LABELLED.fullmatch(line.rstrip())
    if match is None:
        return None
    words = re.findall(r"[a-z]+", re.sub(r"\(.*", "", match["label"]).lower())
    is_marked = match["hashes"] or match["close"]
    if not is_marked and (match["bullet"] or len(words) > _MOST_WORDS_WITH_NO_MARK or line.rstrip().endswith(".")):
        return None
    heading = next((name for name, wording in _WORDINGS.items() if re.fullmatch(wording, " ".join(words))), "")
    if not is_marked and not heading:
        return None
    is_bullet = bool(match["bullet"])
    return _Label(heading, len(match["hashes"]), is_bullet, bool(match["bold"]), bool(match["number"]), match["rest"])


def _opens_a_part(label: _Label, opened: _Label | None) -> bool:
    """An item such as "- Done: the parser" is no heading in a list that has one."""
    is_item_of_a_list = label.is_bullet and opened is not None and not opened.is_bullet
    return bool(label.heading) and not is_item_of_a_list


def _is_another_heading(line: str, label: _Label, opened: _Label | None, part: Part) -> bool:
    """A heading of a lower rank than the open one is part of its text."""
    if line.startswith(" ") or label.is_bullet:
        return False
    if opened is None:
        return bool(label.level) or (label.is_bold and not label.rest)
    if opened.level:
        return 0 < label.level <= opened.level
    has_the_same_form = (label.is_bold, label.is_numbered) == (opened.is_bold, opened.is_numbered)
    return bool(label.level) or (has_the_same_form and not label.rest and not part.is_empty)


def _without_closing_words(part: Part) -> list[Part]:
    """Paragraphs that follow a list, such as "Tell me if you need more.", are no part of it."""
    last_item = max((index for index, line in enumerate(part.body) if _ITEM.match(line)), default=len(part.body))
    for index in range(last_item + 2, len(part.body)):
        if part.body[index][:1].strip() and not part.body[index - 1].strip():
            closing = part.body[index:]
            return [Part(part.heading, part.lines[: -len(closing)], part.body[:index]), Part("", closing, closing)]
    return [part]


def are_notes(reply: str) -> bool:
    """Whether a reply is notes in the form that was asked for, and no mere report of progress."""
    found = {part.heading for part in split(reply)} & _WORDINGS.keys()
    return len(found) >= 2 and found != {DONE, NEXT}


def items(parts: list[Part], heading: str) -> list[str]:
    found = [item for part in parts if part.heading == heading for item in list_items(_tables_as_lists(part.body))]
    return [item for item in found if not _NOTHING.fullmatch(item)]


def _tables_as_lists(lines: list[str]) -> list[str]:
    listed: list[str] = []
    for line in lines:
        if _UNDER_A_TABLES_HEAD.fullmatch(line.strip()):
            listed = listed[:-1]
        elif line.startswith("|"):
            listed.append("- " + ": ".join(cell.strip() for cell in line.strip("| ").split("|")))
        else:
            listed.append(line)
    return listed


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


def without_lasting(reply: str) -> str:
    """The reply, with a pointer in place of what the notes file now holds."""
    lines = []
    for part in split(reply):
        if part.heading in LASTING and items([part], part.heading):
            lines.append(f"({part.heading}: moved to the notes file)\n")
        else:
            lines += part.lines
    return "\n".join(lines).strip()
