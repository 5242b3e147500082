"""Scheduled prompts. The model writes them, and they arrive looking exactly like typed ones."""

from __future__ import annotations

import os

from ..core import fastjson, files


def key(prompt: str) -> str:
    """The start of a prompt, by which it is known again. Stop events cut one at 1,000 characters."""
    return " ".join(prompt[:900].split())[:200]


def is_scheduled(prompt: str, known_keys: list[str], start_dir: str) -> bool:
    """Whether the session has seen the prompt being scheduled, or the project's schedule holds it."""
    wanted = key(prompt)
    if wanted in known_keys:
        return True
    content = files.read_text(os.path.join(start_dir, ".claude", "scheduled_tasks.json"))
    if not content:
        return False
    try:
        schedule = fastjson.mapping(fastjson.loads(content))
    except ValueError:
        return False
    return any(key(str(task.get("prompt"))) == wanted for task in fastjson.objects(schedule.get("tasks")))
