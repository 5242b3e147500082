"""Arranging a `/clear`. The turn is not over until the hook is, so the hook only stores a ticket for it.

The mod counts down while there is one. Without the mod, a detached process waits to send the command through tmux.
A prompt, a cancel or the session's end withdraws the ticket.
"""

from __future__ import annotations

import os
import sys
import time

from ....claude import host, tmux, transcript
from ....core import files, log, process, process_info
from ....core.errors import Error
from ...state import wrap_up
from ...state.store import Session

_WAIT_SECONDS = 600
_POLL_SECONDS = 0.25
# The prompt must be free at this many looks in a row, as the screen may be in the middle of being drawn.
_CALM_LOOKS = 2


def arrange(session: Session, only_if_resumable: bool = False) -> None:
    ticket = os.urandom(4).hex()
    with session.edit() as state:
        if only_if_resumable and not wrap_up.is_resumable(state):
            return
        wrap_up.set_clear_ticket(state, ticket)
    if not session.counts_down:
        process.detach(__name__, session.id, ticket, str(files.size(session.transcript)))


def main() -> None:
    session_id, ticket, offset = sys.argv[1:]
    try:
        _wait_and_send(session_id, ticket, int(offset))
    except Error as error:
        log.write("auto-clear", f"error: /clear was not sent: {error.fact}", session_id)


def _wait_and_send(session_id: str, ticket: str, offset: int) -> None:
    deadline = time.monotonic() + _WAIT_SECONDS
    calm_looks = 0
    while time.monotonic() < deadline:
        session = Session(session_id)
        if session.state.clearing != ticket or not process_info.alive(host.pid()):
            return
        is_free = transcript.turn_is_over(session.transcript, offset) and tmux.prompt_is_free(session.start_dir)
        calm_looks = calm_looks + 1 if is_free else 0
        if calm_looks == _CALM_LOOKS:
            tmux.send_clear(session.start_dir)
            return
        time.sleep(_POLL_SECONDS)
    raise Error("the prompt was never free")
