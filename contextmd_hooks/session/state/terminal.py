"""Linking a `/clear` to the session before it. The two have different ids, but the same Claude Code process."""

from __future__ import annotations

import os

from ...claude import host
from ...core import files, paths
from ...core.record import Record


class Terminal(Record):
    session = ""


def claim(session_id: str) -> None:
    """Make this session the one that the terminal's next start follows."""
    paths.private_dir(os.path.dirname(_file()))
    Terminal(session=session_id).save(_file())


def release() -> str:
    """The session that last claimed this terminal. A claim is good for one start only."""
    session_id = Terminal.load(_file()).session
    files.remove(_file())
    return session_id


def _file() -> str:
    return paths.state_dir(".terminals", f"{host.pid()}.json")
