"""`context-md statusline`. It runs after every message, so like an idle hook it loads slow modules only when it must."""

from __future__ import annotations

import os

from ...claude.events import StatusLine
from ...claude.payload import read_payload
from ...core import fastjson, files, paths, switches
from ...session.context import quota, usage
from ...session.events import glance
from ...session.state.store import Session

_SHORT_PERIOD_NAMES = {"five_hour": "5h", "seven_day": "week"}
_THEIR_SECONDS = 5


def main() -> None:
    payload: dict[str, object] = {}
    ours = ""
    try:
        payload = read_payload()
        if not switches.hooks_are_disabled():
            ours = _our_line(StatusLine(payload))
    except Exception as error:
        from ...claude import faults

        faults.failure("statusline", None, error)
        ours = "contextmd: see context-md doctor"
    line = " │ ".join(filter(None, [_their_line(payload), ours]))
    os.write(1, f"{line}\n".encode("utf-8", "replace"))
    os._exit(0)


def _our_line(event: StatusLine) -> str:
    session = Session.of(event)
    if event.window and event.window != session.state.window:
        with session.edit() as state:
            state.window = event.window
    quota.record(session, event.quota)

    loop = session.active_loop()
    is_paused = bool(loop and loop.paused)
    parts = [_context(session, event), *glance.loop_and_queue(loop, is_paused, session.project)]
    parts += [f"{_SHORT_PERIOD_NAMES[period]} {percent}% used" for period, percent in event.quota.items()]
    return " · ".join(parts)


def _context(session: Session, event: StatusLine) -> str:
    session.state.model = event.model or session.state.model
    measured = usage.measure(session.transcript, session.settings, session.start_dir, session.state, known=event.count)
    about = "~" if measured.estimated and measured.tokens else ""
    return f"context {about}{measured.percent_left}% left"


def _their_line(payload: dict[str, object]) -> str:
    """What the status line that was there before ours prints. Its failure must not take ours with it."""
    try:
        command = fastjson.mapping(files.read_object(paths.saved_status_line()).get("previous")).get("command")
        if not command:
            return ""
        import subprocess

        stdin = fastjson.dumps(payload).encode()
        done = subprocess.run(
            ["sh", "-c", command], input=stdin, capture_output=True, timeout=_THEIR_SECONDS, check=False
        )
    except Exception:
        return ""
    return done.stdout.decode("utf-8", "replace").rstrip("\n")
