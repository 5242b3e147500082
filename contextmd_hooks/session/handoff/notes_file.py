"""The notes that a chain of contexts shares: its decisions and dead ends, in a Markdown file that people may edit.

All that a person has written stays as it is. Each of our entries ends with its date.
"""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ...core import clock, files, front_matter, text
from ...core.errors import Error, NewerFormat
from ...core.exact_text import ExactText
from ...core.locks import Lock
from ...core.redact import redact_each
from . import headings

VERSION = 1
# For a reply to a wrap-up that lacks the headings.
OTHER = "Other notes"
TITLES = (*headings.LASTING, OTHER)

_LONGEST_ENTRY = 6_000
_HEADING = re.compile(r"^#{1,6}[^\S\n]+(.*)$", re.MULTILINE)
_DATED = re.compile(r"(.*)\s\((\d{4}-\d\d-\d\d)\)", re.DOTALL)
_SAID_TO_BE_OLD = re.compile(r"[(\[](?:carried over|unchanged|as before|still holds|from earlier|earlier)[)\]]:?")
_ADVICE = "<!-- Every later context is given these notes. Add, correct or delete what you like. -->"
_EMPTY = "\n\n".join([f"---\nversion: {VERSION}\n---", "# Notes", _ADVICE, *(f"## {title}" for title in TITLES)]) + "\n"


class Note(NamedTuple):
    # One of TITLES, or else the heading that a person has put it under.
    title: str
    text: str
    # Empty if a person wrote it.
    date: str


def read(path: str) -> list[Note]:
    """Anyone may have written in the file, so what is read is redacted again."""
    notes = _parse(text.without_surrogates(_source(path).normalized()))
    redacted = redact_each([note.text for note in notes])
    return [note._replace(text=words) for note, words in zip(notes, redacted)]


def add(path: str, entries: list[tuple[str, str]], once_held: set[str]) -> None:
    """Add each text under its title, unless its key is in the notes or `once_held`. The file is created if need be."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with Lock(os.path.dirname(path)):  # the workers of a run share one file
        source = _source(path)
        before = source.normalized()
        content = before or _EMPTY
        known = {key(note.text): note for note in _parse(content)}
        redacted = redact_each([words for _, words in entries])
        for (title, _), words in zip(entries, redacted):
            note = Note(title, source.storable(text.clip(words, _LONGEST_ENTRY)), clock.today())
            earlier = known.get(key(note.text))
            if earlier:
                content = _with_decision_last(content, earlier)
            elif key(note.text) not in once_held:
                known[key(note.text)] = note
                content = _with_entry(content, note)
        if content != before:
            files.write_atomic(path, source.encode_normalized(content), mode=0o600)


def remove(path: str, texts: list[str]) -> None:
    """Take out those of our entries that still have these words."""
    with Lock(os.path.dirname(path)):
        source = _source(path)
        before = source.normalized()
        content = before
        for note in _parse(before):
            if note.text in texts:
                content = content.replace(f"\n{_dated_item(note)}\n", "\n", 1)
        if content != before:
            files.write_atomic(path, source.encode_normalized(content), mode=0o600)


def _with_decision_last(content: str, repeated: Note) -> str:
    """The work may have gone back to an earlier decision, and of two that differ the later stands."""
    line = f"\n{_dated_item(repeated)}\n"
    if repeated.title != headings.DECISIONS or line not in content:
        return content
    return _with_entry(content.replace(line, "\n", 1), repeated)


def key(words: str) -> str:
    """The same for two entries that differ only in case, spacing, emphasis, or in saying that one is a repeat."""
    return re.sub(r"[\s*_`]", "", _SAID_TO_BE_OLD.sub("", words.lower())).rstrip(".")


def _dated_item(note: Note) -> str:
    return as_item(f"{note.text} ({note.date})")


def as_item(words: str) -> str:
    return "- " + "\n  ".join(line for line in words.splitlines() if line.strip())


def is_ours(path: str) -> bool:
    """People may keep other files in the folder."""
    try:
        return _source(path).normalized().startswith(f"---\nversion: {VERSION}\n")
    except Error:
        return False


def _source(path: str) -> ExactText:
    if os.path.islink(path) or os.path.islink(
        os.path.dirname(path)
    ):  # a checkout could point one at any file of the user's
        raise Error(f"{path} is behind a link, which is not followed.")
    source = ExactText.read(path)
    front = front_matter.flat_values(front_matter.split(source.normalized()).front)
    if front.get("version", str(VERSION)) != str(VERSION):
        raise NewerFormat(path)
    return source


def _parse(content: str) -> list[Note]:
    pieces = _HEADING.split(front_matter.split(content).body.replace(_ADVICE, ""))
    notes = []
    for heading, body in zip(["", *pieces[1::2]], pieces[::2]):
        for item in headings.list_items(body.split("\n")):
            dated = _DATED.fullmatch(item)
            notes.append(Note(_title(heading), dated[1], dated[2]) if dated else Note(_title(heading), item, ""))
    return notes


def _title(heading: str) -> str:
    heading = " ".join(heading.split()).removesuffix(":")
    return next((title for title in TITLES if title.lower() == heading.lower()), heading)


def _with_entry(content: str, note: Note) -> str:
    """The entry goes at the end of its section."""
    item = _dated_item(note)
    found = list(_HEADING.finditer(content))
    ends = [heading.start() for heading in found[1:]] + [len(content)]
    for heading, end in zip(found, ends):
        if _title(heading[1]) == note.title:
            is_first = not content[heading.end() : end].strip()
            gap = "\n\n" if is_first else "\n"
            return f"{content[:end].rstrip()}{gap}{item}\n\n{content[end:]}".rstrip() + "\n"
    return f"{content.rstrip()}\n\n## {note.title}\n\n{item}\n"
