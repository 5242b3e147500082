"""Finding passages in a project's notes and journals, by a plain scan."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from ...core import clock, files, paths, text
from ...core.errors import Error
from . import folders, journal, notes_file

_PASSAGE_LENGTH = 300
_BEFORE_A_WORD = 80


class Hit(NamedTuple):
    """`--json` prints these fields."""

    date: str
    # Who said it, or the heading that it has in the notes.
    source: str
    path: str
    line: int
    passage: str


class Found(NamedTuple):
    hits: list[Hit]
    has_more: bool
    # The files that could not be read.
    problems: list[str]


def find(project: str, query: str, limit: int) -> Found:
    """The passages that hold all of the words, in any case: those in notes first, and then the newest."""
    words = [word for word in (word.strip("\"'“”") for word in query.lower().split()) if word]
    if not words:
        raise Error("Give the words to search for.", "context-md handoff search rate limit")
    places = folders.of_repository(project)
    notes = folders.files_in([os.path.join(folder, folders.NOTES) for folder in places], ".md")
    problems: list[str] = []

    def scan(path: str) -> Iterator[Hit]:
        try:
            yield from _in_journal(path, words) if path.endswith(journal.SUFFIX) else _in_notes(path, words)
        except (Error, OSError) as error:
            problems.append(text.line(str(error), 300))

    every_hit = chain.from_iterable(map(scan, notes + folders.files_in(places, journal.SUFFIX)))
    hits = list(islice(every_hit, limit + 1))
    return Found(hits[:limit], len(hits) > limit, problems)


def describe(hit: Hit, project: str) -> str:
    return f"{hit.date}  {hit.source}  {paths.shown(hit.path, project)}:{hit.line}"


def _in_notes(path: str, words: list[str]) -> Iterator[Hit]:
    content = files.read_text(path) or ""
    if not _has_all(content.lower(), words):
        return
    for note in reversed(notes_file.read(path)):
        if _has_all(note.text.lower(), words):
            line = files.line_at(content, max(content.find(note.text.partition("\n")[0]), 0))
            date = note.date or clock.stamp(files.modified(path))[:10]
            source = f"notes, {note.title.lower()}" if note.title in notes_file.TITLES else "notes"
            yield Hit(date, source, path, line, _passage(note.text, words)[1])


def _in_journal(path: str, words: list[str]) -> Iterator[Hit]:
    file = None if os.path.islink(path) else files.open_regular(path)
    if file is None:
        return
    with file:
        data = journal.whole_entries(file.read())
    # Bytes are several times quicker to search, but only their ASCII letters can be put in lower case.
    has_other_capitals = any(not letter.isascii() and letter != letter.upper() for letter in "".join(words))
    lowered = data.decode("utf-8", "replace").lower().encode() if has_other_capitals else data.lower()
    needles = sorted((word.encode("utf-8", "replace") for word in words), key=len, reverse=True)
    if not all(needle in lowered for needle in needles):
        return

    separator = journal.ENTRY_START.encode()
    matching = list(enumerate(lowered.split(separator)))[1:]
    for needle in needles:
        matching = [(index, entry) for index, entry in matching if needle in entry]
    entries = data.split(separator) if matching else []
    for index, _ in reversed(matching):
        said = journal.parse(entries[index].decode("utf-8", "replace"))
        if _has_all(said.text.lower(), words):  # and not only its time or its speaker
            first_line = sum(entry.count(b"\n") + 1 for entry in entries[:index]) + 1
            lines_down, passage = _passage(said.text, words)
            date = said.time[:10] or clock.stamp(files.modified(path))[:10]
            yield Hit(date, said.speaker, path, first_line + lines_down, passage)


def _has_all(lowered: str, words: list[str]) -> bool:
    return all(word in lowered for word in words)


def _passage(entry: str, words: list[str]) -> tuple[int, str]:
    """A short entry whole, or else from the line that has most of the words. Also how many lines down that is."""
    if len(entry) <= _PASSAGE_LENGTH:
        return 0, text.line(entry, _PASSAGE_LENGTH)
    lines = entry.split("\n")
    best = max(range(len(lines)), key=lambda index: sum(word in lines[index].lower() for word in words))
    first_word = min(lines[best].lower().find(word) for word in words if word in lines[best].lower())
    start = max(first_word - _BEFORE_A_WORD, 0) if len(lines[best]) > _PASSAGE_LENGTH else 0
    passage = "\n".join(lines[best:])[start:]
    return best, text.line(f"…{passage}" if start else passage, _PASSAGE_LENGTH)
