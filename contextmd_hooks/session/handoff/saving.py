"""Writing a session's handoff from its transcript and git, and giving one to a new session."""

from __future__ import annotations

import os

from ...claude import digest, tasks
from ...core import clock, files, paths, snapshot, text
from ...core.errors import Error, describe
from ...core.fastjson import objects
from ...core.git import Git
from ...core.record import Record
from ...core.redact import redact
from ...core.worktree_marker import Marker
from ...planning import todos
from ..loop import loop_text
from ..state import loop_state
from ..state.store import Session, claim_terminal
from . import handoff_file as form
from .handoff_file import Handoff

_MAX_LATER = 200
_GIT_SECONDS = 12


class Carried(Record):
    """What the next handoff must hold although this session's transcript does not show it."""

    requests: list[str] = []
    # Typed as part of a slash command that the hook answered.
    remarks: list[str] = []
    notes = ""
    goal = ""
    tasks = ""
    # The transcript before this offset is about other work.
    since = 0


def carried(session: Session) -> Carried:
    return Carried.load(session.file("carried.json"))


def carry(session: Session, **fields: str | list[str]) -> None:
    """Set the text fields of what is carried, and add to its lists."""
    with session.edit():
        record = carried(session)
        for name, value in fields.items():
            setattr(record, name, getattr(record, name) + value if isinstance(value, list) else value)
        record.save(session.file("carried.json"))


def turn_page(session: Session) -> None:
    """The session moves on to other work, which gets a handoff of its own."""
    with session.edit() as state:
        state.handoff = ""
        Carried(since=files.size(session.transcript)).save(session.file("carried.json"))


def save(session: Session, reason: str, *, reply: str = "", status: str = form.UNFINISHED) -> Handoff:
    """Write or refresh the session's one handoff. `reply` is a last reply that may not be on disk yet."""
    offset = files.size(session.transcript)
    before = carried(session)
    seen = digest.read(session.transcript, before.since)
    handoff = Handoff(_path(session))
    earlier = form.read(handoff.path).meta if os.path.exists(handoff.path) else {}
    handoff.meta = {"session": session.id, "saved": clock.stamp(), "reason": reason, "status": status}

    first, *later = _distinct([redact(r) for r in before.requests + seen.requests + before.remarks]) or [""]
    notes = redact(text.clip(reply or seen.reply, 50_000))
    open_tasks = _bullets(tasks.open_items(session))
    handoff.sections = {
        form.REQUEST: form.quote(first),
        form.LATER: form.quote(*(text.clip(request, 20_000) for request in later[-_MAX_LATER:])),
        form.LOOP: _loop(session),
        form.GOAL: form.quote(redact(before.goal if seen.goal is None else seen.goal)),
        form.NOTES: form.quote(notes),
        form.EARLIER_NOTES: form.quote(before.notes) if before.notes.strip() != notes.strip() else "",
        form.TASKS: open_tasks or ("" if notes else before.tasks),
        form.TODOS: _bullets([f"{t.title} ({t.file})" for t in todos.read_all(session.workdir, todos.IN_PROGRESS)]),
        form.BACKGROUND: _bullets(_background(session, seen.background)),
        form.FAILURE: _block(text.clip(redact(seen.failure), 4_000, keep_start=0.2)),
        form.FILES: _bullets([paths.shown(path, session.workdir) for path in seen.edited]),
        form.COMMANDS: _block("\n".join(f"$ {text.line(redact(command), 300)}" for command in seen.commands)),
    }
    handoff.meta.update({key: earlier[key] for key in ("snapshot", "worktree") if key in earlier})
    # The words are saved before git is asked anything, in case git outlasts the hook.
    handoff.write()
    with session.edit() as state:
        state.handoff, state.handoff_offset = handoff.path, offset
    if git := Git.find(session.workdir, _GIT_SECONDS):
        _add_git(handoff, git, _other_worktree(git, seen.edited))
        handoff.write()
    return handoff


def _path(session: Session) -> str:
    if session.state.handoff and os.path.isdir(os.path.dirname(session.state.handoff)):
        return session.state.handoff
    try:
        folder = paths.agent_context(session.project, "handoffs")
        writable = os.access(folder, os.W_OK)
    except OSError:
        writable = False
    if not writable:
        folder = paths.private_dir(session.folder)
    path = os.path.join(folder, f"{clock.file_stamp()}-{session.id[:8]}.md")
    return path if not os.path.exists(path) else f"{path[:-3]}-{os.urandom(2).hex()}.md"


def _loop(session: Session) -> str:
    if (loop := loop_state.active(session)) is None:
        return ""
    paused = ", which the user has put aside" if loop.paused == loop_state.INTERRUPTED else ""
    return redact(
        f"{loop.progress()}{paused}. {text.line(loop_text.checked_by(loop), 1000)}\n\n{form.quote(loop.task)}"
    )


def _background(session: Session, inferred: list[str]) -> list[str]:
    """Only a Stop event lists the background tasks; at other times the transcript must do."""
    if session.event is None or "background_tasks" not in session.event.data:
        return inferred
    return [
        f"{task.get('id', '')} ({task.get('type', 'task')}): {task.get('command') or task.get('description')}"
        for task in objects(session.event.data["background_tasks"])
    ]


def _other_worktree(git: Git, edited: list[str]) -> Git | None:
    """Where the model last began on a file, if that is a linked worktree and the session is not in it."""
    folder = paths.find_project(os.path.dirname(edited[-1])) if edited and os.path.isabs(edited[-1]) else git.folder
    linked = os.path.realpath(folder) != os.path.realpath(git.folder) and paths.is_linked_worktree(folder)
    return Git(folder, _GIT_SECONDS) if linked else None


def _add_git(handoff: Handoff, git: Git, other: Git | None) -> None:
    lines = []
    try:
        changes = git.changes()
        if other:
            theirs, issue = other.changes(), Marker.load(paths.worktree_marker(other.folder)).issue
            lines.append(f"The work is in {other.folder}, with {text.plural(len(theirs), 'file')} uncommitted.")
            lines += [text.prompt("issue-worktree", number=issue)] if issue else []
            if not changes:  # a handoff has one snapshot
                git, changes = other, theirs
        lines.append(f"Branch: {git.branch() or 'none (detached HEAD)'}, in {git.folder}")
        status = [f"{code} {text.line(path, 300)}" for code, path in changes[:200]]
        if len(changes) > len(status):
            status.append(f"and {len(changes) - len(status)} more")
        lines.append("Uncommitted:\n\n" + _block("\n".join(status)) if changes else "Nothing is uncommitted.")
        if log := git.ask("log", "-5", "--no-show-signature", "--format=%h %s"):
            lines.append("Latest commits:\n\n" + _block(redact(log)))
        taken = snapshot.take(git, handoff.id, changes)
        if taken.commit:
            handoff.meta.update(snapshot=taken.commit, worktree=git.folder)
        if taken.left_out:
            lines.append("Left out of the snapshot:\n\n" + _bullets(taken.left_out[:50]))
            handoff.meta["left_out"] = str(len(taken.left_out))
    except (Error, OSError) as error:
        handoff.meta["problem"] = text.line(redact(describe(error)), 300)
        lines.append(f"No snapshot could be taken: {handoff.meta['problem']}")
    if "snapshot" in handoff.meta:
        lines.append(
            f"Snapshot: `{snapshot.REFS}{handoff.id}`. `context-md handoff restore {handoff.id}` puts it back."
        )
    handoff.sections[form.GIT] = "\n\n".join(lines)


def _distinct(requests: list[str]) -> list[str]:
    """Drop repeats of the first request, and of the one just before."""
    kept: list[str] = []
    for request in filter(None, map(str.strip, requests)):
        if request not in kept[:1] + kept[-1:]:
            kept.append(request)
    return kept


def _bullets(items: list[str]) -> str:
    return "\n".join(f"- {text.line(redact(item), 300)}" for item in items)


def _block(content: str) -> str:
    return "\n".join(f"    {line}" for line in content.strip("\n").splitlines())


def mark_pending(session: Session) -> None:
    """Let this terminal's next `/clear` pick the handoff up."""
    with session.edit() as state:
        state.pending = True
    claim_terminal(session.id)


def adopt(session: Session, handoff: Handoff) -> None:
    """Make a handoff this session's past, so that its request reaches the next handoff too."""
    carry(
        session,
        requests=handoff.requests,
        notes=handoff.quoted(form.NOTES) or handoff.quoted(form.EARLIER_NOTES),
        goal=handoff.quoted(form.GOAL),
        tasks=handoff.sections.get(form.TASKS, ""),
    )
    form.set_status(handoff.path, form.RESUMED)


def injection(handoff: Handoff, intro: str, reserve: int = 0) -> str:
    """The prompt `intro`, then as much of the handoff as Claude Code will pass on whole."""
    lead = text.prompt(intro, path=handoff.path) + "\n\n"
    return lead + handoff.fitted(text.HOST_LIMIT - 200 - reserve - text.units(lead))
