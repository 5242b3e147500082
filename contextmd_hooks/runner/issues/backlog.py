"""`run --issues`: ready issues in dependency order, each in its own worktree, several at a time."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress

from ...checks import issue_progress
from ...core import text
from ...core.errors import Error, describe, fact_of
from ...core.git import Git
from ...issues.lifecycle import merging
from ...issues.reports import needs
from ...issues.sharing import claims
from ...issues.sharing.outcome import Outcome
from ...issues.store import notes, store, texts, tracker, transitions
from ...issues.store.model import CLOSED, OPEN, Issue
from ...issues.store.repo import Repo
from ..answers import Answers
from ..results import SET_ASIDE, UNFINISHED, Ending, ItemResult, short_label
from ..run import Run, Stop
from . import costs
from .selection import Selection, claim_next, label
from .worker import Asks, ComesBack, Worker

_SECONDS_BETWEEN_LOOKS = 1
# While a job is free and an issue waits for a teammate's answer.
_SECONDS_BETWEEN_SYNCS = 20


def _short_label(issue: Issue) -> str:
    return short_label(label(issue))


class Backlog:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._repo = Repo(run.start_dir, for_run=True)
        self._worker = Worker(run, self._repo)
        self._selection = Selection(store.read(self._repo), run.options)
        self._answers = Answers(run)
        self._running: dict[Future[None], str] = {}
        self._last_look = time.monotonic()

        # All by the issue's uid.
        self._results: dict[str, ItemResult] = {}
        # How many comments the team had made when it was last taken. Another is a reason to take it again.
        self._tried: dict[str, int] = {}
        self._failed_merges: Counter[str] = Counter()
        self._asking: set[str] = set()

    def results(self) -> list[ItemResult]:
        return list(self._results.values())

    def work(self) -> None:
        self._require_committed_undo()
        self._worker.share()
        self._pass_on_what_was_said()
        self._report_outlook()
        for issue in self._selection.unmerged(store.read(self._repo)):
            self._selection.taken.add(issue.uid)
            self._attempt(issue, self._worker.merge_if_asked)
        self._work_in_parallel()
        notes.refresh(self._repo)
        if self._run.stop:
            self._add_issues_not_reached()
        self._run.raise_if_halted()

        self._add_waiting_issues()
        statuses = [result.status for result in self._results.values()]
        if SET_ASIDE in statuses:
            raise Stop("failed", f"{text.plural(statuses.count(SET_ASIDE), 'issue')} could not be finished.")
        if UNFINISHED in statuses:
            raise Stop("waiting", "The rest are waiting. See to what they wait for, and run it again.")

    def _require_committed_undo(self) -> None:
        """A worktree starts from the base's last commit, which would still have the work that was taken back."""
        for folder, undone in self._run.record.history.to_commit.items():
            if os.path.isdir(folder) and any(change.path in undone for change in Git(folder).changes()):
                raise Error(f"The undo of merged work is not committed in {folder}.", "Commit it, and run this again.")

    def _report_outlook(self) -> None:
        """The results list only the issues that were reached, so until then the record needs the rest too."""
        snapshot = store.read(self._repo)
        ahead = self._selection.within_reach(snapshot)
        if self._run.options.limit is None:
            ahead += self._selection.waiting(snapshot)
        labels = {issue.number: label(issue) for issue in ahead}
        self._run.report_items([ItemResult(task, UNFINISHED, issue=number) for number, task in labels.items()])

    def _work_in_parallel(self) -> None:
        with ThreadPoolExecutor(self._run.options.jobs) as pool:
            self._start_jobs(pool)
            while self._running:
                finished, _ = wait(self._running, _SECONDS_BETWEEN_LOOKS, return_when=FIRST_COMPLETED)
                for future in finished:
                    del self._running[future]
                    future.result()  # raises whatever the job did not expect
                if self._pass_on_what_was_said() or finished or self._has_looked_for_answers():
                    self._start_jobs(pool)

    def _pass_on_what_was_said(self) -> bool:
        """An answer by `runs say` becomes a comment too. Returns whether there was one."""
        answered = self._answers.take(lambda subject: subject.issue_uid not in self._running.values())
        for session in answered:
            issue = store.read(self._repo).by_uid(session.subject.issue_uid)
            if issue and issue.open_question:
                messages = [message.text for message in self._run.record.history.said[session.heard :]]
                answer = "\n\n".join(messages)
                tracker.comment(self._repo, issue, answer, agent="")
                for remark in texts.about_secrets(answer, f"your answer on issue {issue.number}"):
                    self._run.note(f"warning: {remark}")
            self._tried.pop(session.subject.issue_uid, None)
        return bool(answered)

    def _has_looked_for_answers(self) -> bool:
        has_room = len(self._running) < self._run.options.jobs
        is_due = time.monotonic() - self._last_look >= _SECONDS_BETWEEN_SYNCS
        if not (self._asking and has_room and is_due):
            return False
        self._worker.share()
        self._last_look = time.monotonic()
        return True

    def _start_jobs(self, pool: ThreadPoolExecutor) -> None:
        """Until all jobs are busy or nothing is ready."""
        while len(self._running) < self._run.options.jobs and not self._run.stop:
            issue = self._claim_next()
            if issue is None:
                return
            self._running[pool.submit(self._attempt, issue, self._work_on)] = issue.uid

    def _is_wanted(self, issue: Issue) -> bool:
        """A rejection frees an issue before its job has ended."""
        has_news = issue.comments_by_the_team > self._tried.get(issue.uid, -1)
        return has_news and self._selection.may_take(issue) and issue.uid not in self._running.values()

    def _claim_next(self) -> Issue | None:
        outcome = Outcome()
        try:
            claimed = claim_next(self._repo, self._is_wanted, outcome)
        except Error as error:
            # The jobs in hand end too, because they could not be completed.
            self._run.halt(Stop.error(describe(error)))
            return None

        for remark in outcome.remarks():
            self._run.note(f"warning: {remark}")
        if claimed:
            self._tried[claimed.uid] = claimed.comments_by_the_team
            self._selection.taken.add(claimed.uid)
            self._asking.discard(claimed.uid)
        return claimed

    def _work_on(self, issue: Issue) -> Ending:
        return self._worker.work_on(issue, _short_label(issue))

    def _attempt(self, issue: Issue, step: Callable[[Issue], Ending]) -> None:
        """Whatever happens to one issue, its claim is given up and its work is kept."""
        self._record(issue, UNFINISHED)
        try:
            self._take_step(issue, step)
        except ComesBack as news:
            self._run.note(f"{_short_label(issue)}: {news}")
            self._tried.pop(issue.uid, None)
            del self._results[issue.uid]  # another clone may take it from here
            return
        finally:
            costs.record(self._repo, self._run.record, issue)
            claims.release(self._repo, issue, self._why_released(issue))
            self._worker.share()
        self._run.report_item(self._results[issue.uid], _short_label(issue))

    def _take_step(self, issue: Issue, step: Callable[[Issue], Ending]) -> None:
        try:
            ending = step(issue)
            self._record(issue, ending.status, ending.detail)
        except Stop as stop:
            self._run.halt(stop)
        except Asks as question:
            self._asking.add(issue.uid)
            self._record(issue, SET_ASIDE, text.line(str(question), 500))
        except merging.SentBack as failure:
            self._failed_merges[issue.uid] += 1
            if self._failed_merges[issue.uid] < self._run.settings["executor.max_task_attempts"]:
                raise ComesBack(f"{failure.fact}, so it goes back to a worker") from None
            self._set_aside(issue, f"{self._failed_merges[issue.uid]} merges failed. The last: {failure.fact}")
        except (Error, OSError) as error:
            self._raise_if_overruled(issue)
            if isinstance(error, claims.Taken):
                self._record(issue, SET_ASIDE, text.line(error.fact, 500))
            else:
                self._set_aside(issue, fact_of(error))

    def _raise_if_overruled(self, issue: Issue) -> None:
        """A person who closes or rejects an issue takes its claim away, and that is no failure of the run."""
        latest = store.read(self._repo).counterpart(issue)
        if latest is None or latest.claim:
            return
        if latest.status == CLOSED:
            raise ComesBack("it was closed during the work, which is kept on its branch")
        known = {comment.id for comment in issue.comments}
        if latest.status == OPEN and any(each.is_by_the_team and each.id not in known for each in latest.rejections):
            raise ComesBack("it was rejected during the work")

    def _why_released(self, issue: Issue) -> str:
        if issue.uid in self._asking:
            return "it asks a question"
        result = self._results.get(issue.uid)
        return result.status if result else UNFINISHED

    def _record(self, issue: Issue, status: str, detail: str = "") -> None:
        self._results[issue.uid] = ItemResult(label(issue), status, detail, issue.number)

    def _set_aside(self, issue: Issue, reason: str) -> None:
        """The issue gets the log's path and not the reason, which may quote a command's output."""
        self._record(issue, SET_ASIDE, text.line(reason, 500))

        def edit(draft: store.Draft) -> None:
            latest = draft.same(issue)
            is_claimed_elsewhere = latest.claim and latest.claim.clone != self._repo.clone_id
            if not is_claimed_elsewhere and transitions.allows(latest, transitions.SET_ASIDE):
                transitions.set_aside(latest, os.path.relpath(self._run.log_path, self._run.project))
                draft.put(latest, "set aside")

        with suppress(Error, OSError):
            store.change(self._repo, edit)

    def _add_issues_not_reached(self) -> None:
        snapshot = store.read(self._repo)
        for issue in self._selection.claimable(snapshot):
            if issue.uid not in self._results and self._selection.may_take(issue):
                self._selection.taken.add(issue.uid)
                self._record(issue, UNFINISHED)

    def _add_waiting_issues(self) -> None:
        """Those that the run would have taken, and that wait for a dependency or an answer, or were named in vain."""
        snapshot = store.read(self._repo)
        for issue in snapshot.all():
            if issue.status != OPEN or issue.uid in self._results or not self._selection.may_take(issue):
                continue
            waits_for = snapshot.waiting_on(issue)
            is_held = bool(issue.open_question or snapshot.dropped_dependencies(issue))
            if waits_for and not is_held:
                self._record(issue, UNFINISHED, issue_progress.waiting_reason(waits_for))
            elif is_held or issue.uid in self._selection.named or issue.uid in self._selection.taken:
                self._record(issue, UNFINISHED, f"it is {needs.status_in_words(snapshot, issue)}")
