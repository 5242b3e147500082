"""Taking in what a session has said since its last save: into the journal, the notes, and the recent entries."""

from __future__ import annotations

import os
from collections import deque
from typing import Any, NamedTuple

from ...claude import entries
from ...claude.entries import Entry, Reader
from ...core import clock, files
from ...core.errors import Error, NewerFormat, describe
from ...core.record import Record
from ..state.store import Session
from ..words import commands
from . import backlog, headings, journal, lasting, recent
from .carried import Carried
from .recent import Recent
from .recorder import Recorder
from .shared_notes import SharedNotes

_FILE = "intake.json"
_REPLIES_SEARCHED_FOR_NOTES = 300
_CALLS_AFTER_NOTES = 2
_MOST_UNFILED = 200


class Latest(NamedTuple):
    """What a hook was told, and the transcript may not have yet."""

    reply: str = ""
    # The reply answers a wrap-up, so it is kept as notes whatever its form.
    is_wrap_up: bool = False
    summary: str = ""


class Progress(Record):
    """`intake.json`. It can be made again from the transcript."""

    handoff = ""
    offset = 0
    lists: dict[str, list[Any]] = {}
    # How many of the carried requests and remarks have been taken in.
    requests_taken = 0
    remarks_taken = 0
    # The texts that were taken from a hook's event, and whose rows are still to come.
    awaited: list[str] = []
    # Prompts that were typed in mid-turn, and that the model has yet to be given.
    queued: list[str] = []
    # From the start of a save until its end. What the journal holds beyond `journal_size` is not accounted for here.
    is_saving = False
    journal_size = 0
    # The title and text of each entry that could not be added to the notes.
    unfiled: list[list[str]] = []


def has_news(session: Session, since: int) -> bool:
    """Whether the transcript has gained anything after offset `since` that the session's handoff lacks."""
    progress = Progress.load(session.file(_FILE))
    # Release 0.1.0 kept no record of a reply that it saved before its row was written.
    may_have_any_reply = bool(session.state.handoff) and not progress.handoff
    for batch in Reader(session.transcript, since, commands.is_about_the_work).batches():
        for entry in batch:
            is_saved = entry.text in progress.awaited or (may_have_any_reply and entry.kind == entries.TEXT)
            if (entry.text or entry.kind == entries.CALL) and not is_saved:
                return True
    return False


class Intake:
    """Use it under the session's lock."""

    def __init__(self, session: Session, carried: Carried, handoff_path: str, notes: SharedNotes) -> None:
        self._session = session
        self._carried = carried
        self._notes = notes
        self._journal = journal.path_for(handoff_path)
        self._progress = self._stored_progress(handoff_path) or Progress(handoff=handoff_path, offset=carried.since)
        stored = {name: [Entry(*fields) for fields in found] for name, found in self._progress.lists.items()}
        self.seen = Recent(stored)
        self._recorder = Recorder(self.seen, continues_work=bool(carried.previous))
        self._may_hold_notes: deque[Entry] = deque(maxlen=_REPLIES_SEARCHED_FOR_NOTES)
        self._summaries: list[str] = []
        # Why the journal could not be written. That must not cost the handoff.
        self.problem = ""

    def _stored_progress(self, handoff_path: str) -> Progress | None:
        try:
            progress = Progress.load(self._session.file(_FILE))
        except NewerFormat:
            raise
        except Error:
            return None
        was_cut_back = 0 < files.size(self._session.transcript) < progress.offset
        if progress.handoff != handoff_path or was_cut_back or not os.path.exists(self._journal):
            return None
        return progress

    def catch_up(self, latest: Latest) -> None:
        self._begin()
        requests = self._carried.requests
        remarks = self._carried.remarks
        self._take([self._unwritten(entries.PROMPT, words) for words in requests[self._progress.requests_taken :]])
        self._read_transcript()
        self._take([self._unwritten(entries.ASIDE, words) for words in remarks[self._progress.remarks_taken :]])
        self._progress.requests_taken = len(requests)
        self._progress.remarks_taken = len(remarks)

        self._take_early(entries.SUMMARY, latest.summary)
        self._take_early(entries.TEXT, latest.reply.strip())

    def _begin(self) -> None:
        """A save that was killed, or met a full disk, is made again from where it began, so nothing is doubled."""
        progress = self._progress
        can_be_made_again = os.path.exists(self._session.transcript)
        if progress.is_saving and can_be_made_again:
            try:
                journal.cut_back(self._journal, progress.journal_size)
            except OSError as error:
                self.problem = describe(error)
        progress.is_saving = True
        progress.journal_size = files.size(self._journal)
        progress.save(self._session.file(_FILE))

    def _read_transcript(self) -> None:
        path = self._session.transcript
        since = self._progress.offset
        skim_until = files.size(path) - backlog.READ_IN_FULL
        if skim_until > since:
            self._append([backlog.pointer(self._progress.handoff)])
        reader = Reader(path, since, commands.is_about_the_work)
        reader.queued = self._progress.queued
        for batch in reader.batches(skim_until):
            self._take(batch)
        self._progress.offset = reader.offset
        self._progress.queued = reader.queued
        if skim_until > since and not self.problem:  # only now, as it would slow the reading
            backlog.start(path, since, skim_until, self._progress.handoff)

    def save(self) -> None:
        """This comes last, so after a kill nothing is missed."""
        if self.problem:
            return  # the next save takes it all in again
        self._progress.lists = dict(self.seen.lists)
        self._progress.is_saving = False
        self._progress.save(self._session.file(_FILE))

    def _unwritten(self, kind: str, words: str) -> Entry:
        """An entry that has no row. It goes before the next row."""
        return Entry(kind, self._progress.offset - 1, clock.stamp(), words.strip(), entries.UNKNOWN_PARENT)

    def _take(self, batch: list[Entry]) -> None:
        told = self._recorder.add(batch)
        if self._progress.awaited:
            told = [entry for entry in told if not self._was_taken_early(entry)]
        self._append(told)
        for entry in told:
            if entry.kind == entries.SUMMARY:
                self._summaries.append(entry.text)
            elif entry.kind == entries.TEXT and lasting.has_our_headings(entry.text):
                self._may_hold_notes.append(entry)
            elif entry.kind == journal.NOTE:  # a rewind, back to its offset
                while self._may_hold_notes and self._may_hold_notes[-1].offset >= entry.offset:
                    self._may_hold_notes.pop()

    def _append(self, told: list[Entry]) -> None:
        try:
            journal.append(self._journal, told)
        except OSError as error:
            self.problem = describe(error)

    def _take_early(self, kind: str, words: str) -> None:
        last = self.seen.last(kind)
        is_on_disk = bool(last.text) and recent.shortened(words).endswith(last.text)
        if not words or (is_on_disk and (kind == entries.SUMMARY or self.seen.turn_is_closed())):
            return
        self._take([self._unwritten(kind, words)])
        self._progress.awaited = [*self._progress.awaited[-1:], words[-recent.LONGEST_TEXT :]]

    def _was_taken_early(self, entry: Entry) -> bool:
        if entry.kind not in (entries.TEXT, entries.SUMMARY) or entry.text not in self._progress.awaited:
            return False
        self._progress.awaited.remove(entry.text)
        return True

    def add_to_notes(self, latest: Latest) -> None:
        self._file([entry for summary in self._summaries for entry in lasting.under_the_headings(summary)])
        wrap_up = latest.reply.strip() if latest.is_wrap_up else ""
        for entry in self._may_hold_notes:
            if entry.text != wrap_up:
                self.note(entry, is_wrap_up=False)
        if lasting.says_something(wrap_up):
            self.note(self.seen.last(entries.TEXT)._replace(text=wrap_up), is_wrap_up=True)

    def note(self, entry: Entry, is_wrap_up: bool) -> None:
        """Keep the model's words as notes, if they are."""
        words = recent.shortened(entry.text)
        if any(words == earlier.text for earlier in self.seen[recent.NOTES]):
            return
        if not lasting.has_our_headings(words) and self._has_just_written_notes():
            return  # this only says so, and the conversation has it
        to_file = lasting.in_a_wrap_up(words) if is_wrap_up else lasting.under_the_headings(words)
        is_filed = not to_file or self._file(to_file)
        if is_wrap_up or headings.are_notes(words):
            shown = headings.without_lasting(words) if is_filed else words
            self.seen[recent.NOTES].append(entry._replace(text=words, name=shown))

    def _file(self, found: list[tuple[str, str]]) -> bool:
        """What cannot be added to the notes now is added with the next, as its words are not read again."""
        waiting = [(title, words) for title, words in self._progress.unfiled] + found
        is_filed = self._notes.add(waiting)
        self._progress.unfiled = [] if is_filed else [list(entry) for entry in waiting[-_MOST_UNFILED:]]
        return is_filed

    def _has_just_written_notes(self) -> bool:
        """In this turn, and with at most a call or two since."""
        notes = self.seen.last(recent.NOTES)
        calls_since = [call for call in self.seen[entries.CALL] if call.offset > notes.offset]
        is_recent = notes.offset > self.seen.last(recent.USER).offset and len(calls_since) <= _CALLS_AFTER_NOTES
        return is_recent and lasting.has_our_headings(notes.text)
