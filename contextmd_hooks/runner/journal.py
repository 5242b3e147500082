"""What lets the same command carry on after a run was killed. It is kept in the state folder."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ..core import files, paths
from ..core.errors import Error
from ..core.locks import Busy, Lock
from ..core.record import Record


class Journal(Record):
    start_commit = ""
    finished: list[dict[str, Any]] = []
    # By item: its latest session, the latest that has work in it, and its failed attempts.
    latest: dict[str, str] = {}
    source: dict[str, str] = {}
    attempts: dict[str, int] = {}
    # The item being taken off the queue, with how many of it were there.
    leaving: dict[str, int] = {}
    leaving_queue = ""
    followed: list[str] = []
    # With a TASK: whether it is done, and the Next Up command that continues it.
    task_done = False
    chain = ""


class JournalFile:
    """One journal for each task in a work tree; "" is the queue's."""

    def __init__(self, worktree: str, task: str) -> None:
        self._path = os.path.join(paths.private_dir(paths.run_dir(worktree)), f"{paths.key(task)}.json")
        self.data = Journal.load(self._path)
        self.resumed = os.path.exists(self._path)

    def save(self) -> None:
        self.data.save(self._path, durable=True)

    def close(self) -> None:
        files.remove(self._path)


@contextmanager
def exclusive(path: str, what: str) -> Iterator[None]:
    """Be the only run on a work tree or a queue."""
    with ExitStack() as held:
        try:
            held.enter_context(Lock(paths.private_dir(paths.run_dir(path)), timeout=0.5))
        except Busy:
            raise Error(f"Another run is already working {what}.", "context-md loop status") from None
        yield
