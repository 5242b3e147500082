"""`run --issues`: ready issues in dependency order, each in its own worktree, several at a time."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress

from ..checks import issue_progress
from ..core import text
from ..core.errors import Error, describe, fact_of
from ..core.git import Git
from ..issues.briefing import preflight
from ..issues.gate import gate, project_checks
from ..issues.sharing import claims, exchange
from ..issues.sharing.outcome import Outcome
from ..issues.store import notes, store
from ..issues.store.model import REVIEW, Issue
from ..issues.store.repo import Repo
from .answers import Answers
from .preflight import Outline
from .record.entries import Subject
from .results import SET_ASIDE, UNFINISHED, Ending, ItemResult, short_label
from .run import Run, Stop
from .worker import Worker

_SECONDS_BETWEEN_LOOKS = 1


def claim_next(repo: Repo, tried: set[str], outcome: Outcome) -> Issue | None:
    """Choosing is part of the change, so a clone that loses the race chooses again."""

    def edit(draft: store.Draft) -> Issue | None:
        for issue in _claimable(draft):
            if issue.uid not in tried:
                return claims.take(draft, issue, "", for_run=True)
        return None

    return exchange.change(repo, edit, outcome)


def _claimable(snapshot: store.Snapshot) -> list[Issue]:
    """The issues that are ready, and those whose worker has died, the most urgent first."""
    claimable = []
    for issue in snapshot.all():
        is_free = snapshot.is_ready(issue) or _is_abandoned(snapshot.repo, issue)
        if is_free and not preflight.blockers(issue):
            claimable.append(issue)
    return sorted(claimable, key=lambda issue: issue.priority)


def _is_abandoned(repo: Repo, issue: Issue) -> bool:
    if not issue.claim or not issue.vetted:
        return False
    return claims.is_dead(repo, issue.claim)


def _unmerged(snapshot: store.Snapshot) -> list[Issue]:
    """What an earlier run in this clone completed. Another clone may be merging its own just now."""
    completed = [issue for issue in snapshot.all() if issue.awaiting_merge and issue.status == REVIEW]
    return [issue for issue in completed if snapshot.repo.git.resolve(f"refs/heads/{issue.branch}") == issue.head]


def _label(issue: Issue) -> str:
    return f"#{issue.number} {issue.title}"


def _short_label(issue: Issue) -> str:
    return short_label(_label(issue))


def waiting(run: Run) -> list[str]:
    snapshot = store.read(Repo(run.start_dir))
    return [_label(issue) for issue in _unmerged(snapshot) + _claimable(snapshot)]


def outline(run: Run) -> Outline:
    repo = Repo(run.start_dir)
    snapshot = store.read(repo)
    to_merge = _unmerged(snapshot) if run.options.merge else []
    ready = [_label(issue) for issue in _claimable(snapshot)]

    work = [f"merge {_label(issue)}" for issue in to_merge]
    work += ready or ["no issue is ready"]
    if run.options.merge:
        work += _not_to_be_merged(snapshot, to_merge)
    if repo.remote:
        shared = "claims, branches and merges" if run.options.merge else "claims and branches"
        work.append(f"(and what is ready on {repo.remote}; the issues, {shared} are pushed there)")

    commands = [run.settings[f"checks.{name}"] for name in project_checks.COMMANDS]
    return Outline(work, [command for command in commands if command])


def _not_to_be_merged(snapshot: store.Snapshot, to_merge: list[Issue]) -> list[str]:
    remarks = []
    in_review = sum(issue.status == REVIEW for issue in snapshot.all())
    if in_review > len(to_merge):
        others = text.plural(in_review - len(to_merge), "issue")
        remarks.append(f"({others} in review, not from this clone's --merge, left for you to merge)")
    if gate.uncommitted(snapshot.repo.here.folder):
        remarks.append("(nothing is merged while this checkout has uncommitted work)")
    return remarks


class Backlog:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._repo = Repo(run.start_dir)
        self._worker = Worker(run, self._repo)
        # All by the issue's uid.
        self._results: dict[str, ItemResult] = {}
        self._tried: set[str] = set()
        # An issue is added only once its claim is released, so that it can be taken again.
        self._set_aside: set[str] = set()
        self._answers = Answers(run)

    def results(self) -> list[ItemResult]:
        return list(self._results.values())

    def work(self) -> None:
        self._require_committed_undo()
        self._worker.share()
        self._report_outlook()
        if self._run.options.merge:
            for issue in _unmerged(store.read(self._repo)):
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
            raise Stop("waiting", "The rest wait for their dependencies. Merge those, and run it again.")

    def _require_committed_undo(self) -> None:
        """A worktree starts from the base's last commit, which would still have the work that was taken back."""
        for folder, undone in self._run.record.history.to_commit.items():
            if os.path.isdir(folder) and any(change.path in undone for change in Git(folder).changes()):
                raise Error(f"The undo of merged work is not committed in {folder}.", "Commit it, and run this again.")

    def _report_outlook(self) -> None:
        """The results list only the issues that were reached, so until then the record needs the rest too."""
        snapshot = store.read(self._repo)
        dependants = [snapshot.get(number) for number in issue_progress.progress(snapshot.standings()).waiting]
        ahead = {issue.number: _label(issue) for issue in _claimable(snapshot) + dependants}
        self._run.report_items([ItemResult(label, UNFINISHED, issue=number) for number, label in ahead.items()])

    def _work_in_parallel(self) -> None:
        running: set[Future[None]] = set()
        with ThreadPoolExecutor(self._run.options.jobs) as pool:
            self._start_jobs(pool, running)
            while running:
                finished, running = wait(running, _SECONDS_BETWEEN_LOOKS, return_when=FIRST_COMPLETED)
                for future in finished:
                    future.result()  # raises whatever the job did not expect
                answered = {subject.issue_uid for subject in self._answers.take(self._is_set_aside)}
                self._tried -= answered
                if finished or answered:
                    self._start_jobs(pool, running)

    def _is_set_aside(self, subject: Subject) -> bool:
        return subject.issue_uid in self._set_aside

    def _start_jobs(self, pool: ThreadPoolExecutor, running: set[Future[None]]) -> None:
        """Add to `running` until it is full or nothing is ready."""
        while len(running) < self._run.options.jobs and not self._run.stop:
            issue = self._claim_next()
            if issue is None:
                return
            running.add(pool.submit(self._attempt, issue, self._work_on))

    def _claim_next(self) -> Issue | None:
        outcome = Outcome()
        try:
            claimed = claim_next(self._repo, self._tried, outcome)
        except Error as error:
            # The jobs in hand end too, because they could not be completed.
            self._run.halt(Stop.error(describe(error)))
            return None

        for remark in outcome.remarks():
            self._run.note(f"warning: {remark}")
        if claimed:
            self._tried.add(claimed.uid)
        return claimed

    def _work_on(self, issue: Issue) -> Ending:
        return self._worker.work_on(issue, _short_label(issue))

    def _attempt(self, issue: Issue, step: Callable[[Issue], Ending]) -> None:
        """Whatever happens to one issue, its claim is given up and its work is kept."""
        self._record(issue, UNFINISHED)
        self._set_aside.discard(issue.uid)
        try:
            ending = step(issue)
            self._record(issue, ending.status, ending.detail)
        except Stop as stop:
            self._run.halt(stop)
        except (Error, OSError) as error:
            reason = fact_of(error)
            self._record(issue, SET_ASIDE, text.line(reason, 500))
            if not isinstance(error, claims.Taken):
                self._mark_set_aside(issue)
        finally:
            claims.release(self._repo, issue, self._results[issue.uid].status)
            self._worker.share()
        result = self._results[issue.uid]
        self._run.report_item(result, _short_label(issue))
        if result.status == SET_ASIDE:
            self._set_aside.add(issue.uid)

    def _record(self, issue: Issue, status: str, detail: str = "") -> None:
        self._results[issue.uid] = ItemResult(_label(issue), status, detail, issue.number)

    def _mark_set_aside(self, issue: Issue) -> None:
        """The issue gets the log's path and not the reason, which may quote a command's output."""

        def edit(draft: store.Draft) -> None:
            latest = draft.same(issue)
            is_claimed_elsewhere = latest.claim and latest.claim.clone != self._repo.clone_id
            if not is_claimed_elsewhere:
                latest.set_aside = os.path.relpath(self._run.log_path, self._run.project)
                draft.put(latest, "set aside")

        with suppress(Error, OSError):
            store.change(self._repo, edit)

    def _add_issues_not_reached(self) -> None:
        for issue in _claimable(store.read(self._repo)):
            if issue.uid not in self._results:
                self._record(issue, UNFINISHED)

    def _add_waiting_issues(self) -> None:
        snapshot = store.read(self._repo)
        progress = issue_progress.progress(snapshot.standings())
        for number, dependencies in progress.waiting.items():
            issue = snapshot.get(number)
            if issue.uid not in self._results:
                self._record(issue, UNFINISHED, issue_progress.waiting_reason(dependencies))
