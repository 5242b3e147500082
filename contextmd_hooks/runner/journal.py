"""What lets the same command carry on after a run was killed. It is kept in the state folder."""

from __future__ import annotations

import os
from typing import Any

from ..core import files, paths
from ..core.record import Record


class Progress(Record):
    """What one item carries from session to session, besides its handoff."""

    # The fields of the loop's `Work`.
    known: dict[str, Any] = {}
    # How its check failed before any work, as the model is told it.
    first_failure = ""
    # The files before any work, for a review to compare with.
    start_tree = ""
    # What the last review found, and how often findings have gone back.
    findings: list[str] = []
    review_rounds = 0


class Journal(Record):
    start_commit = ""
    # The task, status and detail of each item that is done.
    finished: list[dict[str, Any]] = []

    # By item: its latest session, the latest that has work in it, and its failed attempts.
    latest: dict[str, str] = {}
    source: dict[str, str] = {}
    attempts: dict[str, int] = {}
    # By item: the fields of a `Progress`.
    progress: dict[str, dict[str, Any]] = {}

    # The item being taken off the queue, with how many copies of it were there, and that queue's file.
    leaving: dict[str, int] = {}
    leaving_queue = ""

    # The Next Up commands that this run has followed.
    followed: list[str] = []
    # With a TASK: whether it is done, and the Next Up command that continues it.
    task_done = False
    chain = ""


class JournalFile:
    """One journal for each task in a work tree; "" is the queue's."""

    def __init__(self, worktree: str, task: str) -> None:
        folder = paths.private_dir(paths.run_dir(worktree))
        self._path = os.path.join(folder, f"{paths.key(task)}.json")
        self.data = Journal.load(self._path)
        self.resumed = os.path.exists(self._path)

    def save(self) -> None:
        self.data.save(self._path, durable=True)

    def delete(self) -> None:
        files.remove(self._path)
