"""Writing a session's handoff from its transcript and git."""

from __future__ import annotations

import os
from typing import NamedTuple

from ...claude import entries, tasks
from ...claude.events import Stop
from ...core import clock, files, paths, text
from ...core.redact import redact
from ...planning import todos
from ..state import wrap_up
from ..state.store import Session
from . import activity, carried, edits, folders, git_section, handoff_file, journal, notes_text, pointers, sections
from .carried import Carried
from .handoff_file import BY_HAND, Handoff
from .intake import Intake, Latest
from .markdown import bullets, quote
from .recent import Recent
from .shared_notes import SharedNotes

_LONGEST_BY_HAND = 50_000


class LoopText(NamedTuple):
    paragraph: str = ""
    # Empty if the user has put the loop aside.
    task: str = ""


def save(session: Session, reason: str, latest: Latest, loop: LoopText) -> Handoff:
    """Write or refresh the session's one handoff."""
    offset = files.size(session.transcript)
    # The words are saved before git is asked anything, in case git outlasts the hook.
    with session.edit():
        handoff = Handoff(_path(session))
        handoff.meta = {"session": session.id, "saved": clock.stamp(), "reason": reason, "status": ""}
        seen = _fill_in(session, handoff, latest, loop)
        _write(session, handoff, offset)
    if git_section.add(handoff, session.workdir, activity.edited_files(seen)):
        _write(session, handoff, offset)
    return handoff


def _fill_in(session: Session, handoff: Handoff, latest: Latest, loop: LoopText) -> Recent:
    before = carried.load(session)
    chain = before.chain or handoff.id
    notes = SharedNotes(session, before, os.path.dirname(handoff.path), default_name=chain)
    notes.restore_from(session)
    handoff.meta.update(chain=chain, notes=notes.name)
    if before.previous:
        handoff.meta["previous"] = handoff_file.id_of(before.previous)
    if session.transcript:
        handoff.meta["transcript"] = session.transcript

    intake = Intake(session, before, handoff.path, notes)
    intake.catch_up(latest)
    _keep_from_the_file(session, handoff, before, intake)
    intake.save()
    folders.keep_copy(journal.path_for(handoff.path))

    seen = intake.seen
    handoff.sections.update(sections.what_was_said(before, seen, loop.task))
    handoff.sections.update(sections.what_was_done(before, seen))
    handoff.sections.update(_what_is_open(session, before, seen))
    handoff.sections[handoff_file.LOOP] = redact(loop.paragraph)
    handoff.sections[handoff_file.SHARED_NOTES] = notes_text.fit(notes.read(), notes_text.ROOM)
    handoff.sections[handoff_file.POINTERS] = pointers.describe(handoff, notes)
    if notes.problem:
        handoff.meta["notes_problem"] = text.line(notes.problem, 300)
    return seen


def _keep_from_the_file(session: Session, handoff: Handoff, before: Carried, intake: Intake) -> None:
    """What was added to it, and its snapshot, which stands until a new one is taken."""
    handoff.sections[BY_HAND] = before.sections.get(BY_HAND, "")
    if not os.path.exists(handoff.path):
        return
    on_disk = handoff_file.read(handoff.path)
    handoff.meta.update({key: on_disk.meta[key] for key in ("snapshot", "worktree") if key in on_disk.meta})

    if _was_edited_by_the_model(session, handoff, intake.seen):
        # Told that a handoff was saved, a model may write its notes there. They must not pass for the user's words.
        added = edits.added_to(session, Handoff(handoff.path))
        if added:
            intake.note(intake.seen.last(entries.CALL)._replace(text=added), is_wrap_up=True)
        return

    on_disk.add_by_hand(edits.added_to(session, on_disk))
    by_hand = quote(text.clip(redact(on_disk.quoted(BY_HAND)), _LONGEST_BY_HAND, keep_start=0.3))
    if by_hand != handoff.sections[BY_HAND]:
        handoff.sections[BY_HAND] = by_hand
        with carried.editing(session) as record:
            record.sections[BY_HAND] = by_hand


def _was_edited_by_the_model(session: Session, handoff: Handoff, seen: Recent) -> bool:
    new_calls = [call for call in seen[entries.CALL] if call.offset >= session.state.handoff_offset]
    for call in new_calls:
        may_write = call.name in entries.EDIT_TOOLS or (call.name in entries.SHELL_TOOLS and ">" in call.text)
        if may_write and f"{handoff.id}.md" in call.text:
            return True
    return False


def _what_is_open(session: Session, before: Carried, seen: Recent) -> dict[str, str]:
    open_tasks = bullets(tasks.open_items(session.id, session.transcript))
    if not open_tasks and not seen[entries.TEXT]:  # nothing has happened in this context, so the inherited list stands
        open_tasks = before.tasks
    in_progress = todos.read_all(session.workdir, todos.IN_PROGRESS)
    return {
        handoff_file.TASKS: open_tasks,
        handoff_file.TODOS: bullets([f"{todo.title} ({todo.file})" for todo in in_progress]),
        handoff_file.BACKGROUND: bullets(_background_tasks(session, seen)),
        handoff_file.FILES: bullets([paths.shown(path, session.workdir) for path in activity.edited_files(seen)]),
    }


def _background_tasks(session: Session, seen: Recent) -> list[str]:
    """Only a Stop event lists them. At other times the transcript must do."""
    event = session.event
    if isinstance(event, Stop) and event.lists_background_tasks:
        return [f"{task.id} ({task.kind}): {task.description}" for task in event.background_tasks]
    return activity.running_tasks(seen)


def _write(session: Session, handoff: Handoff, offset: int) -> None:
    """The status is read under the lock, because another terminal may cancel the work at any time."""
    with session.edit() as state:
        handoff.meta["status"] = handoff_file.status_for(wrap_up.phase(state))
        content = handoff.content()
        edits.note_writing(session, handoff.path, content)
        folders.write(handoff.path, content)
        state.handoff = handoff.path
        state.handoff_offset = offset


def _path(session: Session) -> str:
    folder = folders.for_session(session)  # this makes it again after `git clean`
    if session.state.handoff and os.path.isdir(os.path.dirname(session.state.handoff)):
        return session.state.handoff
    stem = os.path.join(folder, f"{clock.file_stamp()}-{session.id[:8]}")
    if os.path.exists(f"{stem}.md"):
        return f"{stem}-{os.urandom(2).hex()}.md"
    return f"{stem}.md"
