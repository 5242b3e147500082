"""Giving a handoff to a fresh context."""

from __future__ import annotations

import os

from ....claude.answer import Answer
from ....core import paths, text
from ...handoff import carried, chains, edits, folders, handoff_file, handoff_text, injection, notes_text, resuming
from ...handoff.handoff_file import Handoff
from ...handoff.shared_notes import SharedNotes
from ...state.records import Opening
from ...state.store import Session
from . import handoffs

_HANDOFFS_LOOKED_AT = 200


def inherit(session: Session, previous: Session) -> Handoff:
    """Go on from the session before this one."""
    handoffs.bring_up_to_date(previous)
    saved = resuming.read_as_edited(previous, previous.state.handoff)
    resuming.adopt(session, saved)
    return saved


def find(session: Session, name: str) -> Handoff:
    """The handoff to resume, with all that was said after it was saved."""
    saved = _named_or_newest(session.project, name)
    handoffs.catch_up(session)  # only now, or its own handoff would always be the newest
    saved = _with_the_later_session(saved, session.project)

    writer = resuming.stored_session(saved.meta.get("session", ""), session.project)
    if writer is None or writer.state.handoff != saved.path:
        return saved
    handoffs.catch_up(writer)
    saved = resuming.read_as_edited(writer, saved.path)
    _add_late_edits(saved, carried.load(writer).previous, session.project)
    return saved


def _with_the_later_session(saved: Handoff, project: str) -> Handoff:
    """The session that resumed it may have gone on without a wrap-up, so the user knows of no later handoff."""
    later = resuming.stored_session(saved.meta.get("resumed_by", ""), project)
    if later is None or carried.load(later).previous != saved.path:
        return saved
    if not later.state.handoff:
        handoffs.catch_up(later)  # it is still open, or it was killed
    if not os.path.exists(later.state.handoff):
        return saved
    its_own = handoff_file.read(later.state.handoff)
    return its_own if its_own.meta.get("reason") == handoff_file.ONLY_FOR_THE_RECORD else saved


def _add_late_edits(saved: Handoff, previous_path: str, project: str) -> None:
    """The user may have edited the last handoff that they were told of, after it was resumed."""
    if saved.meta.get("reason") != handoff_file.ONLY_FOR_THE_RECORD or not os.path.exists(previous_path):
        return
    writer = resuming.stored_session(handoff_file.read(previous_path).meta.get("session", ""), project)
    if writer:
        edits.list_as_added(saved, edits.new_lines(writer, previous_path))


def _named_or_newest(project: str, name: str) -> Handoff:
    """With no name: the latest of the newest chain that has been in this checkout and is not over, else the newest."""
    newest = folders.find(project, name)
    if name:
        return newest
    own_folder = paths.handoffs_dir(project)
    for chain in chains.read_all(project, most=_HANDOFFS_LOOKED_AT).chains():
        is_open = chain.latest.meta.get("status") in (handoff_file.UNFINISHED, handoff_file.RESUMED)
        if is_open and any(os.path.dirname(handoff.path) == own_folder for handoff in chain.handoffs):
            return chain.latest
    return newest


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


def in_place_of_a_summary(session: Session) -> str:
    """The model has nothing else, so it gets as much as a fresh context does."""
    saved = resuming.read_as_edited(session, session.state.handoff)
    notes = resuming.current_notes(session, saved)
    parts = injection.parts(saved, notes, "handoff-for-summary", "", injection.PARTS)
    return "\n\n".join(parts) + handoff_text.latest_message(saved)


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
