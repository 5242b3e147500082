"""What a job is given."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from ..core import paths
from ..core.git import clean_environment
from ..session.state.records import Loop
from .first_look import Gated
from .journal import JournalFile, Progress
from .record.entries import Subject
from .results import Ending
from .review_verdict import Verdict
from .run import Run


def _no_stop_reason() -> str:
    return ""


class Escort:
    """What a source of work does around a job's sessions. By default that is nothing."""

    def news(self) -> str:
        """Why the work has come back, for a session that is about to begin. It includes any findings of a review."""
        return ""

    def inspection(self) -> str:
        """What tools have found in the work, without failing it."""
        return ""

    def reviewed(self, verdict: Verdict) -> None:
        pass

    def session_begins(self) -> None:
        pass

    def session_is_live(self) -> None:
        """Called a few times a second."""

    def session_has_ended(self) -> None:
        """Called before its checkpoint is taken."""

    def hand_in(self, ending: Ending, loop: Loop) -> None:
        """The work has passed its checks and its review. This may raise NotAccepted."""


@dataclass
class Assignment:
    run: Run
    journal: JournalFile
    subject: Subject
    # For Claude Code.
    arguments: list[str]
    # `until` ends the loop by itself. `check` runs in place of the project's checks when the model claims it is done.
    until: str = ""
    check: str = ""
    gated: Gated | None = None
    env: dict[str, str] = field(default_factory=clean_environment)
    # For the checks, in seconds. 0 leaves it to the settings.
    timeout: int = 0
    # Called a few times a second. A reason given here ends the job.
    stop_reason: Callable[[], str] = _no_stop_reason
    # What the model is given in place of the task, if that is only a title.
    brief: str = ""
    # As a loop's `planSteps`.
    plan_steps: dict[str, int] = field(default_factory=dict)
    escort: Escort = field(default_factory=Escort)

    @property
    def prompt(self) -> str:
        return self.brief or self.subject.task

    @property
    def key(self) -> str:
        """Its name in the journal."""
        return self.journal.key_of(self.subject.task)

    @property
    def project(self) -> str:
        return paths.find_project(self.subject.start_dir)

    def progress(self) -> Progress:
        return self.journal.progress(self.key)

    def save_progress(self, progress: Progress) -> None:
        self.journal.save_progress(self.key, progress)
