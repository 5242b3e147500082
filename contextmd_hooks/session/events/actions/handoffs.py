"""Saving a session's handoff, and giving one to another session."""

from __future__ import annotations

import os

from ....claude.answer import Answer
from ....core import text
from ...context import quota
from ...handoff import carried, folders, handoff_file, handoff_text, markdown
from ...handoff.handoff_file import Handoff
from ...loop import loop_text
from ...state import loop_state, terminal, wrap_up
from ...state.store import Session


def save(session: Session, reason: str, reply: str = "", *, is_wrap_up: bool = False, summary: str = "") -> Handoff:
    """`reply` and `summary` may not be in the transcript yet. A reply to a wrap-up is kept as notes."""
    # These are slow to load, and most commands save nothing.
    from ...handoff import intake, saving

    saved = saving.save(
        session, reason, intake.Latest(reply, is_wrap_up, summary), saving.LoopText(*_about_the_loop(session))
    )
    # SessionEnd claims the terminal too, but Claude Code may cut that hook off.
    if session.event and wrap_up.is_resumable(session.state):
        terminal.claim(session.id)
    return saved


def _about_the_loop(session: Session) -> tuple[str, str, bool]:
    """A paragraph; the loop's task, if that is the work in hand; and whether it is a pipeline's item."""
    loop = session.active_loop()
    if loop is None:
        return "", "", False
    checked_by = text.line(loop_text.checked_by(loop), 1000)
    if loop_state.status(loop) == loop_state.PAUSED_BY_USER:
        paragraph = f"{loop.progress()}, which the user has put aside. {checked_by}\n\n{markdown.quote(loop.task)}"
        return paragraph, "", False
    return f"{loop.progress()}. {checked_by}", loop.item or loop.task, bool(loop.item)


def settle_status(session: Session) -> None:
    """If the work is over, mark its handoff so, and no new session offers it."""
    if wrap_up.phase(session.state) in wrap_up.OVER:
        folders.set_meta(session.state.handoff, status=handoff_file.status_for(wrap_up.phase(session.state)))


def save_the_ending(session: Session, reply: str) -> None:
    """Work that has a handoff gets a last one when it is done, so that its journal and its status are complete."""
    if session.state.handoff or carried.load(session).previous:
        save(session, "the work is finished", reply)


def save_at_quota_alert(session: Session, reply: str = "") -> Answer:
    alert = quota.take_alert(session)
    if not alert:
        return Answer()
    saved = handoff_text.saved(save(session, alert, reply), session.start_dir)
    return Answer(user=f'contextmd: {alert}. {saved} "handoff to <tool>" shows how to carry on in another tool.')


def bring_up_to_date(ended: Session) -> None:
    """Save an ended session's handoff, unless nothing has happened since. The user may have edited that one."""
    if not os.path.exists(ended.state.handoff) or _has_news(ended):
        save(ended, "the session ended")


def catch_up(session: Session) -> bool:
    """Save what has been said since the session last saved or resumed a handoff. False if there is no such thing."""
    has_its_own = bool(session.state.handoff)
    if not (has_its_own or carried.load(session).previous) or not _has_news(session):
        return False
    save(session, "the session ended" if has_its_own else handoff_file.ONLY_FOR_THE_RECORD)
    return True


def _has_news(session: Session) -> bool:
    from ...handoff import intake  # slow to load, and most commands save nothing

    since = session.state.handoff_offset if session.state.handoff else carried.load(session).since
    return intake.has_news(session, since)
