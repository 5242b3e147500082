"""Writing a session's handoff from its transcript and git."""

from __future__ import annotations

import os

from ...claude import digest, tasks
from ...claude.events import Stop
from ...core import clock, files, paths, text
from ...core.redact import redact
from ...planning import todos
from ..state import wrap_up
from ..state.store import Session
from ..words import commands
from . import carried, git_section, handoff_file
from .handoff_file import Handoff, quote
from .markdown import bullets, code_block

_MAX_LATER_REQUESTS = 200


def save(session: Session, reason: str, reply: str, loop_paragraph: str) -> Handoff:
    """Write or refresh the session's one handoff. `reply` is a last reply that may not be in the transcript yet."""
    offset = files.size(session.transcript)
    before = carried.load(session)
    seen = digest.read(session.transcript, before.since, commands.is_about_the_work)

    handoff = Handoff(_path(session))
    handoff.meta = {"session": session.id, "saved": clock.stamp(), "reason": reason, "status": ""}
    handoff.meta.update(_earlier_snapshot(handoff.path))
    handoff.sections = {
        handoff_file.LOOP: redact(loop_paragraph),
        **_what_was_asked(before, seen),
        **_where_it_stands(session, before, seen, reply),
    }
    # The words are saved before git is asked anything, in case git outlasts the hook.
    _write(session, handoff, offset)
    if git_section.add(handoff, session.workdir, seen.edited):
        _write(session, handoff, offset)
    return handoff


def _write(session: Session, handoff: Handoff, offset: int) -> None:
    """The status is read under the lock, because another terminal may cancel the work at any time."""
    with session.edit() as state:
        handoff.meta["status"] = handoff_file.status_for(wrap_up.phase(state))
        handoff.write()
        state.handoff = handoff.path
        state.handoff_offset = offset


def _path(session: Session) -> str:
    if session.state.handoff and os.path.isdir(os.path.dirname(session.state.handoff)):
        return session.state.handoff
    stem = os.path.join(_folder(session), f"{clock.file_stamp()}-{session.id[:8]}")
    if os.path.exists(f"{stem}.md"):
        return f"{stem}-{os.urandom(2).hex()}.md"
    return f"{stem}.md"


def _folder(session: Session) -> str:
    """The project's folder of handoffs, or the session's own if that cannot be written."""
    try:
        folder = paths.agent_context(session.project, "handoffs")
        if os.access(folder, os.W_OK):
            return folder
    except OSError:
        pass
    return paths.private_dir(session.folder)


def _earlier_snapshot(path: str) -> dict[str, str]:
    """It stands until a new one is taken."""
    if not os.path.exists(path):
        return {}
    earlier = handoff_file.read(path).meta
    return {key: earlier[key] for key in ("snapshot", "worktree") if key in earlier}


def _what_was_asked(before: carried.Carried, seen: digest.Digest) -> dict[str, str]:
    requests = _distinct([redact(request) for request in before.requests + seen.requests + before.remarks])
    later = [text.clip(request, 20_000) for request in requests[1:][-_MAX_LATER_REQUESTS:]]
    goal = before.goal if seen.goal is None else seen.goal
    return {
        handoff_file.REQUEST: quote(*requests[:1]),
        handoff_file.LATER: quote(*later),
        handoff_file.GOAL: quote(redact(goal)),
        handoff_file.CANCELLED: quote(redact(before.cancelled)),
    }


def _distinct(requests: list[str]) -> list[str]:
    """Drop repeats of the first request, and of the one just before."""
    kept: list[str] = []
    for request in map(str.strip, requests):
        is_repeat = bool(kept) and request in (kept[0], kept[-1])
        if request and not is_repeat:
            kept.append(request)
    return kept


def _where_it_stands(session: Session, before: carried.Carried, seen: digest.Digest, reply: str) -> dict[str, str]:
    notes = redact(text.clip(reply or seen.reply, 50_000))
    earlier_notes = before.notes if before.notes.strip() != notes.strip() else ""
    open_tasks = bullets(tasks.open_items(session.id, session.transcript))
    if not open_tasks and not notes:  # nothing has happened in this context, so the inherited list still stands
        open_tasks = before.tasks
    in_progress = todos.read_all(session.workdir, todos.IN_PROGRESS)
    recent_commands = [f"$ {text.line(redact(command), 300)}" for command in seen.commands]
    return {
        handoff_file.NOTES: quote(notes),
        handoff_file.EARLIER_NOTES: quote(earlier_notes),
        handoff_file.TASKS: open_tasks,
        handoff_file.TODOS: bullets([f"{todo.title} ({todo.file})" for todo in in_progress]),
        handoff_file.BACKGROUND: bullets(_background_tasks(session, seen)),
        handoff_file.FAILURE: code_block(text.clip(redact(seen.failure), 4_000, keep_start=0.2)),
        handoff_file.FILES: bullets([paths.shown(path, session.workdir) for path in seen.edited]),
        handoff_file.COMMANDS: code_block("\n".join(recent_commands)),
    }


def _background_tasks(session: Session, seen: digest.Digest) -> list[str]:
    """Only a Stop event lists them. At other times the transcript must do."""
    event = session.event
    if isinstance(event, Stop) and event.lists_background_tasks:
        return [f"{task.id} ({task.kind}): {task.description}" for task in event.background_tasks]
    return seen.background
