"""What the words of a Markdown plan mean: its boxes, headings, ids and dependencies. It does no I/O."""

from __future__ import annotations

import re

from .plan import PRIORITIES

# A list's line that begins with a box. Kiro marks an optional item with a star.
BOX = re.compile(
    r"(?P<bullet>[ \t\xa0]*(?:[-*+]|\d{1,9}[.)]))[ \t\xa0]*"
    r"\[(?:[ ](?=[xX]))?(?P<mark>[ \xa0xX✓✔✅~/>!?-]?)[ \ufe0f]?\](?![(\[:])"
    r"(?P<star>\\?\*(?=\s))?\s*(?P<text>\S.*)"
)
TICKS = frozenset("xX✓✔✅")
TASK_HEADING = re.compile(r"(?i)\W*(?:task|iteration) +(?P<id>\d+(?:\.\d+)*[a-z]?)\**(?: *[:.)–—-]+| *$)(?P<title>.*)")

_ID = re.compile(r"[*\[]*(?P<id>[A-Z]{1,5}-?\d{2,5}[a-z]?|T\d|\d+(?:\.\d+)+[a-z]?|\d+(?=\.))[*\].:]*\s+(?=\S)")
_TAGS = re.compile(r"^(?:\[(?:P|US\d+)\]\s*)+")

_NEEDS = r"(?:depends[ -]on|blocked by|dependencies)"
_NAME = r"(?:[A-Z]{1,5}-?)?\d+(?:\.\d+)*[a-z]?"
_NAMES = rf"(?P<names>(?:(?:[\s,&+*_`#:–-]|(?i:and|to|tasks?|items?|steps?))*{_NAME}\b){{1,100}})"
# "It depends on 2 libraries" names no item, so in a sentence a bare number must come after a word such as "task".
_DEPENDENCY = re.compile(
    rf"(?m)(?:\((?i:{_NEEDS})|^[\s*_+-]*(?i:{_NEEDS})(?=[*_]*:)|(?i:depends on|blocked by)(?= [A-Z]| task| item)){_NAMES}"
)
_RANGE = re.compile(r"(?P<prefix>[A-Z]{1,5})(?P<first>\d+) ?(?:[–-]|to) ?(?P=prefix)(?P<last>\d+)")
_DEPENDENCY_IN_A_TITLE = re.compile(rf"(?i)\s*\({_NEEDS}\b[^()]*\d[^()]*\)")
_LONGEST_RANGE = 1000

_KINDS = r"(?: (?:tasks?|items?|work|goals?|ideas?|features?|extras|enhancements?|improvements?|considerations?))?"
_OPTIONAL = re.compile(
    rf"(?:optional|future|nice[ -]to[ -]haves?|stretch|out of scope|deferred|postponed|someday){_KINDS}"
)
_CRITERIA = re.compile(r"(?:\w+ )?(?:success|acceptance) criteria|definition of done|done when")
_LEGEND = re.compile(r"(?:\w+ )?legend")
_COMMANDS = re.compile(r"(?:validation|verification) commands?")
_PRIORITY = re.compile(rf"(?P<word>{'|'.join(PRIORITIES)})(?:[ -]priority{_KINDS})?|p(?P<number>\d)")
_BETWEEN_PARTS = re.compile(r"[:/()\[\],&–—]| - ")
_OPTIONAL_TITLE = re.compile(r"(?i)^[\s*_]*(?:optional[*_]*:|[(\[]optional[)\]])|[(\[]optional[)\]][\s*_.]*$|^~~.*~~$")


def split_id(line: str) -> tuple[str, str]:
    """The id that an item's first line begins with, if any, and the rest."""
    found = _ID.match(line)
    return (found["id"], line[found.end() :]) if found else ("", line)


def title_of(line: str) -> str:
    title = _DEPENDENCY_IN_A_TITLE.sub("", _TAGS.sub("", line))
    return " ".join(_without_bold(title).split()) or line.strip()


def _without_bold(title: str) -> str:
    """Two stars inside a word or a path, as in `**kwargs`, are left."""
    title = re.sub(r"^\*\*(.+?)\*\*", r"\1", title.strip())
    return title.removesuffix("**") if title.count("**") == 1 else title


def dependencies_in(item_text: str) -> list[str]:
    lowered = item_text.lower()
    if "depend" not in lowered and "blocked" not in lowered:
        return []
    names = []
    for phrase in _DEPENDENCY.finditer(item_text):
        names += re.findall(_NAME, _RANGE.sub(_spelt_out, phrase["names"]))
    return names


def _spelt_out(span: re.Match[str]) -> str:
    numbers = range(int(span["first"]), int(span["last"]) + 1)[:_LONGEST_RANGE]
    return " ".join(span["prefix"] + str(number).zfill(len(span["first"])) for number in numbers)


def is_optional_title(line: str) -> bool:
    return bool(_OPTIONAL_TITLE.search(line.strip()))


def is_optional_heading(title: str) -> bool:
    return any(map(_OPTIONAL.fullmatch, _parts(title)))


def is_criteria_heading(title: str) -> bool:
    return any(map(_CRITERIA.fullmatch, _parts(title)[:1]))


def is_legend_heading(title: str) -> bool:
    return any(map(_LEGEND.fullmatch, _parts(title)[:1]))


def is_commands_heading(title: str) -> bool:
    return any(map(_COMMANDS.fullmatch, _parts(title)[:1]))


def priority_of(heading: str) -> int | None:
    """Only a heading that begins with one has it. In "Phase 3 (Priority: P1)" the phases give the order."""
    found = next(filter(None, map(_PRIORITY.fullmatch, _parts(heading)[:1])), None)
    if found is None:
        return None
    return PRIORITIES[found["word"]] if found["word"] else int(found["number"])


def _parts(heading: str) -> list[str]:
    """ "## 3. Extras (optional) 🚀" has two, so that "Optional chaining" is not taken for optional."""
    parts = [re.sub(r"^[\W\d_]+|[\W_]+$", "", part) for part in _BETWEEN_PARTS.split(heading.lower())]
    return [" ".join(part.split()) for part in parts if part]
