"""What to tell a user whose command Claude Code's sandbox may have stopped from writing."""

from __future__ import annotations

import errno
import os

ALLOW_THE_FOLDER = "If Claude Code's sandbox is on, add that folder to its sandbox.filesystem.allowWrite setting."
RUN_OUTSIDE = "If this is Claude Code's sandbox, run context-md once in your own terminal."


def may_have_caused(error: OSError) -> bool:
    was_refused = error.errno in (errno.EROFS, errno.EPERM, errno.EACCES)
    return was_refused and bool(os.environ.get("CLAUDECODE"))
