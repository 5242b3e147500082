"""What happens when a hook fails: the cause is logged, the user is told once, the session goes on."""

from __future__ import annotations

import os
import sys
import tempfile
import traceback
import zlib

from ..core import files, log, paths
from ..core.errors import Error, describe
from ..core.redact import redact
from . import events
from .answer import Answer
from .events import BadEvent, Event

# Claude Code drops what hooks say at these, so they must not use up the one time that the user is told.
_UNSEEN = (
    events.SessionEnd,
    events.StopFailure,
    events.PreCompact,
    events.PostCompact,
    events.SubagentStart,
    events.ModCall,
)
_MAX_PROBLEMS_SHOWN = 5


def failure(hook: str, event: Event | None, error: Exception) -> Answer:
    cause = redact(describe(error))
    detail = ""
    if not isinstance(error, (Error, OSError)):
        detail = redact("\n" + "".join(traceback.format_tb(error.__traceback__)).rstrip())
    logged = log.write(hook, f"error: {cause}{detail}", event.session_id if event else "")

    if event is None or isinstance(error, BadEvent):
        return Answer()
    if isinstance(event, events.Prompt) and event.text.startswith("/contextmd:"):
        # The user asked for something and it did not happen, so that is said every time.
        return Answer(block=f"contextmd: {cause}")
    # A full disk fails with one file after another. Without the file's name, that is told once.
    subject = getattr(error, "strerror", None) or cause
    if not _is_first_time(event, subject):
        return Answer()
    message = f"contextmd: {hook} failed, and the session goes on. {cause}"
    if logged:
        message += f"\nDetails: {log.path()}"
    return Answer(user=message)


def bad_settings(hook: str, event: Event, problems: list[str]) -> Answer:
    message = "\n".join(problems[:_MAX_PROBLEMS_SHOWN])
    if not _is_first_time(event, message):
        return Answer()
    log.write(hook, f"error: {message}", event.session_id)
    return Answer(user=f"contextmd: some settings are ignored until they are fixed.\n{message}")


def undecoded_files(hook: str, event: Event) -> Answer:
    answer = Answer()
    for message in files.take_undecoded():
        is_told = _is_first_time(event, message)
        if is_told:
            answer.add(Answer(user=f"contextmd: {message}"))
        # No later hook reads a subagent's instructions, so only the log and `doctor` can tell of those.
        if is_told or isinstance(event, events.SubagentStart):
            log.write(hook, f"error: {message}", event.session_id)
    return answer


def _is_first_time(event: Event, subject: str) -> bool:
    """Whether the user has yet to be told of `subject` in this session. If so, it now counts as told."""
    if isinstance(event, _UNSEEN) or "--wake" in sys.argv or not event.session_id:
        return False
    name = f"told-{zlib.crc32(subject.encode('utf-8', 'replace')):08x}"
    try:
        return _create(os.path.join(paths.private_dir(paths.state_dir(event.session_id)), name))
    except OSError:
        pass  # the fault may be that very folder
    try:
        return _create(os.path.join(tempfile.gettempdir(), f"contextmd-{event.session_id}-{name}"))
    except OSError:
        # Nothing can be remembered, so speak at most once a turn.
        return isinstance(event, (events.SessionStart, events.Stop))


def _create(path: str) -> bool:
    """Create an empty file. False if it was there already."""
    try:
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except FileExistsError:
        return False
    return True
