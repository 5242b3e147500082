"""Counting an item's failed attempts, and telling whether its sessions get anywhere."""

from __future__ import annotations

from ..checks import tree_key
from .assignment import Assignment
from .results import SET_ASIDE, Ending

_WARN_AT_ATTEMPT = 3
_TREES_KEPT = 200


class Attempts:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._run = assignment.run
        self._counts = assignment.journal.data.attempts

    def note_files(self) -> bool:
        """Returns whether they are as they have not been before."""
        files_now = tree_key.of_content(self._assignment.project, ignoring=tree_key.STATE_FILE)
        progress = self._assignment.progress()
        is_new = files_now not in progress.trees_seen
        if is_new:
            progress.trees_seen = [*progress.trees_seen, files_now][-_TREES_KEPT:]
            self._assignment.save_progress(progress)
        return is_new

    def start_afresh(self) -> None:
        """The work is getting somewhere, so the failures before it no longer count."""
        self._counts.pop(self._assignment.key, None)
        self.remember("")

    def remember(self, failure: str) -> None:
        """Keep what the next session is told of why this one failed."""
        progress = self._assignment.progress()
        progress.last_failure = failure
        self._assignment.save_progress(progress)

    def fail(self, reason: str, evidence: str = "") -> Ending | None:
        """None if there is an attempt left. `evidence` is for the model alone."""
        key = self._assignment.key
        limit = self._run.settings["executor.max_task_attempts"]
        attempt = self._counts.get(key, 0) + 1
        was_the_last = attempt >= limit
        if was_the_last:
            self._counts.pop(key, None)  # running the command again gives it a fresh set
        else:
            self._counts[key] = attempt
        self.remember(f"{reason}\n\n{evidence}".strip())

        warning = "warning: " if attempt >= _WARN_AT_ATTEMPT else ""
        for_label = f" for {self._assignment.subject.item}" if self._assignment.gated else ""
        self._run.note(f"{warning}attempt {attempt} of {limit} failed{for_label}: {reason}")
        if was_the_last:
            return Ending(SET_ASIDE, f"{limit} attempts failed. The last: {reason}")
        return None
