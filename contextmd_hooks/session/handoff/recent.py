"""The latest entries of each kind in a session's transcript, from which its handoff is written. It does no I/O.

They are stored between saves, so that a refresh reads only the rows that are new.
"""

from __future__ import annotations

from typing import NamedTuple

from ...claude import entries
from ...claude.entries import Entry
from ...core import text
from ...core.redact import redact

# Lists besides those that are named after a kind of entry.
USER = "user"  # prompts and asides together
REPLY = "reply"  # the model's last words in a turn, or before the user spoke
EDIT = "edit"
NOTES = "notes"  # `name` is the text, less what went into the notes file
OPENING = "opening"  # messages that may have begun a new task
TASK = "task"  # those of them that led to work


class _Limit(NamedTuple):
    entries: int
    characters: int = 500_000


_LIMITS = {
    USER: _Limit(1_000, 1_000_000),
    entries.PROMPT: _Limit(1_000),
    entries.TEXT: _Limit(300),
    REPLY: _Limit(100),
    entries.CALL: _Limit(400),
    EDIT: _Limit(500),
    entries.FAILED: _Limit(400),
    entries.REFUSED: _Limit(100),
    entries.STARTED: _Limit(100),
    entries.NOTICE: _Limit(1_000),
    entries.REPORT: _Limit(10),
    entries.INTERRUPT: _Limit(1),
    entries.PLAN: _Limit(2),
    entries.SUMMARY: _Limit(1),
    entries.GOAL: _Limit(5),
    NOTES: _Limit(5),
    OPENING: _Limit(2),
    TASK: _Limit(10),
}
LONGEST_TEXT = 100_000
# However many messages follow them, the user's first ones stay.
_FIRST_MESSAGES = 10
_NOTHING = Entry("", -2, "", "")


class Recent:
    def __init__(self, stored: dict[str, list[Entry]]) -> None:
        self.lists = {name: stored.get(name, []) for name in _LIMITS}

    def __getitem__(self, name: str) -> list[Entry]:
        return self.lists[name]

    def last(self, name: str) -> Entry:
        """The latest, or an empty entry that comes before all others."""
        found = self.lists[name]
        return found[-1] if found else _NOTHING

    def turn_is_closed(self) -> bool:
        """Whether the model has had the last word, and stopped by itself."""
        others = (entries.CALL, USER, entries.INTERRUPT)
        return all(self.last(entries.TEXT).offset > self.last(name).offset for name in others)

    def is_in_mid_work(self) -> bool:
        stopped_for_a_wrap_up = bool(self[NOTES]) and self.last(NOTES).text == self.last(entries.TEXT).text
        return stopped_for_a_wrap_up or not self.turn_is_closed()

    def forget_from(self, offset: int) -> None:
        for name, found in self.lists.items():
            self.lists[name] = [entry for entry in found if entry.offset < offset]

    def trim(self) -> None:
        for name, limit in _LIMITS.items():
            found = self.lists[name]
            first = found[:_FIRST_MESSAGES] if name == USER else []
            self.lists[name] = first + _newest(found[len(first) :], limit)


def _newest(found: list[Entry], limit: _Limit) -> list[Entry]:
    kept = [entry if len(entry.text) <= LONGEST_TEXT else _clipped(entry) for entry in found[-limit.entries :]]
    excess = sum(len(entry.text) for entry in kept) - limit.characters
    while excess > 0:
        excess -= len(kept.pop(0).text)
    return kept


def _clipped(entry: Entry) -> Entry:
    return entry._replace(text=shortened(entry.text))


def shortened(words: str) -> str:
    """A secret that is cut in two is not recognised, so a long text is redacted first."""
    return words if len(words) <= LONGEST_TEXT else text.clip(redact(words), LONGEST_TEXT)
