"""`/contextmd:status`."""

from __future__ import annotations

from ...claude.answer import Answer
from ...core import paths, text
from ...core.errors import Error
from ..context import usage
from ..loop import loop_text
from ..queue.queue_file import Queue
from ..state import wrap_up
from ..state.store import Session

# `doctor` looks for this line.
MOD_IS_LOADED = "Mod: loaded"


def answer(session: Session, arguments: str) -> Answer:
    lines = [
        f"Context: {_context(session)}",
        f"Loop: {_loop(session)}",
        f"Queue: {_queue(session)}",
        f"Handoff: {_handoff(session)}",
        MOD_IS_LOADED if session.mod else "Mod: not loaded; `context-md doctor` says what that costs",
    ]
    return Answer(block="contextmd: status\n" + "\n".join(lines))


def _context(session: Session) -> str:
    measured = usage.of_session(session)
    return f"{measured}, the window is assumed" if measured.assumed else str(measured)


def _loop(session: Session) -> str:
    loop = session.latest_loop()
    if loop is None:
        return "none"
    if not loop.active:
        return loop_text.summary(loop)
    return f"{loop_text.summary(loop)}\n      {loop_text.checked_by(loop)}"


def _queue(session: Session) -> str:
    try:
        items = Queue.of(session.project).items_for(session.project)
    except Error as error:
        return error.fact
    if not items:
        return "empty"
    return f"{text.plural(len(items), 'item')}; next: {text.line(items[0].text)}"


def _handoff(session: Session) -> str:
    if not session.state.handoff:
        return "none"
    path = paths.shown(session.state.handoff, session.start_dir)
    if wrap_up.is_resumable(session.state):
        return f"pending, /clear resumes it ({path})"
    return f"saved, not pending ({path})"
