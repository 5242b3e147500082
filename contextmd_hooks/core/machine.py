"""Telling this machine from others."""

from __future__ import annotations

import socket
import sys
from contextlib import suppress

from . import files, paths


def name() -> str:
    """Its host name. A Mac takes a new one from each network that it joins, so there the first is kept."""
    current = socket.gethostname()
    if sys.platform != "darwin":
        return current

    path = paths.state_dir(".host-name")
    first = files.read_text(path)
    if first:
        return first
    with suppress(OSError):  # in Claude Code's sandbox, say; a later command will keep it
        paths.private_dir(paths.state_dir())
        files.write_atomic(path, current.encode())
    return current
