"""Ticking work that has passed its checks, and committing it. After a kill it can be begun again."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import NamedTuple

from ...core import text
from ...core.committing import obstacle_to_a_commit
from ...core.errors import Error
from ...core.git import Git
from ...core.redact import protect, redact
from ...planning.plans.ledger import Ledger
from ..checkpoints import checkpoint
from ..checkpoints.checkpoint import FileChange, Version
from ..checkpoints.replay import Replay
from ..results import VERIFIED, NotAccepted
from . import commit
from .plan_file import PlanFile
from .spans import NOBODY, Spans

_LONGEST_SUBJECT = 200


class Landing(NamedTuple):
    label: str
    # The labels of the items to tick. There are none for the writing of the plan.
    items: list[str]
    title: str
    # How it ended, as in an `ItemResult`, and the commands that it passed.
    status: str
    detail: str
    commands: str
    # HEAD, and the number of spans, as they were when it began.
    head: str = ""
    spans: int = 0


class Landed(NamedTuple):
    landing: Landing
    # What the tick and the commit's hooks have changed.
    changes: list[FileChange]
    # For the user, in a few words: the commit, or why there is none.
    news: str


class Lander:
    """It changes the ledger, and the caller saves that."""

    def __init__(self, file: PlanFile, ledger: Ledger, spans: Spans | None, landing: Landing) -> None:
        self._file = file
        self._ledger = ledger
        self._spans = spans
        self._landing = landing

    def land_again(self) -> Landed | None:
        """After a kill. The item stays open if its files are no longer those that were checked."""
        if not set(self._landing.items) <= self._file.on_disk().by_label().keys():
            return None
        spans = self._spans
        if spans and not self._was_committed(spans.git):
            now = checkpoint.take(spans.git, name="")
            changed = {change.path for change in checkpoint.between_trees(spans.git, self._ledger.checkpoint, now)}
            its_own = {change.path for change in spans.changes(spans.of(self._landing.label))}
            if (changed & its_own) - {commit.path_in(spans.git, self._file.path)}:
                self._mark(done=False)
                return None
        return self.land()

    def _was_committed(self, git: Git) -> bool:
        """A commit outlives the process that began it, and may have been made since that was killed."""
        commits = git.ask("log", "--format=%P %s", "--no-show-signature", "-100").split("\n")
        return f"{self._landing.head} {self._subject()}" in commits

    def land(self) -> Landed:
        """Raises NotAccepted if a session should first mend what git's hooks object to."""
        self._mark(done=True)
        spans = self._spans
        if spans is None:
            return Landed(self._landing, [], "")

        news = ""
        problem = obstacle_to_a_commit(spans.git) if self._ledger.commits else ""
        if self._ledger.commits and not problem:
            problem = self._commit_or_send_back(spans)
        changes = spans.changes(self._ledger.spans[self._landing.spans :])
        if problem:
            news = self._leave_for_the_next_commit(spans, problem)
        elif self._ledger.commits and not self._landing.items:
            spans.disown(self._landing.label, "")  # whatever else that session wrote has had no check yet
        else:
            spans.settle(self._landing.label, NOBODY)
        head = spans.git.resolve("HEAD")
        if head != self._landing.head:
            news = f"committed {head[:7]}"
        return Landed(self._landing, changes, news)

    def _mark(self, done: bool) -> None:
        if self._spans:
            self._spans.begin(self._landing.label)
        self._file.mark(self._landing.items, done)
        if self._spans:
            self._spans.end()

    def _commit_or_send_back(self, spans: Spans) -> str:
        """A model cannot mend every refusal, so after one try the work goes on uncommitted."""
        problem = self._commit(spans)
        if self._note_what_hooks_changed(spans) and problem:  # as a formatter does, which then passes
            problem = self._commit(spans)
            self._note_what_hooks_changed(spans)
        is_the_first = problem and not self._ledger.was_refused
        self._ledger.was_refused = bool(problem)
        if is_the_first:
            self._mark(done=False)
            raise NotAccepted("The commit was refused.", text.prompt("plan-commit-refused", output=redact(problem)))
        return problem

    def _note_what_hooks_changed(self, spans: Spans) -> bool:
        """Returns whether they changed any file."""
        spans.go_on(self._landing.label)
        spans.end()
        return bool(spans.changes(self._ledger.spans[-1:]))

    def _commit(self, spans: Spans) -> str:
        git = spans.git
        prepared = commit.prepare(git, self._work(spans))
        plan = commit.path_in(git, self._file.path)
        if plan in self._ledger.users_files:
            self._tick_the_committed_plan(git, prepared.replay, plan)

        if prepared.replay.changes() and not self._was_committed(git):
            problem = commit.make(git, prepared.replay.tree(), self._message(), self._ledger.commit_seconds)
            if problem:
                return problem
        commit.catch_up_index(git, self._landing.head, prepared.whole)
        self._ledger.reopened = []

        reasons = spans.left_out(spans.of(self._landing.label))
        reasons |= dict.fromkeys(prepared.tangled, "it is mixed with other uncommitted changes")
        listed = [
            f"{path} ({reason})" for path, reason in reasons.items() if path != plan and path not in prepared.whole
        ]
        if listed:
            label = text.line(self._landing.label, 60)
            self._ledger.remarks.append(f'Left out of the commit of "{label}": {text.line(", ".join(listed), 500)}')
        return ""

    def _work(self, spans: Spans) -> commit.Work:
        owners = (self._landing.label, NOBODY)
        changes = spans.changes(spans.of(*owners))
        plan = commit.path_in(spans.git, self._file.path)
        if not self._landing.items:
            changes = [change for change in changes if change.path == plan]
        shared = {change.path for change in spans.changes(spans.of_others(*owners))} - {plan}
        mixed = shared.union(self._ledger.users_files)
        return commit.Work(self._ledger.checkpoint, changes, mixed, spans.moved_from(spans.of(*owners), mixed))

    def _tick_the_committed_plan(self, git: Git, replay: Replay, plan: str) -> None:
        """The user's own edits may be in the very next line, where git could not tell them from a tick."""
        replay.forget(plan)
        version = checkpoint.files_of(git, replay.start).get(plan)
        if version is None:
            return
        with suppress(Error):  # what is committed may not be a plan yet
            content = git.raw("cat-file", "blob", version.id)
            content = self._file.parse(content).with_done(self._ledger.reopened, False)
            content = self._file.parse(content).with_done(self._landing.items, True)
            ticked = Version(version.mode, git("hash-object", "-w", "--stdin", stdin=content))
            replay.force(FileChange(plan, version, ticked))

    def _leave_for_the_next_commit(self, spans: Spans, problem: str) -> str:
        label = text.line(self._landing.label, 60)
        why = text.line(text.tail(redact(problem), 300), 300)
        spans.disown(self._landing.label, f'the work on "{label}"')
        self._ledger.remarks.append(f'"{label}" got no commit of its own: {why}')
        return f"not committed: {why}"

    def _subject(self) -> str:
        return text.line(protect(self._landing.title), _LONGEST_SUBJECT)

    def _message(self) -> str:
        landing = self._landing
        paragraphs = [self._subject()]
        if len(landing.items) > 1:
            paragraphs.append("\n".join(f"- {text.line(protect(label), _LONGEST_SUBJECT)}" for label in landing.items))
        origin = f"From {os.path.basename(self._file.path)}."
        if landing.items and landing.status == VERIFIED:
            paragraphs.append(f"{origin} Verified by {landing.commands}.")
        elif landing.items:
            paragraphs.append(f"{origin} Not verified: {landing.detail or 'no checks are set'}.")
        if self._ledger.unowned and landing.items:
            paragraphs.append(f"It also holds {' and '.join(self._ledger.unowned)}.")
        return protect("\n\n".join(paragraphs)) + "\n"
