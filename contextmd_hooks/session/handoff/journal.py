"""The journal beside a handoff: all that was said in one session, and a line for each tool call.

An entry starts a line with its time in brackets, and its further lines are indented. The file is only appended to,
except that what an unfinished save has added is cut off, to be taken in again.
"""

from __future__ import annotations

import os
from typing import BinaryIO, NamedTuple

from ...claude import entries
from ...claude.entries import Entry
from ...core.redact import redact_each

SUFFIX = ".journal.txt"
ENTRY_START = "\n["
# The kind of the entries that we write ourselves.
NOTE = "note"

_FIRST_LINE = "contextmd journal, version 1. Secrets of well-known forms are redacted, and tools' output is left out.\n"
_LONGEST_CALL = 400
_SPEAKERS = {
    entries.PROMPT: "user",
    entries.ASIDE: "user",
    entries.TEXT: "claude",
    entries.PLAN: "approved plan",
    entries.CALL: "tool",
    entries.REPORT: "subagent",
    entries.SUMMARY: "summary",
    entries.GOAL: "goal",
    NOTE: "contextmd",
}
_FLAGS = os.O_RDWR | os.O_CREAT | os.O_APPEND | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)


class Passage(NamedTuple):
    time: str
    speaker: str
    text: str


def path_for(handoff_path: str) -> str:
    return handoff_path.removesuffix(".md") + SUFFIX


def earlier_path_for(handoff_path: str) -> str:
    """See backlog.py."""
    return handoff_path.removesuffix(".md") + ".earlier" + SUFFIX


def append(path: str, found: list[Entry]) -> None:
    """The file is created even if there is nothing to add."""
    told = [entry for entry in found if entry.kind in _SPEAKERS and (entry.text or entry.kind == entries.CALL)]
    redacted = redact_each([entry.text for entry in told])
    content = "".join(map(_format, told, redacted))
    with open(os.open(path, _FLAGS, 0o600), "a+b") as file:
        if file.tell() == 0:
            content = _FIRST_LINE + content
        elif content and not _ends_a_line(file):
            content = "\n" + content
        file.write(content.encode("utf-8", "replace"))


def _ends_a_line(file: BinaryIO) -> bool:
    file.seek(-1, os.SEEK_END)
    return file.read(1) == b"\n"


def cut_back(path: str, size: int) -> None:
    with open(os.open(path, _FLAGS, 0o600), "ab") as file:
        if file.tell() > size:
            file.truncate(size)


def whole_entries(data: bytes) -> bytes:
    """Less a last entry that is being written, or that a kill or a full disk has torn."""
    if data.endswith(b"\n"):
        return data
    return data.rpartition(ENTRY_START.encode())[0]


def _format(entry: Entry, words: str) -> str:
    if entry.kind == entries.CALL:
        words = f"{entry.name} {' '.join(words.split())[:_LONGEST_CALL]}"
    elif "\n" in words or "\r" in words:
        words = "\n  ".join(words.splitlines())
    time = f"{entry.time[:19]}Z" if entry.time else ""
    return f"[{time}] {_SPEAKERS[entry.kind]}: {words}\n"


def parse(entry: str) -> Passage:
    """One entry, from after its opening bracket."""
    time, _, rest = entry.partition("] ")
    speaker, _, words = rest.partition(": ")
    return Passage(time, speaker, words.replace("\n  ", "\n").strip())
