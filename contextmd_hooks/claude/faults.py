"""What happens when a hook fails: the cause is logged, the user is told once, the session goes on."""

from __future__ import annotations

import os
import sys
import zlib

from ..core import log, paths
from ..core.errors import Error, describe
from .protocol import Answer, BadEvent, Event

# Claude Code drops what hooks say for these, so they must not use up the one telling.
_UNSEEN = ("SessionEnd", "StopFailure", "PreCompact", "SubagentStart")


def failure(hook: str, event: Event | None, error: Exception) -> Answer:
    from ..core.redact import redact

    cause = redact(describe(error))
    detail = ""
    if not isinstance(error, (Error, OSError)):
        import traceback

        detail = redact("\n" + "".join(traceback.format_tb(error.__traceback__)).rstrip())
    logged = log.write(hook, f"error: {cause}{detail}", event.session_id if event else "")
    if event is None or isinstance(error, BadEvent):
        return Answer()
    where = f"\nDetails: {log.path()}" if logged else ""
    if event.name == "UserPromptSubmit" and str(event.data.get("prompt")).startswith("/contextmd:"):
        # The user asked for something and it did not happen; that is said every time.
        return Answer(reply=f"contextmd: {cause}")
    # A full disk fails with one file after another, and is still one piece of news.
    if not _first_time(event, getattr(error, "strerror", None) or cause):
        return Answer()
    return Answer(user=f"contextmd: {hook} failed, and the session goes on. {cause}{where}")


def bad_settings(hook: str, event: Event, problems: list[str]) -> Answer:
    message = "\n".join(problems[:5])
    if not _first_time(event, message):
        return Answer()
    log.write(hook, f"error: {message}", event.session_id)
    return Answer(user=f"contextmd: some settings are ignored until they are fixed.\n{message}")


def _first_time(event: Event, message: str) -> bool:
    if event.name in _UNSEEN or "--wake" in sys.argv or not event.session_id:
        return False
    name = f"told-{zlib.crc32(message.encode('utf-8', 'replace')):08x}"
    try:
        return _created(os.path.join(paths.private_dir(paths.state_dir(event.session_id)), name))
    except OSError:  # the fault may be that very folder
        import tempfile

        try:
            return _created(os.path.join(tempfile.gettempdir(), f"contextmd-{event.session_id}-{name}"))
        except OSError:  # nothing can be remembered, so speak at most once a turn
            return event.name in ("SessionStart", "Stop")


def _created(path: str) -> bool:
    try:
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except FileExistsError:
        return False
    return True
