"""Adding an entry to a list in a planning file."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..core.errors import Error
from . import fields, names
from .document import Document
from .lines import Line


class _Kind(NamedTuple):
    # The heading to create if the file has none for it.
    title: str
    # Patterns for the headings that already mean it, the best first.
    headings: tuple[str, ...]


_KINDS = {
    "decision": _Kind("Decisions", (r"decisions", r"(?:[a-z]+ ){1,2}decisions|decisions? (?:made|log)")),
    "blocker": _Kind("Blockers", (r"blockers?", r"(?:[a-z]+ ){0,2}blockers?(?: (?:and )?[a-z]+)?")),
    "deferred": _Kind("Deferred Issues", (r"deferred issues",)),
}
# What stands in an empty list, such as "None yet."
_PLACEHOLDER = re.compile(
    r"[\s*_(\[-]*(?:none|n/a|nothing|no (?:blockers|decisions))(?: (?:yet|currently|so far))?[\s*_)\].]*", re.IGNORECASE
)
_BULLET = re.compile(r"[-*+] |(?P<number>\d+)(?P<mark>[.)]) ")


def add(document: Document, kind: str, text: str) -> None:
    entry = " ".join(part.strip() for part in text.splitlines() if part.strip())
    if not entry:
        raise Error(f"The {kind} is empty.")
    title, patterns = _KINDS[kind]

    heading_index = _find_heading(document, patterns)
    if heading_index is not None:
        _add_to_section(document, heading_index, entry)
        return

    # The list may be a field instead, such as "- **Blockers:** None".
    field_value = fields.find(document, title)
    if not field_value:
        document.append_block([f"## {title}", "", f"- {entry}"])
    elif _PLACEHOLDER.fullmatch(field_value):
        fields.put(document, title, entry)
    else:
        fields.put(document, title, f"{field_value}; {entry}")


def _find_heading(document: Document, patterns: tuple[str, ...]) -> int | None:
    titles = {index: _plain_title(heading) for index, heading in document.headings() if not heading.archived}
    for pattern in patterns:
        for index, title in titles.items():
            if re.fullmatch(pattern, title):
                return index
    return None


def _plain_title(heading: Line) -> str:
    """Its words in lower case, without a remark in brackets."""
    before_bracket = heading.title.lower().partition("(")[0]
    return " ".join(names.words(before_bracket))


def _add_to_section(document: Document, heading_index: int, entry: str) -> None:
    lines = document.lines
    end = document.next_heading_or_rule(heading_index + 1)
    filled = [index for index in range(heading_index + 1, end) if not lines[index].is_blank]
    live = [index for index in filled if lines[index].is_live]

    for index in live:
        if _PLACEHOLDER.fullmatch(lines[index].text):
            document.replace_line(index, f"- {entry}")
            return

    for index in reversed(live):
        last_bullet = _BULLET.match(lines[index].text)
        if last_bullet:
            document.insert(_entry_end(document, index, end), [_bullet_after(last_bullet) + entry])
            return

    last_filled = filled[-1] if filled else heading_index
    document.insert(last_filled + 1, ["", f"- {entry}"])


def _entry_end(document: Document, bullet_index: int, section_end: int) -> int:
    """The index after the lines that continue an entry. A blank line or an HTML tag ends it."""
    for index in range(bullet_index + 1, section_end):
        line = document.lines[index]
        if line.is_blank or line.text.startswith("<"):
            return index
    return section_end


def _bullet_after(bullet: re.Match[str]) -> str:
    if bullet["number"]:
        return f"{int(bullet['number']) + 1}{bullet['mark']} "
    return bullet.group()
