"""`run --issues`: ready issues in dependency order, each in its own worktree, several at a time."""

from __future__ import annotations

import os
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress

from ..checks import issue_progress
from ..core import text
from ..core.errors import Error, describe
from ..issues.briefing import task_rules
from ..issues.gate import gate
from ..issues.sharing import claims, exchange
from ..issues.sharing.outcome import Outcome
from ..issues.store import notes, store
from ..issues.store.model import REVIEW, Issue
from ..issues.store.repo import Repo
from .run import SET_ASIDE, UNFINISHED, Run, Stop
from .worker import Worker


def takeable(snapshot: store.Snapshot) -> list[Issue]:
    repo = snapshot.repo
    return [
        issue
        for issue in snapshot.all()
        if (snapshot.is_ready(issue) or (issue.claim and issue.vetted and claims.is_dead(repo, issue.claim)))
        and not task_rules.blockers(issue)
    ]


def claim_next(repo: Repo, tried: set[str], outcome: Outcome) -> Issue | None:
    """Choosing is part of the change, so a clone that loses the race chooses again."""

    def edit(draft: store.Draft) -> Issue | None:
        issue = next((issue for issue in takeable(draft) if issue.uid not in tried), None)
        return claims.take(draft, issue, "", for_run=True) if issue else None

    return exchange.change(repo, edit, outcome)


def _unmerged(snapshot: store.Snapshot) -> list[Issue]:
    """What an earlier run in this clone completed. Another clone may be merging its own just now."""
    waiting = [issue for issue in snapshot.all() if issue.awaiting_merge and issue.status == REVIEW]
    return [issue for issue in waiting if snapshot.repo.git.resolve(f"refs/heads/{issue.branch}") == issue.head]


def outline(run: Run) -> tuple[list[str], list[str]]:
    """The work and the checks, for the user to read first."""
    repo = Repo(run.start_dir)
    snapshot = store.read(repo)
    merges = _unmerged(snapshot) if run.options.merge else []
    work = [f"merge #{issue.number} {issue.title}" for issue in merges]
    work += [f"#{issue.number} {issue.title}" for issue in takeable(snapshot)] or ["no issue is ready"]
    others = sum(issue.status == REVIEW for issue in snapshot.all()) - len(merges)
    if run.options.merge and others:
        work.append(f"({text.plural(others, 'issue')} in review, not from this clone's --merge, left for you to merge)")
    if run.options.merge and gate.uncommitted(repo.here.folder):
        work.append("(nothing is merged while this checkout has uncommitted work)")
    if repo.remote:
        shared = "claims, branches and merges" if run.options.merge else "claims and branches"
        work.append(f"(and what is ready on {repo.remote}; the issues, {shared} are pushed there)")
    return work, [command for name in gate.COMMANDS if (command := run.settings[f"checks.{name}"])]


def _result(issue: Issue) -> dict[str, object]:
    return {"task": f"#{issue.number} {issue.title}", "issue": issue.number, "status": UNFINISHED, "detail": ""}


class Backlog:
    def __init__(self, run: Run) -> None:
        self._run, self._repo = run, Repo(run.start_dir)
        self._jobs, self._merge = run.options.jobs, run.options.merge
        self._worker = Worker(run, self._repo)
        self._results: dict[str, dict[str, object]] = {}
        self._tried: set[str] = set()

    def results(self) -> list[dict[str, object]]:
        return list(self._results.values())

    def work(self) -> None:
        running: set[Future[None]] = set()
        self._worker.share()
        with ThreadPoolExecutor(self._jobs) as pool:
            for issue in _unmerged(store.read(self._repo)) if self._merge else ():
                self._guarded(issue, resuming=True)
            while True:
                while len(running) < self._jobs and not self._run.stop and (claimed := self._claim_next()):
                    running.add(pool.submit(self._guarded, claimed))
                if not running:
                    break
                finished, running = wait(running, return_when=FIRST_COMPLETED)
                for future in finished:
                    future.result()
        notes.refresh(self._repo)
        self._run.check()
        snapshot = store.read(self._repo)
        for number, dependencies in issue_progress.progress(snapshot.standings()).waiting.items():
            issue = snapshot.get(number)
            detail = issue_progress.waiting_reason(dependencies)
            self._results.setdefault(issue.uid, _result(issue) | {"detail": detail})
        if aside := sum(result["status"] == SET_ASIDE for result in self._results.values()):
            raise Stop("failed", f"{text.plural(aside, 'issue')} could not be finished.")
        if any(result["status"] == UNFINISHED for result in self._results.values()):
            raise Stop("waiting", "The rest wait for their dependencies. Merge those, and run it again.")

    def _mark_set_aside(self, issue: Issue) -> None:
        """The reason may quote a command's output, which is never stored."""

        def edit(draft: store.Draft) -> None:
            latest = draft.same(issue)
            if not latest.claim or latest.claim.clone == self._repo.clone_id:
                latest.set_aside = os.path.relpath(self._run.log_path, self._run.project)
                draft.put(latest, "set aside")

        with suppress(Error, OSError):
            store.change(self._repo, edit)

    def _claim_next(self) -> Issue | None:
        outcome = Outcome()
        try:
            claimed = claim_next(self._repo, self._tried, outcome)
        except Error as error:  # the jobs in hand end too: they could not be completed
            self._run.halt(Stop("error", describe(error), 2))
            return None
        for remark in outcome.remarks():
            self._run.note(f"warning: {remark}")
        self._tried |= {claimed.uid} if claimed else set()
        return claimed

    def _guarded(self, issue: Issue, resuming: bool = False) -> None:
        """Whatever happens to one issue, its claim is given up and its work is kept."""
        result = self._results[issue.uid] = _result(issue)
        label = str(result["task"])
        try:
            result["status"], result["detail"] = self._worker.land(issue) if resuming else self._worker.do(issue, label)
        except Stop as stop:
            self._run.halt(stop)
        except (Error, OSError) as error:
            result["status"], result["detail"] = (
                SET_ASIDE,
                text.line(getattr(error, "fact", "") or describe(error), 500),
            )
            if not isinstance(error, claims.Taken):
                self._mark_set_aside(issue)
        finally:
            claims.release(self._repo, issue, str(result["status"]))
            self._worker.share()
        self._run.note(
            f"{result['status']}: {text.line(label)}{' - ' + str(result['detail']) if result['detail'] else ''}"
        )
