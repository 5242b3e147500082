"""Making a handoff a session's past, so that what it holds reaches the next handoff too."""

from __future__ import annotations

import os

from ...claude.events import valid_session_id
from ...core import paths
from ...core.redact import redact
from ..state.store import Session
from . import carried, conversation, edits, folders, handoff_file, headings, markdown, pointers
from .handoff_file import Handoff
from .notes_file import Note
from .shared_notes import SharedNotes

_PASSED_ON = (
    handoff_file.TASK,
    handoff_file.BY_HAND,
    handoff_file.SUMMARY,
    handoff_file.CONVERSATION,
    handoff_file.REPORTS,
    handoff_file.FAILURE,
    handoff_file.COMMANDS,
)
_EDITED_IN_PLACE = (handoff_file.TASK, handoff_file.NOTES, handoff_file.EARLIER_NOTES)


def read_as_edited(owner: Session, path: str) -> Handoff:
    """Corrections of the task and the notes stay in place. Other lines are listed apart, to reach every context."""
    handoff = handoff_file.read(path)
    lines = edits.new_lines(owner, path)
    edits.list_as_added(handoff, [line for line in lines if not (line.is_quoted and line.section in _EDITED_IN_PLACE)])
    if any(line.is_quoted and line.section == handoff_file.TASK for line in lines):
        as_newest_message = conversation.Message(conversation.USER, handoff.task)
        if handoff.task not in handoff.requests:
            handoff.sections[handoff_file.CONVERSATION] = conversation.render([*handoff.messages, as_newest_message])
    if lines:
        handoff.sections = {title: redact(body) for title, body in handoff.sections.items()}
    return handoff


def adopt(session: Session, handoff: Handoff) -> None:
    with carried.editing(session) as record:
        record.previous = handoff.path
        record.chain = handoff.chain
        record.notes = _notes_to_pass_on(handoff)
        record.notes_are_filed = "notes" in handoff.meta
        record.goal = handoff.quoted(handoff_file.GOAL)
        record.cancelled = handoff.quoted(handoff_file.CANCELLED)
        record.tasks = handoff.sections.get(handoff_file.TASKS, "")
        record.sections = {title: handoff.sections.get(title, "") for title in _PASSED_ON}
        record.notes_name = record.notes_name or handoff.notes_name

    notes = SharedNotes(session, record, folders.for_session(session))
    notes.take_over(folders.notes_path(os.path.dirname(handoff.path), handoff.notes_name))
    folders.set_meta(handoff.path, status=handoff_file.RESUMED, resumed_by=session.id)


def _notes_to_pass_on(handoff: Handoff) -> str:
    """The latest that have the headings, or else the latest. The notes file has those that lack them."""
    if "notes" not in handoff.meta:  # format 1
        return f"{handoff.quoted(handoff_file.EARLIER_NOTES)}\n\n{handoff.quoted(handoff_file.NOTES)}".strip()
    bodies = [handoff.sections.get(title, "") for title in (handoff_file.EARLIER_NOTES, handoff_file.NOTES)]
    found = [markdown.unquote(passage) for body in bodies for passage in markdown.passages(body)]
    headed = [notes for notes in found if headings.are_notes(notes)]
    return (headed or found or [""])[-1]


def current_notes(session: Session, handoff: Handoff) -> list[Note]:
    """The notes as they are now. It also brings the handoff's pointers up to date, in memory."""
    notes = SharedNotes(session, carried.load(session), folders.for_session(session), handoff.notes_name)
    found = notes.read()
    handoff.sections[handoff_file.POINTERS] = pointers.describe(handoff, notes)
    return found


def instructions(session: Session) -> list[str]:
    """All that the user has asked of the work, less what only this session's transcript has."""
    record = carried.load(session)
    said = conversation.users_words(conversation.parse(record.sections.get(handoff_file.CONVERSATION, "")))
    by_hand = map(markdown.unquote, markdown.passages(record.sections.get(handoff_file.BY_HAND, "")))
    return list(dict.fromkeys([*said, *record.requests, *by_hand, *record.remarks]))


def stored_session(session_id: str, project: str) -> Session | None:
    """The session that a handoff names, if it is still stored and its folder is still there."""
    if not valid_session_id(session_id):
        return None
    session = Session(session_id)
    same_repository = paths.common_git_dir(session.project) == paths.common_git_dir(project)
    return session if os.path.isdir(session.start_dir) and same_repository else None
