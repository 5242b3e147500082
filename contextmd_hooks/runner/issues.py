"""`run --issues`: ready issues in dependency order, each in its own worktree, several at a time."""

from __future__ import annotations

import fnmatch
import os
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from ..core import launcher, text
from ..core.errors import Error, describe
from ..core.git import clean_environment
from ..core.redact import secret_variable
from ..core.settings import Settings
from ..issues import claims, completion, fences, gate, merging, notes, provision, store, sync, task_rules, worktrees
from ..issues.model import OPEN, PASSED, REVIEW, Issue
from ..issues.repo import Repo
from ..issues.sharing import branch_sync, exchange
from ..issues.sharing.outcome import Outcome
from .job import Job
from .journal import JournalFile
from .lease import Lease
from .run import SET_ASIDE, UNFINISHED, UNVERIFIED, VERIFIED, Run, Stop

_CLOUD_LOGINS = {
    "CLAUDE_CODE_USE_BEDROCK": "AWS_*",
    "CLAUDE_CODE_USE_VERTEX": "GOOGLE_*",
    "CLAUDE_CODE_USE_FOUNDRY": "AZURE_*",
}


def worker_environment(settings: Settings) -> dict[str, str]:
    """Ours, less what looks secret, other than Claude Code's own login and what `run.pass_env` names."""
    allowed = ["ANTHROPIC_*", "CLAUDE_*", "CONTEXTMD_*", *settings["run.pass_env"]]
    allowed += [pattern for switch, pattern in _CLOUD_LOGINS.items() if os.environ.get(switch)]
    return {
        name: value
        for name, value in clean_environment().items()
        if not secret_variable(name, value) or any(fnmatch.fnmatchcase(name, pattern) for pattern in allowed)
    }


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


def outline(run: Run) -> tuple[list[str], list[str]]:
    """The work and the checks, for the user to read first."""
    repo = Repo(run.start_dir)
    work = [f"#{issue.number} {issue.title}" for issue in takeable(store.read(repo))] or ["no issue is ready"]
    if run.options.merge and gate.uncommitted(repo.here.folder):
        work.append("(nothing is merged while this checkout has uncommitted work)")
    if repo.remote:
        shared = "claims, branches and merges" if run.options.merge else "claims and branches"
        work.append(f"(and what is ready on {repo.remote}; the issues, {shared} are pushed there)")
    names = ("build", "test", "lint", "docs", "security")
    return work, [command for name in names if (command := run.settings[f"checks.{name}"])]


def _result(issue: Issue) -> dict[str, object]:
    return {"task": f"#{issue.number} {issue.title}", "issue": issue.number, "status": UNFINISHED, "detail": ""}


class Backlog:
    def __init__(self, run: Run) -> None:
        self._run, self._repo = run, Repo(run.start_dir)
        self._jobs, self._merge = run.options.jobs, run.options.merge
        self._env = worker_environment(run.settings)
        self._results: dict[str, dict[str, object]] = {}
        self._tried: set[str] = set()

    def results(self) -> list[dict[str, object]]:
        return list(self._results.values())

    def work(self) -> None:
        running: set[Future[None]] = set()
        self._share()
        with ThreadPoolExecutor(self._jobs) as pool:
            for issue in store.read(self._repo).all():
                if self._merge and issue.awaiting_merge and issue.status == REVIEW and self._is_ours(issue):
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
        waiting = [i for i in snapshot.all() if i.status == OPEN and snapshot.waiting_on(i)]
        for issue in waiting:
            detail = f"waits for {', '.join(f'#{number}' for number in snapshot.waiting_on(issue))} to be merged"
            self._results.setdefault(issue.uid, _result(issue) | {"detail": detail})
        if aside := sum(result["status"] == SET_ASIDE for result in self._results.values()):
            raise Stop("failed", f"{text.plural(aside, 'issue')} could not be finished.")
        if waiting:
            raise Stop("waiting", "The rest wait for their dependencies. Merge those, and run it again.")

    def _is_ours(self, issue: Issue) -> bool:
        """Whether an earlier run in this clone completed it. Another clone may be merging its own just now."""
        return self._repo.git.resolve(f"refs/heads/{issue.branch}") == issue.head

    def _share(self) -> None:
        if self._repo.remote or self._repo.settings["mode"] != "local":
            sync.in_passing(self._repo, lambda remark: self._run.note(f"warning: {remark}"))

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
            result["status"], result["detail"] = self._land(issue) if resuming else self._leased(issue, label)
        except Stop as stop:
            self._run.halt(stop)
        except (Error, OSError) as error:
            result["status"], result["detail"] = (
                SET_ASIDE,
                text.line(getattr(error, "fact", "") or describe(error), 500),
            )
        finally:
            claims.release(self._repo, issue, str(result["status"]))
            self._share()
        self._run.note(
            f"{result['status']}: {text.line(label)}{' - ' + str(result['detail']) if result['detail'] else ''}"
        )

    def _leased(self, issue: Issue, label: str) -> tuple[str, str]:
        with Lease(self._repo, issue) as lease:
            completed = self._do(issue, label, lease)
        return self._land(completed)

    def _catch_up(self, issue: Issue) -> None:
        """Get what other clones have done for this issue and for those that it depends on."""
        repo = self._repo
        branch_sync.pull_one(repo, issue)
        snapshot = store.read(repo)
        landed = [found.certificate for d in issue.dependencies if (found := snapshot.by_uid(d.uid))]
        base = repo.current_base()
        have = all(
            c and repo.git.succeeds("merge-base", "--is-ancestor", c.base_commit, f"refs/heads/{base}") for c in landed
        )
        if not have:
            merging.catch_up(repo, base)

    def _do(self, issue: Issue, label: str, lease: Lease) -> Issue:
        """Returns the completed issue, or raises an Error that says why it is set aside."""
        if self._repo.remote:
            self._catch_up(issue)
        if self._repo.settings["mode"] == "github":
            self._share()
        spawned = worktrees.furnish(self._repo, issue, self._env)
        # The claim is the one that was taken, whatever a sync has brought since.
        issue, folder = spawned.issue.model_copy(update={"claim": issue.claim}), spawned.worktree.path
        if not claims.holding(store.read(self._repo), issue).vetted:
            raise Error("its author has changed the text since it was approved")
        for warning in spawned.warnings:
            self._run.note(f"warning: #{issue.number}: {warning}")
        prompt = text.prompt("issue-task", number=issue.number, uid=issue.uid[:8], role=issue.effective_role)
        journal = JournalFile(folder, issue.uid)
        ending = Job(
            self._run,
            journal,
            prompt,
            folder,
            until=f"{launcher.command()} validate {issue.number} --dod",
            partial_work_passes=True,
            label=text.line(label, 70),
            arguments=fences.arguments(self._repo, folder),
            env=provision.environment(self._env, issue, spawned.worktree.slot),
            timeout=3600,
            objection=lease.objection,
        ).work()
        if ending.status == SET_ASIDE:
            raise Error(f"{ending.detail} Its work is in {folder}.")
        journal.close()
        done = completion.complete(self._repo, issue, to_merge=self._merge, env=self._env)
        if not done.gate.passed:
            raise Error(f"it fails its gate ({gate.summary(done.gate)})")
        if done.removal and not done.removal.removed:
            self._run.note(f"{folder} is kept: {done.removal.reason}")
        return done.issue

    def _land(self, issue: Issue) -> tuple[str, str]:
        merges = self._merge and issue.status == REVIEW
        if merges:
            merging.merge(self._repo, issue, self._env)
        items = issue.gate.items if issue.gate else []
        checked = any(item.state == PASSED and item.name != "committed" for item in items)
        return (
            VERIFIED if checked else UNVERIFIED,
            "merged" if merges else "in review" if issue.status == REVIEW else "rejected",
        )
