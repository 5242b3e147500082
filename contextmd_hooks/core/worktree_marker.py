"""What the hooks know of an issue's worktree. They read its files, and never the issue store."""

from __future__ import annotations

import os

from . import files, paths, process_info, text
from .record import Record

# The folder in `.agent-context/` that holds an empty file for each running session, named after its process.
_LIVE = "live"
# Room for the words around a context that is cut short.
_SPARE_UNITS = 150
# With no more room than this, the model is only told where the context file is.
_TOO_LITTLE_ROOM = 500


class Marker(Record):
    """`.agent-context/worktree.json`."""

    issue = 0
    uid = ""
    # Whether its set-up has succeeded, and the ignored files as they were then.
    ready = False
    ignored: dict[str, str] = {}


def enter(folder: str, pid: int, room: int) -> str:
    """Note that a session is running here, and return as much of the issue's context as fits in `room`."""
    live_dir = paths.agent_context(folder, _LIVE)
    files.write_atomic(os.path.join(live_dir, str(pid)), b"", durable=False)
    return _issue_context(folder, room)


def leave(folder: str, pid: int) -> None:
    files.remove(os.path.join(_live_dir(folder), str(pid)))


def live_sessions(folder: str) -> bool:
    """Whether any session is running in the worktree."""
    pids = [int(name) for name in paths.entries(_live_dir(folder)) if name.isdecimal()]
    return any(process_info.alive(pid) for pid in pids)


def _live_dir(folder: str) -> str:
    return os.path.join(folder, paths.AGENT_CONTEXT, _LIVE)


def _issue_context(folder: str, room: int) -> str:
    number = Marker.load(paths.worktree_marker(folder)).issue
    name = f"{paths.AGENT_CONTEXT}/context-{number}.md"
    path = os.path.join(folder, name)
    if not paths.inside(path, folder):
        return ""
    content = files.read_text(path)
    if content is None:
        return ""

    introduction = text.prompt("worktree", number=number, path=name)
    room -= len(introduction) + _SPARE_UNITS
    if text.units(content) > room:
        if room <= _TOO_LITTLE_ROOM:
            return introduction
        content = text.prompt("long-text", start=text.head(content, room), path=name)
    return f"{introduction}\n\n{content}".strip()
