"""The hook log: failures and queue deliveries, one entry to a line."""

from __future__ import annotations

import os

from . import clock, files, paths

_ROTATE_BYTES = 512 * 1024
_MAX_MESSAGE_LENGTH = 8000


def path() -> str:
    return paths.state_dir("hooks.log")


def write(source: str, message: str, session_id: str = "") -> bool:
    """Append an entry, and say whether that worked. Logging never raises."""
    indented = message[:_MAX_MESSAGE_LENGTH].replace("\n", "\n    ")
    entry = f"{clock.stamp()} {source} {session_id or '-'} {indented}\n"
    try:
        _append(entry)
    except OSError:
        return False
    return True


def _append(entry: str) -> None:
    paths.private_dir(paths.state_dir())
    if files.size(path()) > _ROTATE_BYTES:
        os.replace(path(), path() + ".1")
    descriptor = os.open(path(), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    with open(descriptor, "wb") as file:
        file.write(entry.encode("utf-8", "replace"))
