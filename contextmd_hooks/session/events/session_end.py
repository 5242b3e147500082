"""A session ends. Claude Code gives this hook 1.5 s, and ignores what it says."""

from __future__ import annotations

import os
import time

from ...claude import host
from ...claude.answer import Answer
from ...core import paths, worktree_marker
from ..state import loop_state, terminal, wrap_up

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...claude.events import SessionEnd
    from ..state.store import Session


def handle(session: Session, event: SessionEnd) -> Answer:
    is_carried_over = event.by_clear and wrap_up.is_resumable(session.state)
    if os.path.exists(session.receipt_file) and not is_carried_over:
        from .actions import items  # slow to load, and few sessions end before their first reply

        items.put_back_unanswered(session)
    # The edit also stores the transcript's path, which the session after a `/clear` needs.
    if session.state.clearing or event.by_clear:
        with session.edit() as state:
            wrap_up.set_clear_ticket(state, "")
    if session.active_loop() and not session.state.run and not is_carried_over:
        _leave_loop(session, event)

    if event.by_clear:
        terminal.claim(session.id)
    elif os.path.exists(paths.worktree_marker(session.project)):
        worktree_marker.leave(session.project, host.pid())

    # This comes last, as the hook may be cut off. A later `/contextmd:resume` then makes up for it.
    may_be_in_a_chain = session.state.handoff or os.path.exists(session.carried_file)
    if may_be_in_a_chain and not is_carried_over and not session.state.run:
        from .actions import handoffs  # slow to load, and most sessions have no handoff

        handoffs.catch_up(session)
    return Answer()


def _leave_loop(session: Session, event: SessionEnd) -> None:
    with session.lock():
        loop = session.active_loop()
        if loop is None:
            return
        if event.by_clear:
            loop_state.end(loop, loop_state.CLEARED, "the session was cleared.", time.time())
        else:
            loop_state.apply(loop, loop_state.SESSION_CLOSED)
        session.save_loop(loop)
