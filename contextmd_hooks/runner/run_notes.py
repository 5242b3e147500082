"""Which session added each entry to the notes that a run's items share, so that an undo can take it out."""

from __future__ import annotations

from contextlib import suppress

from ..core.errors import Error
from ..session.handoff import carried, folders, notes_file
from ..session.state.store import Session
from .record.entries import SessionEntry
from .record.history import History


class NewNotes:
    """Make this before the session begins."""

    def __init__(self, session: Session) -> None:
        record = carried.load(session)
        self.path = folders.notes_path(record.notes_home, record.notes_name)
        self._at_start = self._read()

    def added(self, history: History) -> list[list[str]]:
        """The title and text of each. Another job's session may have added some meanwhile."""
        others = [note for session in history.standing() for note in session.notes_added]
        return [note for note in self._read() if note not in self._at_start and note not in others]

    def _read(self) -> list[list[str]]:
        """One with no date is a person's."""
        try:
            return [[note.title, note.text] for note in notes_file.read(self.path) if note.date]
        except (Error, OSError):
            return []


def take_out(session: SessionEntry) -> None:
    if session.notes_added:
        with suppress(Error, OSError):  # the user may have deleted them
            notes_file.remove(session.notes_file, [words for _, words in session.notes_added])


def put_back(session: SessionEntry) -> None:
    if session.notes_added:
        with suppress(Error, OSError):
            notes_file.add(session.notes_file, [(title, words) for title, words in session.notes_added], set())
