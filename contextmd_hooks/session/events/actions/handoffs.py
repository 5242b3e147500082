"""Saving a session's handoff, and giving one to another session."""

from __future__ import annotations

import os

from ....claude import transcript
from ....claude.answer import Answer
from ....core import text
from ...context import quota
from ...handoff import carried, handoff_file, handoff_text
from ...handoff.handoff_file import Handoff
from ...loop import loop_text
from ...state import loop_state, terminal, wrap_up
from ...state.store import Session

_HANDOFFS_LOOKED_AT = 20


def save(session: Session, reason: str, reply: str = "") -> Handoff:
    from ...handoff import saving  # slow to load, and most commands save nothing

    saved = saving.save(session, reason, reply, _loop_paragraph(session))
    # SessionEnd claims the terminal too, but Claude Code may cut that hook off.
    if session.event and wrap_up.is_resumable(session.state):
        terminal.claim(session.id)
    return saved


def _loop_paragraph(session: Session) -> str:
    loop = session.active_loop()
    if loop is None:
        return ""
    progress = loop.progress()
    if loop_state.status(loop) == loop_state.PAUSED_BY_USER:
        progress += ", which the user has put aside"
    return f"{progress}. {text.line(loop_text.checked_by(loop), 1000)}\n\n{handoff_file.quote(loop.task)}"


def settle_status(session: Session) -> None:
    """If the work is over, mark its handoff so, and no new session offers it."""
    if wrap_up.phase(session.state) in wrap_up.OVER:
        handoff_file.set_status(session.state.handoff, handoff_file.status_for(wrap_up.phase(session.state)))


def save_at_quota_alert(session: Session, reply: str = "") -> Answer:
    alert = quota.take_alert(session)
    if not alert:
        return Answer()
    saved = handoff_text.saved(save(session, alert, reply), session.start_dir)
    return Answer(user=f'contextmd: {alert}. {saved} "handoff to <tool>" shows how to carry on in another tool.')


def latest(ended: Session) -> Handoff:
    """An ended session's handoff: as the user may have edited it, unless the session went on after it was saved."""
    state = ended.state
    was_closed = wrap_up.phase(state) not in (wrap_up.NONE, wrap_up.ASKED, wrap_up.SAVED)
    went_on = not was_closed or transcript.used_a_tool(ended.transcript, state.handoff_offset)
    if went_on or not os.path.exists(state.handoff):
        return save(ended, "the session ended")
    return handoff_file.read(state.handoff)


def inherit(session: Session, previous: Session) -> Handoff:
    saved = latest(previous)
    carried.adopt(session, saved)
    return saved


def find(project: str, name: str) -> Handoff:
    """The handoff that was named, else the newest whose work is not over, else the newest."""
    if not name:
        for path in handoff_file.paths_in(project)[:_HANDOFFS_LOOKED_AT]:
            saved = handoff_file.read(path)
            if saved.meta.get("status") in (handoff_file.UNFINISHED, handoff_file.RESUMED):
                return saved
    return handoff_file.find(project, name)
