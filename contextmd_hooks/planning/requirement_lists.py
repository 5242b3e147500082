"""Reading a phase's list of requirements: the ids that it names, and those that it lists with no reservation."""

from __future__ import annotations

import re

from . import names, statuses, tables

_ID = re.compile(names.REQUIREMENT_ID)
_LEADING_ID = re.compile(rf"[\s*_`\[]*(?P<id>{names.REQUIREMENT_ID})")
# Such as "A-01 through A-03".
_ID_RANGE = re.compile(
    r"\b(?P<prefix>[A-Z][A-Z0-9]{0,15}-)(?P<first>\d{1,3})\s*(?:through|to|\.\.|–)\s*(?P=prefix)(?P<last>\d{1,3})\b"
)
_NO_REQUIREMENTS = re.compile(r"(?i)\W*(?:none|n/a|tbd)\b")
_NUMBERED_ENTRY = re.compile(r"\d+[.)] ")
LIST_ENTRY = re.compile(rf"[-*+] |{_NUMBERED_ENTRY.pattern}")

_MARKUP = re.compile(r"<!--.*?-->|(?<=\])\([^()\s]*\)|\[[ xX]\]|[*`]")
_DESCRIPTION = re.compile(r":|\s[-–—]+\s")
_ONLY_SEPARATORS = re.compile(r"(?:[\s,&+/_.\[\]]|\band\b)*")
# An id or a range with a remark after it. One such as "(both partial)" is about the ids before that too.
_WITH_OWN_REMARK = re.compile(rf"(?:{_ID_RANGE.pattern}|{_ID.pattern})\s*\((?!(?i:both|all|each|these)\b)[^()]*\)")
_END_OF_CLAUSE = re.compile(r";|\.\s")
_ENDS_WITH_IDS = re.compile(r".*\((?P<ids>[^()]*)\)\.?")


def leading_id(text: str) -> str:
    """The id that an entry or a cell begins with. Any other id in it is only mentioned."""
    match = _LEADING_ID.match(text)
    return match["id"] if match else ""


def id_cell(row_text: str) -> str:
    """The first cell that begins with an id, or nothing."""
    return next((cell for cell in tables.cells(row_text) if leading_id(cell)), "")


def named(texts: list[str]) -> list[str]:
    found = []
    for text in texts:
        if _NO_REQUIREMENTS.match(text):
            break
        found += _ids_in(_without_description(text))
    return found


def plainly_listed(texts: list[str]) -> set[str]:
    """Those that are named, and never with a remark or in a sentence."""
    plain: set[str] = set()
    doubtful: set[str] = set()
    for text in _unwrapped(texts):
        found = set(_plain_in(text))
        plain |= found
        doubtful |= set(named([text])) - found
    return plain - doubtful


def _ids_in(text: str) -> list[str]:
    return _ID.findall(_ID_RANGE.sub(_every_id, text))


def _every_id(id_range: re.Match[str]) -> str:
    prefix = id_range["prefix"]
    width = len(id_range["first"])
    numbers = range(int(id_range["first"]), int(id_range["last"]) + 1)
    return " ".join(f"{prefix}{number:0{width}}" for number in numbers)


def _without_description(text: str) -> str:
    """A list entry begins with its own id, and so does a cell of a row. Any other id in them is only mentioned."""
    numbered = _NUMBERED_ENTRY.match(text)
    # One that is numbered may also end with it, as in "1. Sign in (A-01)".
    is_entry = leading_id(text[numbered.end() :]) if numbered else LIST_ENTRY.match(text)
    if tables.is_row(text):
        text = id_cell(text)
    elif not is_entry:
        return text
    return re.split(r":|\s[-–—]\s|\(", text)[0]


def _unwrapped(texts: list[str]) -> list[str]:
    """A line that ends with a comma goes on in the next, and a remark may begin on the next."""
    joined: list[str] = []
    for text in texts:
        goes_on = joined and (joined[-1].endswith(",") or text.startswith("("))
        if goes_on and not LIST_ENTRY.match(text):
            joined[-1] += f" {text}"
        else:
            joined.append(text)
    return joined


def _plain_in(text: str) -> list[str]:
    if tables.is_row(text):
        if any(statuses.reservation(cell) for cell in tables.cells(text)):
            return []
        return _plain_in_entry(_MARKUP.sub("", id_cell(text)))

    marker = LIST_ENTRY.match(text)
    if marker:
        return _plain_in_entry(_MARKUP.sub("", text[marker.end() :]).strip())
    text = _MARKUP.sub("", text).strip()
    if re.match(rf"{_ID.pattern}(?:{_DESCRIPTION.pattern})", text):
        return _plain_in_entry(text)
    return _plain_in_series(text)


def _plain_in_entry(entry: str) -> list[str]:
    """Such as "A-01: Sign in", "A-01 Sign in" or "Sign in (A-01)"."""
    if statuses.reservation(_ID.sub(",", entry)):
        return []
    if not leading_id(entry):
        ending = _ENDS_WITH_IDS.fullmatch(entry)
        return _plain_in_series(ending["ids"]) if ending else []
    described = re.match(rf"({_ID.pattern})\s+(?!{_ID.pattern})[A-Z]", entry)
    if described:
        return [described[1]]
    return _plain_in_series(_DESCRIPTION.split(entry)[0])


def _plain_in_series(text: str) -> list[str]:
    """The ids up to the first clause that has words in it, which may be about any id from there on."""
    remarked = {name for match in _WITH_OWN_REMARK.finditer(text) for name in _ids_in(match.group())}
    clauses = _END_OF_CLAUSE.split(_WITH_OWN_REMARK.sub("", text))
    found: list[str] = []
    for index, clause in enumerate(clauses):
        if not _ONLY_SEPARATORS.fullmatch(_ID.sub("", _ID_RANGE.sub("", clause))):
            remarked.update(_ids_in(";".join(clauses[index:])))
            break
        found += _ids_in(clause)
    return [name for name in found if name not in remarked]
