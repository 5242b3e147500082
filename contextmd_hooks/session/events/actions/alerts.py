"""Notifications for a user who has left. A hook leaves one, and the mod takes it and raises it."""

from __future__ import annotations

from ....core import text
from ....core.redact import redact
from ...state.store import Session

_LONGEST = 200


def leave(session: Session, news: str) -> None:
    if session.mod_has_terminal:
        with session.edit() as state:
            state.alert = text.line(redact(news), _LONGEST)


def take(session: Session) -> str:
    if not session.state.alert:
        return ""
    with session.edit() as state:
        alert = state.alert
        state.alert = ""
    return alert
