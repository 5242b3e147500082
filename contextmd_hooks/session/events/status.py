"""`/contextmd:status`."""

from __future__ import annotations

from ...core import paths, text
from ...core.errors import Error
from ..context import monitor
from ..loop import loop_text
from ..queue.queue_file import Queue
from ..state import loop_state
from ..state.store import Session


def report(session: Session) -> str:
    usage = monitor.current(session)
    loop = loop_state.load(session)
    try:
        items = Queue.of(session.project).items_for(session.project)
        queue = f"{text.plural(len(items), 'item')}; next: {text.line(items[0].text)}" if items else "empty"
    except Error as error:
        queue = error.fact
    handoff = "none"
    if session.state.handoff:
        pending = "pending, /clear resumes it" if session.state.pending else "saved, not pending"
        handoff = f"{pending} ({paths.shown(session.state.handoff, session.start_dir)})"
    checks = f" {loop_text.checked_by(loop)}" if loop and loop.active else ""
    return (
        f"Context: {usage}{', the window is assumed' if usage.assumed else ''}\n"
        f"Loop: {loop_text.summary(loop) if loop else 'none'}{checks and chr(10) + '     ' + checks}\n"
        f"Queue: {queue}\n"
        f"Handoff: {handoff}"
    )
