"""An API error has ended the turn. Claude Code ignores what a hook says then."""

from __future__ import annotations

import time

from ...claude.answer import Answer
from ...claude.events import StopFailure
from ...core import text
from ..state import loop_state
from ..state.store import Session
from .actions import handoffs


def handle(session: Session, event: StopFailure) -> Answer:
    with session.edit() as state:
        state.window = event.window or state.window
        loop = session.active_loop()
        if loop:
            loop_state.note_activity(loop, time.time(), event.turn)
            loop_state.wait(loop, loop_state.RATE_LIMIT if event.is_rate_limit else loop_state.API_ERROR)
            session.save_loop(loop)
    handoffs.save(session, f"API error ({text.line(event.error, 40)})")
    return Answer()
