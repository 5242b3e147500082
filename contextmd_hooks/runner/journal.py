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
    # Other work may have been done between two runs on it.
    was_taken_up = False
    # The commands that `known` is about.
    checks = ""
    # The files and commands with which its loop last accepted it.
    accepted_with = ""
    # What the last review found, and how often findings have gone back.
    findings: list[str] = []
    review_rounds = 0
    # What tools found in work that had passed, while a session has yet to see to it. It is sent back for that once.
    inspection = ""
    was_inspected = False
    # Fingerprints of the files as its sessions have found and left them. To come back to one is no progress.
    trees_seen: list[str] = []
    # Why its last attempt failed, as the model is told it.
    last_failure = ""
    # Sessions have been undone, and no later one has been told.
    was_undone = False

    def for_the_record(self) -> Progress:
        """What an undo needs in order to carry on from here."""
        return Progress(known=self.known, checks=self.checks, start_tree=self.start_tree)

    def turn_down(self, findings: list[str], max_rounds: int) -> bool:
        """Make ready for another worker. Returns whether there is a round left for it in this run."""
        has_a_round = bool(findings) and self.review_rounds < max_rounds
        self.findings = findings
        # Running the command again gives it a fresh set of rounds.
        self.review_rounds = self.review_rounds + 1 if has_a_round else 0
        # The check passes now, so the next session must claim that it is done, and explain its tests afresh.
        self.known = {**self.known, "failed_first": False, "asked": []}
        return has_a_round


class Journal(Record):
    # The ID of the run's record. An issue's own journal has none.
    run = ""
    start_commit = ""
    # The name of the notes file that its items share.
    notes = ""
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

    @staticmethod
    def key_of(task: str) -> str:
        return paths.key(task)

    def forget(self, task: str) -> None:
        """Drop all that is known of work on an item. The caller saves it."""
        for by_item in (self.data.latest, self.data.source, self.data.attempts, self.data.progress):
            by_item.pop(self.key_of(task), None)

    def progress(self, key: str) -> Progress:
        return Progress(**self.data.progress.get(key, {}))

    def save_progress(self, key: str, progress: Progress) -> None:
        self.data.progress[key] = vars(progress)
        self.save()

    def delete(self) -> None:
        files.remove(self._path)
