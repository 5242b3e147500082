"""The session's task list, for models that have one."""

from __future__ import annotations

import os

from ..core import files, paths
from ..core.errors import Error
from . import transcript


def open_items(session_id: str, transcript_path: str) -> list[str]:
    """What is not completed, in Claude Code's task files and in the last TodoWrite call's list."""
    name = os.path.basename(os.environ.get("CLAUDE_CODE_TASK_LIST_ID") or session_id)
    folder = os.path.join(paths.claude_dir(), "tasks", name)
    tasks = []
    for entry in sorted(paths.entries(folder), key=lambda entry: (len(entry), entry)):
        if entry.endswith(".json"):
            try:
                tasks.append(files.read_object(os.path.join(folder, entry)))
            except (Error, OSError):
                continue  # being rewritten
    return [
        f"{task.get('subject') or task.get('content')} ({task['status']})"
        for task in tasks + transcript.last_todos(transcript_path)
        if task.get("status") in ("pending", "in_progress")
    ]
