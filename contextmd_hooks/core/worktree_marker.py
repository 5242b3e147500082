"""What the hooks know of an issue's worktree. They read its files, and never the issue store."""

from __future__ import annotations

import os

from . import files, paths, text
from .record import Record


class Marker(Record):
    """`.agent-context/worktree.json`."""

    issue = 0
    uid = ""
    # Whether its set-up has succeeded, and the ignored files as they were then.
    ready = False
    ignored: dict[str, str] = {}


def _live_dir(folder: str) -> str:
    return os.path.join(folder, paths.AGENT_CONTEXT, "live")


def enter(folder: str, pid: int, room: int) -> str:
    """Note that a session is running here, and return as much of the issue's context as fits in `room`."""
    files.write_atomic(os.path.join(paths.agent_context(folder, "live"), str(pid)), b"", durable=False)
    number = Marker.load(paths.worktree_marker(folder)).issue
    name = f"{paths.AGENT_CONTEXT}/context-{number}.md"
    content = files.read_text(os.path.join(folder, name)) if paths.inside(os.path.join(folder, name), folder) else None
    if content is None:
        return ""
    lead = text.prompt("worktree", number=number, path=name)
    room -= len(lead) + 150
    if text.units(content) > room:
        content = text.prompt("long-text", start=text.head(content, room), path=name) if room > 500 else ""
    return f"{lead}\n\n{content}".strip()


def leave(folder: str, pid: int) -> None:
    files.remove(os.path.join(_live_dir(folder), str(pid)))


def live_sessions(folder: str) -> bool:
    from . import process_info

    return any(name.isdecimal() and process_info.alive(int(name)) for name in paths.entries(_live_dir(folder)))
