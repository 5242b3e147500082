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
from ..words import markers
from . import (
    activity,
    carried,
    edits,
    folders,
    git_section,
    handoff_file,
    journal,
    lasting,
    notes_text,
    pointers,
    recent,
    sections,
)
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
    # The task is one of a pipeline's items.
    is_item: bool = False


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
        with session.edit():
            if edits.new_lines(session, handoff.path):  # it was edited while git ran
                _keep_a_persons_edits(session, handoff)
            _write(session, handoff, offset)
    return handoff


def _fill_in(session: Session, handoff: Handoff, latest: Latest, loop: LoopText) -> Recent:
    before = carried.load(session)
    notes = SharedNotes(session, before, os.path.dirname(handoff.path), default_name=before.chain or handoff.id)
    if not os.path.exists(session.state.handoff or before.previous):
        notes.restore()  # someone who deletes only the notes means it, but this was `git clean`
    if before.notes and not before.notes_are_filed:
        notes.add(lasting.in_a_wrap_up(before.notes))
    handoff.meta.update(_links(session, handoff, before), notes=notes.name)

    intake = Intake(session, before, handoff.path, notes)
    intake.catch_up(latest)
    seen = intake.seen
    handoff.sections[BY_HAND] = before.sections.get(BY_HAND, "")
    if not _keep_the_models_edits(session, handoff, intake):
        _keep_a_persons_edits(session, handoff)
    intake.add_to_notes(latest)
    if loop.is_item and quote(redact(loop.task)) != before.sections.get(handoff_file.TASK):
        claims = [entry.offset for entry in seen[entries.TEXT] if markers.claims_done(entry.text)]
        if claims:  # the last is where the item before this one ended
            before = _forget_finished_work(session, seen, until=claims[-1])

    handoff.sections.update(sections.what_was_said(before, seen, loop.task))
    handoff.sections.update(sections.what_was_done(before, seen))
    handoff.sections.update(_what_is_open(session, before, seen))
    handoff.sections[handoff_file.LOOP] = redact(loop.paragraph)
    handoff.sections[handoff_file.SHARED_NOTES] = _copy_of(notes)
    handoff.sections[handoff_file.POINTERS] = pointers.describe(handoff, notes)
    if notes.problem or intake.problem:
        handoff.meta["not_updated"] = text.line(notes.problem or intake.problem, 300)

    if wrap_up.phase(session.state) == wrap_up.FINISHED:
        _forget_finished_work(session, seen, until=files.size(session.transcript))
    intake.save()
    folders.keep_copy(journal.path_for(handoff.path))
    return seen


def _links(session: Session, handoff: Handoff, before: Carried) -> dict[str, str]:
    """An earlier snapshot stands until a new one is taken."""
    earlier = handoff_file.read(handoff.path).meta if os.path.exists(handoff.path) else {}
    links = {
        "chain": before.chain or handoff.id,
        "previous": handoff_file.id_of(before.previous),
        "transcript": session.transcript,
        "snapshot": earlier.get("snapshot", ""),
        "worktree": earlier.get("worktree", ""),
    }
    return {name: value for name, value in links.items() if value}


def _keep_the_models_edits(session: Session, handoff: Handoff, intake: Intake) -> bool:
    """Told that a handoff was saved, a model may write its notes there. They must not pass for the user's words."""
    new_calls = [call for call in intake.seen[entries.CALL] if call.offset >= session.state.handoff_offset]
    # A command can reach the file without naming it, and a run's reviewer goes by what the user has added.
    is_unattended = session.state.run and bool(new_calls)
    if not is_unattended and not any(edits.may_have_written(call, handoff.id) for call in new_calls):
        return False
    added = "\n".join(line.text for line in edits.new_lines(session, handoff.path))
    if added:
        intake.note(new_calls[-1]._replace(text=added), is_wrap_up=True)
    return True


def _keep_a_persons_edits(session: Session, handoff: Handoff) -> None:
    if not os.path.exists(handoff.path):
        return
    on_disk = handoff_file.read(handoff.path)
    edits.list_as_added(on_disk, edits.new_lines(session, handoff.path))
    by_hand = quote(text.clip(redact(on_disk.quoted(BY_HAND)), _LONGEST_BY_HAND, keep_start=0.3))
    if by_hand != handoff.sections[BY_HAND]:
        handoff.sections[BY_HAND] = by_hand
        with carried.editing(session) as record:
            record.sections[BY_HAND] = by_hand


def _copy_of(notes: SharedNotes) -> str:
    """For a person or another tool. A context is given the notes file as it is by then."""
    fitted = notes_text.fit(notes.read(), notes_text.ROOM)
    return f"(A copy. To correct or delete an entry, edit {notes.readable_path}.)\n\n{fitted}" if fitted else ""


def _forget_finished_work(session: Session, seen: Recent, until: int) -> Carried:
    """What this session does next must not be handed the next steps and the failures of work that is done."""
    for name in (recent.NOTES, entries.SUMMARY, entries.FAILED, entries.REPORT):
        seen.lists[name] = [entry for entry in seen[name] if entry.offset > until]
    with carried.editing(session) as record:
        record.notes = ""
        record.tasks = ""
        for title in (handoff_file.SUMMARY, handoff_file.FAILURE, handoff_file.REPORTS):
            record.sections.pop(title, None)
    return record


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
        content = handoff.to_bytes()
        edits.note_writing(session, handoff.path, content)
        folders.write(handoff.path, content)
        state.handoff = handoff.path
        state.handoff_begun = ""
        state.handoff_offset = offset


def _path(session: Session) -> str:
    folder = folders.for_session(session)  # this makes it again after `git clean`
    for path in (session.state.handoff, session.state.handoff_begun):
        if path and os.path.isdir(os.path.dirname(path)):
            return path
    with session.edit() as state:
        state.handoff_begun = _new_path(session, folder)
    return state.handoff_begun


def _new_path(session: Session, folder: str) -> str:
    stem = os.path.join(folder, f"{clock.file_stamp()}-{session.id[:8]}")
    if os.path.exists(f"{stem}.md"):
        return f"{stem}-{os.urandom(2).hex()}.md"
    return f"{stem}.md"
