"""Gathering the facts about the context that both decisions need."""

from __future__ import annotations

from ...claude import host
from ..decisions.context import Context
from ..state import wrap_up
from ..state.store import Session
from .bookkeeping import Reading


def context(session: Session, reading: Reading) -> Context:
    would_fail_when_full = host.attended() and not reading.usage.compacts
    return Context(
        phase=wrap_up.phase(session.state),
        level=reading.level,
        known_level=session.state.level,
        is_assumed=reading.usage.assumed,
        can_turn_over=session.can_turn_over,
        loop_needs_fresh_one=session.state.run or session.can_clear_itself or would_fail_when_full,
    )
