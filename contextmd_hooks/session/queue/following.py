"""Following a "Next Up" block: the command that it names goes to the head of the project's queue."""

from __future__ import annotations

from enum import Enum, auto

from ...core import paths
from .queue_file import Queue

# One command may be followed this often in a chain. More means that the workflow is going in circles.
MAX_REPEATS = 3


class Followed(Enum):
    QUEUED = auto()
    ALREADY_QUEUED = auto()
    CIRCLING = auto()


def follow(project: str, command: str, followed_before: list[str]) -> Followed:
    if followed_before.count(command) >= MAX_REPEATS:
        return Followed.CIRCLING
    queue = Queue(paths.project_queue(project))
    if any(item.text == command for item in queue.items()):
        return Followed.ALREADY_QUEUED
    queue.add(command, first=True)
    return Followed.QUEUED
