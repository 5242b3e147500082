"""The notes that a chain of contexts shares: its decisions and dead ends, in a Markdown file that people may edit.

It is only ever added to, so all that a person has written stays where it is. Each of our entries ends with its date.
"""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ...core import clock, files, front_matter, text
from ...core.errors import Error, NewerFormat
from ...core.locks import Lock
from ...core.redact import redact_each
from . import headings

VERSION = 1
# For a reply to a wrap-up that lacks the headings.
OTHER = "Other notes"
TITLES = (*headings.LASTING, OTHER)

_LONGEST_ENTRY = 6_000
_HEADING = re.compile(r"^#{1,6}[ \t]+(.*)$", re.MULTILINE)
_DATED = re.compile(r"(.*) \((\d{4}-\d\d-\d\d)\)", re.DOTALL)
_ADVICE = "<!-- Every later context is given these notes. Add, correct or delete what you like. -->"
_EMPTY = "\n\n".join([f"---\nversion: {VERSION}\n---", "# Notes", _ADVICE, *(f"## {title}" for title in TITLES)]) + "\n"


class Note(NamedTuple):
    # One of TITLES, or else the heading that a person has put it under.
    title: str
    text: str
    # Empty if a person wrote it.
    date: str


def read(path: str) -> list[Note]:
    return _parse(_content(path))


def add(path: str, entries: list[tuple[str, str]]) -> None:
    """Add each text under its title, unless the notes have it already. The file is created if need be."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with Lock(os.path.dirname(path)):  # the workers of a run share one file
        before = _content(path)
        content = before or _EMPTY
        known = {key(note.text) for note in _parse(content)}
        redacted = redact_each([words for _, words in entries])
        for (title, _), words in zip(entries, redacted):
            entry = text.clip(words, _LONGEST_ENTRY)
            if key(entry) not in known:
                known.add(key(entry))
                content = _with_entry(content, title, as_item(f"{entry} ({clock.today()})"))
        if content != before:
            files.write_atomic(path, content.encode("utf-8", "replace"), mode=0o600)


def key(words: str) -> str:
    """The same for two entries that differ only in case, spacing or emphasis."""
    return re.sub(r"[\s*_`]", "", words).lower().rstrip(".")


def as_item(words: str) -> str:
    return "- " + "\n  ".join(line for line in words.splitlines() if line.strip())


def _content(path: str) -> str:
    if os.path.islink(path):  # a checkout could point one at any file of the user's
        raise Error(f"{path} is a link, and is not followed.")
    content = files.read_text(path) or ""
    front = front_matter.flat_values(front_matter.split(content).front)
    if front.get("version", str(VERSION)) != str(VERSION):
        raise NewerFormat(path)
    return content


def _parse(content: str) -> list[Note]:
    pieces = _HEADING.split(front_matter.split(content).body.replace(_ADVICE, ""))
    notes = []
    for heading, body in zip(["", *pieces[1::2]], pieces[::2]):
        for item in headings.list_items(body.split("\n")):
            dated = _DATED.fullmatch(item)
            notes.append(Note(_title(heading), dated[1], dated[2]) if dated else Note(_title(heading), item, ""))
    return notes


def _title(heading: str) -> str:
    heading = heading.strip(" \t:")
    return next((title for title in TITLES if title.lower() == heading.lower()), heading)


def _with_entry(content: str, title: str, item: str) -> str:
    """The entry goes at the end of its section."""
    found = list(_HEADING.finditer(content))
    ends = [heading.start() for heading in found[1:]] + [len(content)]
    for heading, end in zip(found, ends):
        if _title(heading[1]) == title:
            is_first = not content[heading.end() : end].strip()
            gap = "\n\n" if is_first else "\n"
            return f"{content[:end].rstrip()}{gap}{item}\n\n{content[end:]}".rstrip() + "\n"
    return f"{content.rstrip()}\n\n## {title}\n\n{item}\n"
