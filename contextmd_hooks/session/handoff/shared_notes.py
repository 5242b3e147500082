"""A session's way to the notes of its chain: finding the file, and keeping it safe."""

from __future__ import annotations

import os

from ...core import files, paths
from ...core.errors import Error, describe
from ..state.store import Session
from . import folders, notes_file
from .carried import Carried
from .notes_file import Note

# In the session's folder, since `git clean -fdx` takes the project's.
_BACKUP = "notes.md"
# Also there: the key of each entry that the notes have held during the session.
_HELD = "notes-held.txt"


class SharedNotes:
    """`folder` holds the session's handoff. A fault in the notes must not cost the handoff, so it is only recorded."""

    def __init__(self, session: Session, carried: Carried, folder: str, default_name: str = "") -> None:
        self.name = carried.notes_name or default_name
        self.problem = ""
        self._backup = session.file(_BACKUP)
        self._held = session.file(_HELD)
        self._home = carried.notes_home or folder
        self._path = folders.notes_path(self._home, self.name)
        # An issue's worker may not read outside its worktree, so it is pointed to a copy.
        self.readable_path = folders.notes_path(folder, self.name)

    def take_over(self, source: str) -> None:
        """Take in the notes of a handoff from another checkout, where the work may have been for a while."""
        if not os.path.lexists(self._path):
            self._copy(source, self._path)
        elif files.modified(source) > files.modified(self._path):
            try:
                theirs = notes_file.read(source)
            except (Error, OSError) as error:
                self.problem = describe(error)
                return
            self.add([(note.title if note.date else notes_file.OTHER, note.text) for note in theirs])

    def restore(self) -> None:
        if not os.path.lexists(self._path):
            self._copy(self._backup, self._path)

    def add(self, entries: list[tuple[str, str]]) -> bool:
        """The model may repeat an entry that a person has since corrected or deleted. That one stays out."""
        try:
            self._make_folder(self._path)
            notes_file.add(self._path, entries, once_held=self._once_held())
        except (Error, OSError) as error:
            self.problem = describe(error)
            return False
        return True

    def read(self) -> list[Note]:
        try:
            notes = notes_file.read(self._path)
            held = self._once_held() | {notes_file.key(note.text) for note in notes}
            files.write_atomic(self._held, "\n".join(held).encode("utf-8", "replace"), mode=0o600, durable=False)
        except (Error, OSError) as error:
            self.problem = describe(error)
            return []
        self._copy(self._path, self._backup)
        if self.readable_path != self._path:
            self._copy(self._path, self.readable_path)
        folders.keep_copy(self.readable_path)
        return notes

    def _once_held(self) -> set[str]:
        return set((files.read_text(self._held) or "").split())

    def _copy(self, source: str, target: str) -> None:
        try:
            data = None if os.path.islink(source) or os.path.islink(target) else files.read_bytes(source)
            if data is not None and data != files.read_bytes(target):
                self._make_folder(target)
                files.write_atomic(target, data, mode=0o600, durable=False)
        except (Error, OSError) as error:
            self.problem = describe(error)

    @staticmethod
    def _make_folder(path: str) -> None:
        checkout = folders.checkout_of(path)
        if checkout:
            paths.agent_context(checkout)
        os.makedirs(os.path.dirname(path), exist_ok=True)
