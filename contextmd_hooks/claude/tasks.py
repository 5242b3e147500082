"""The session's task list, for models that have one."""

from __future__ import annotations

import os
from typing import Any

from ..core import files, paths
from ..core.errors import Error
from . import transcript


def open_items(session_id: str, transcript_path: str) -> list[str]:
    """What is not completed, in Claude Code's task files and in the last TodoWrite call's list."""
    items = []
    for task in _stored_tasks(session_id) + transcript.last_todos(transcript_path):
        status = task.get("status")
        if status in ("pending", "in_progress"):
            title = task.get("subject") or task.get("content")
            items.append(f"{title} ({status})")
    return items


def _stored_tasks(session_id: str) -> list[dict[str, Any]]:
    list_id = os.environ.get("CLAUDE_CODE_TASK_LIST_ID") or session_id
    folder = os.path.join(paths.claude_dir(), "tasks", os.path.basename(list_id))
    names = [name for name in paths.entries(folder) if name.endswith(".json")]
    names.sort(key=lambda name: (len(name), name))  # so that 2.json comes before 10.json

    tasks = []
    for name in names:
        try:
            tasks.append(files.read_object(os.path.join(folder, name)))
        except (Error, OSError):
            continue  # Claude Code is rewriting it
    return tasks
