"""The loop and the queue in a few words each, for the status line and for the line above the prompt."""

from __future__ import annotations

import os

from ...core import fastjson, files, paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state.records import Loop


def loop_and_queue(loop: Loop | None, is_paused: bool, project: str) -> list[str]:
    parts = []
    if loop:
        parts.append(f"{loop.progress()} paused" if is_paused else loop.progress())
    queued = _queue_length(project)
    if queued:
        parts.append(f"queue {queued}")
    return parts


def _queue_length(project: str) -> int | str:
    content = files.read_text(paths.project_queue(project)) or ""
    if not content and not os.path.exists(paths.global_queue()):
        return 0
    try:
        # A list in the project's own file is the usual case, and is counted without the queue module.
        count = len(fastjson.loads(content)) if content.startswith("[") else 0
        if count:
            return count
        from ..queue.queue_file import Queue

        return len(Queue.of(project).items_for(project))
    except Exception:
        return "unreadable"
