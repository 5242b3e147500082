"""Doing one claimed issue: its worktree, its sessions, its gate and its merge."""

from __future__ import annotations

import fnmatch

from ..core import launcher, switches, text
from ..core.errors import Error
from ..core.git import clean_environment
from ..core.redact import secret_variable
from ..core.settings import Settings
from ..issues.gate import gate
from ..issues.lifecycle import completion, merging, sync
from ..issues.sharing import branch_sync, claims
from ..issues.store import store
from ..issues.store.model import REVIEW, Issue
from ..issues.store.repo import Repo
from ..issues.worktrees import creation, deny_rules, provision
from .job import Job
from .journal import JournalFile
from .lease import Lease
from .run import SET_ASIDE, UNFINISHED, UNVERIFIED, VERIFIED, Run

_CLOUD_LOGINS = {
    "CLAUDE_CODE_USE_BEDROCK": "AWS_*",
    "CLAUDE_CODE_USE_VERTEX": "GOOGLE_*",
    "CLAUDE_CODE_USE_FOUNDRY": "AZURE_*",
}


def _environment(settings: Settings) -> dict[str, str]:
    """Ours, less what looks secret, other than Claude Code's own login and what `run.pass_env` names."""
    allowed = ["ANTHROPIC_*", "CLAUDE_*", "CONTEXTMD_*", *settings["run.pass_env"]]
    allowed += [pattern for switch, pattern in _CLOUD_LOGINS.items() if switches.is_on(switch)]
    return {
        name: value
        for name, value in clean_environment().items()
        if not secret_variable(name, value) or any(fnmatch.fnmatchcase(name, pattern) for pattern in allowed)
    }


class Worker:
    """Each method returns a status and its detail, or raises an Error that says why the issue is set aside."""

    def __init__(self, run: Run, repo: Repo) -> None:
        self._run, self._repo, self._merge = run, repo, run.options.merge
        self._env = _environment(run.settings)

    def share(self) -> None:
        sync.after_change(self._repo, lambda remark: self._run.note(f"warning: {remark}"))

    def do(self, issue: Issue, label: str) -> tuple[str, str]:
        with Lease(self._repo, issue) as lease:
            if self._repo.remote:
                branch_sync.pull_one(self._repo, issue)
                if missing := merging.fetch_dependencies(self._repo, issue):
                    return UNFINISHED, f"waits for the merge of #{missing[0]}, made in another clone, to reach this one"
            completed = self._complete(issue, label, lease)
        return self.land(completed)

    def _complete(self, issue: Issue, label: str, lease: Lease) -> Issue:
        if self._repo.settings["mode"] == "github":
            self.share()
        spawned = creation.create_or_reuse(self._repo, issue, self._env)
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
            arguments=deny_rules.arguments(self._repo, folder),
            env=provision.environment(self._env, issue, spawned.worktree.slot),
            timeout=3600,
            stop_reason=lease.stop_reason,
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

    def land(self, issue: Issue) -> tuple[str, str]:
        merges = self._merge and issue.status == REVIEW
        if merges:
            merging.merge(self._repo, issue, self._env)
        return (
            VERIFIED if issue.is_checked else UNVERIFIED,
            "merged" if merges else "in review" if issue.status == REVIEW else "rejected",
        )
