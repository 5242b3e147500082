"""Giving a handoff to a fresh context."""

from __future__ import annotations

import os

from ....claude import entries
from ....claude.answer import Answer
from ....core import text
from ...handoff import carried, chains, folders, handoff_file, injection, notes_text, resuming
from ...handoff.handoff_file import Handoff
from ...handoff.shared_notes import SharedNotes
from ...state.records import Opening
from ...state.store import Session
from ...words import commands
from . import handoffs

_HANDOFFS_LOOKED_AT = 20


def inherit(session: Session, previous: Session) -> Handoff:
    """Go on from the session before this one."""
    handoffs.bring_up_to_date(previous)
    saved = resuming.read_as_edited(previous, previous.state.handoff)
    resuming.adopt(session, saved, previous)
    return saved


def find(session: Session, name: str) -> tuple[Handoff, Session | None]:
    """The handoff to resume, with all that was said after it was saved, and the session whose it is."""
    saved = _named_or_newest(session.project, name)
    for session_id in (saved.meta.get("resumed_by", ""), saved.meta.get("session", "")):
        owner = resuming.stored_session(session_id, session.project)
        if owner and owner.id != session.id and _went_on_from(owner, saved):
            handoffs.save(owner, "the session ended")
            return resuming.read_as_edited(owner, owner.state.handoff), owner
    return (resuming.read_as_edited(owner, saved.path) if owner else saved), owner


def _named_or_newest(project: str, name: str) -> Handoff:
    """With no name: the newest whose work is not over, else the newest."""
    if not name:
        newest = folders.own_handoffs(project)[:_HANDOFFS_LOOKED_AT]
        for chain in chains.Listing(list(map(handoff_file.read, newest)), problems=[]).chains():
            if chain.latest.meta.get("status") in (handoff_file.UNFINISHED, handoff_file.RESUMED):
                return chain.latest
    return folders.find(project, name)


def _went_on_from(owner: Session, saved: Handoff) -> bool:
    """Whether a session holds words that come after the handoff, and that no other handoff has."""
    if owner.state.handoff == saved.path:
        since = owner.state.handoff_offset
    elif not owner.state.handoff and carried.load(owner).previous == saved.path:
        since = carried.load(owner).since
    else:
        return False
    # The closing reply of a wrap-up reaches the transcript after the handoff has it, so a reply alone is no news.
    reader = entries.Reader(owner.transcript, since, commands.is_about_the_work)
    found = (entry for batch in reader.batches() for entry in batch)
    return any(entry.text and (entry.kind != entries.TEXT or not owner.state.handoff) for entry in found)


def opening(session: Session, saved: Handoff, beside: Answer) -> Opening:
    """The handoff and then `beside`: in parts, and also in one for a hook that was registered by hand."""
    notes = resuming.current_notes(session, saved)

    def in_parts(most: int) -> list[str]:
        parts = injection.parts(saved, notes, "handoff-resumed", beside.model, most)
        return [*parts[:-1], Answer(model=parts[-1]).add(beside).model]

    return Opening(model=in_parts(1)[0], parts=in_parts(injection.PARTS), user=beside.user)


def after_compaction(session: Session, beside: Answer) -> Answer:
    """The model has Claude Code's new summary, so one part will do."""
    saved = resuming.read_as_edited(session, session.state.handoff)
    saved.sections.pop(handoff_file.SUMMARY, None)
    notes = resuming.current_notes(session, saved)
    (only_part,) = injection.parts(saved, notes, "handoff-compacted", beside.model, most=1)
    return Answer(model=only_part).add(beside)


def notes_of_the_run(session: Session) -> str:
    """For the first session of an item: what the run's earlier items have noted."""
    record = carried.load(session)
    if not os.path.exists(folders.notes_path(record.notes_home, record.notes_name)):
        return ""
    notes = SharedNotes(session, record, folders.for_session(session))
    found = notes.read()
    if not found:
        return ""
    return f"{text.prompt('run-notes', path=notes.readable_path)}\n\n{notes_text.fit(found, notes_text.ROOM)}"
