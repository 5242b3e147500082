"""Doing one claimed issue: its worktree, its sessions, its gate and its merge."""

from __future__ import annotations

import fnmatch
import os
import tempfile

from ...claude import command_line, launcher, login, permissions
from ...core import fastjson, files, paths, text
from ...core.errors import Error
from ...core.git import clean_environment
from ...core.redact import secret_variable
from ...issues.gate import design, gate, original_tests, rejections
from ...issues.lifecycle import base_branch, completion, merging, sync
from ...issues.sharing import branch_sync, claims
from ...issues.store import body, branches, notices, roles, store
from ...issues.store.checklist import FAILED
from ...issues.store.comments import FAILED_MERGE, REJECTION
from ...issues.store.model import OPEN, REVIEW, Issue
from ...issues.store.registry import Worktree
from ...issues.store.repo import Base, Repo
from ...issues.worktrees import creation, deny_rules, provision
from ..assignment import Assignment
from ..first_look import Gated
from ..job import Job
from ..journal import JournalFile
from ..record.entries import Subject
from ..results import IN_REVIEW, SET_ASIDE, UNFINISHED, UNVERIFIED, VERIFIED, Ending
from ..run import Run
from .escort import IssueEscort
from .lease import Lease

_GATE_TIMEOUT_SECONDS = 3600
# In the worktree.
_GATE_REPORT = f"{paths.AGENT_CONTEXT}/gate.json"


def _environment(run: Run) -> dict[str, str]:
    """Ours, less what looks secret, other than Claude Code's own login and what `run.pass_env` names."""
    for_the_login = login.variable_patterns(run.start_dir, run.options.arguments)
    allowed = [*for_the_login, "CONTEXTMD_*", *run.settings["run.pass_env"]]
    env = {}
    for name, value in clean_environment().items():
        is_allowed = any(fnmatch.fnmatchcase(name, pattern) for pattern in allowed)
        if is_allowed or not secret_variable(name, value):
            env[name] = value
    return env


class ComesBack(Exception):
    """The issue has left this job without a result. If it is ready, the run takes it as it would any other."""


class Asks(Exception):
    """Its worker's question is on the issue, which waits for an answer."""


class Worker:
    """An Error raised by a method says why the issue is set aside."""

    def __init__(self, run: Run, repo: Repo) -> None:
        self._run = run
        self._repo = repo
        self._env = _environment(run)

    def share(self) -> None:
        """Sync the issues, if the repository shares them."""
        sync.after_change(self._repo, self._warn)

    def _warn(self, remark: str) -> None:
        self._run.note(f"warning: {remark}")

    def work_on(self, issue: Issue, label: str) -> Ending:
        with Lease(self._repo, issue) as lease:
            missing = self._fetch_work_from_other_clones(issue)
            if missing:
                detail = f"waits for the merge of #{missing[0]}, made in another clone, to reach this one"
                return Ending(UNFINISHED, detail)
            completed, ending = self._work_in_worktree(issue, label, lease)
        if completed.status == OPEN:
            raise ComesBack(f"its {issue.effective_role} is done, and its {completed.effective_role} is next")
        merged = self.merge_if_asked(completed)

        status = merged.status if ending.status == VERIFIED else UNVERIFIED
        remarks = [ending.detail] if completed.doubt in ending.detail else [completed.doubt, ending.detail]
        remark = "; ".join(filter(None, remarks))
        return Ending(status, f"{merged.detail}: {remark}" if remark else merged.detail)

    def merge_if_asked(self, issue: Issue) -> Ending:
        """The last step for an issue that is completed."""
        if self._run.options.merge and issue.awaiting_merge:
            detail = self._merge(issue)
        else:
            detail = IN_REVIEW
        return Ending(VERIFIED if issue.is_checked else UNVERIFIED, detail)

    def _merge(self, issue: Issue) -> str:
        try:
            merging.Merger(self._repo, issue, self._env, self._warn, is_attended=False).merge()
        except merging.Held as held:
            status = store.read(self._repo).same(issue).status
            if status == OPEN:
                raise ComesBack(f"it was not merged, as {held.fact}") from None
            return f"{IN_REVIEW}, as {held.fact}" if status == REVIEW else f"not merged, as {held.fact}"
        return "merged"

    def _fetch_work_from_other_clones(self, issue: Issue) -> list[int]:
        """Returns the dependencies whose merges have not arrived."""
        if not self._repo.remote:
            return []
        branch_sync.pull_one(self._repo, issue)
        return base_branch.fetch_dependencies(self._repo, issue)

    def _work_in_worktree(self, claimed: Issue, label: str, lease: Lease) -> tuple[Issue, Ending]:
        if self._repo.settings["mode"] == "github":
            self.share()
        claimed = self._with_rejected_work_identified(claimed)
        spawned = creation.create_or_reuse(self._repo, claimed, self._env)
        folder = spawned.worktree.path
        # The claim is the one that was taken, whatever a sync has brought since.
        issue = spawned.issue.model_copy(update={"claim": claimed.claim})
        if not claims.holding(store.read(self._repo), issue).vetted:
            raise Error("its author has changed the text since it was approved")
        for warning in spawned.warnings:
            self._run.note(f"warning: #{issue.number}: {warning}")

        escort = IssueEscort(self._run, self._repo, issue, folder)
        with tempfile.TemporaryDirectory(prefix="contextmd-") as scratch:
            assignment = self._assignment(issue, label, lease, spawned.worktree, scratch)
            assignment.escort = escort
            ending = Job(assignment).work()
        if ending.status == SET_ASIDE and escort.post_question():
            raise Asks(ending.detail)
        if ending.status == SET_ASIDE:
            raise Error(f"{ending.detail} Its work is in {folder}.")
        if ending.approved_tests:
            original_tests.approve(self._repo, issue, branches.tip(self._repo, issue), ending.approved_tests)
        assignment.journal.delete()
        return self._complete(issue, folder, escort.account()), ending

    def _with_rejected_work_identified(self, claimed: Issue) -> Issue:
        if not claimed.standing(REJECTION):
            return claimed
        work = branches.unmerged_work(self._repo, claimed)
        latest = store.change(
            self._repo, lambda draft: notices.identify_rejected_work(draft, draft.same(claimed), work)
        )
        return claimed.model_copy(update={"comments": latest.comments})

    def _assignment(self, issue: Issue, label: str, lease: Lease, worktree: Worktree, scratch: str) -> Assignment:
        folder = worktree.path
        task = text.prompt("issue-task", number=issue.number, uid=issue.uid[:8], role=issue.effective_role)
        subject = Subject(
            label, task, folder, folder, issue.uid, issue=issue.number, issue_uid=issue.uid, role=issue.effective_role
        )
        return Assignment(
            self._run,
            JournalFile(folder, issue.uid),
            subject,
            until=f"{launcher.command()} validate {issue.number} --dod --report {_GATE_REPORT}",
            gated=self._gated(issue, folder),
            arguments=self._arguments(folder, scratch),
            env=provision.environment(self._env, issue, worktree.slot),
            timeout=_GATE_TIMEOUT_SECONDS,
            stop_reason=lease.stop_reason,
        )

    def _arguments(self, folder: str, scratch: str) -> list[str]:
        """Claude Code takes only one `--settings`, so the user's and our deny rules go in together."""
        given = self._run.options.arguments
        theirs = command_line.settings(given, self._run.start_dir)
        if not theirs:
            return deny_rules.arguments(self._repo, folder) + command_line.without("--settings", given)
        # They may hold a key, which any user of the machine could read on a command line.
        path = os.path.join(scratch, "settings.json")
        settings = permissions.with_deny_rules(theirs, deny_rules.rules(self._repo, folder))
        files.write_atomic(path, fastjson.pretty(settings), mode=0o600)
        return ["--settings", path, *command_line.without("--settings", given)]

    def _gated(self, issue: Issue, folder: str) -> Gated:
        base = self._repo.base_of(issue)
        comments = [f"Comment by {comment.signature}:\n{comment.body}" for comment in issue.comments if comment.trusted]
        heading = f"Issue {issue.number}, to be done by its {issue.effective_role}: {issue.title}"
        criteria = [entry.text for entry in body.parse(issue.body).entries(body.CRITERIA)]
        return Gated(
            report=os.path.join(folder, _GATE_REPORT),
            is_known_to_fail=self._is_known_to_fail(issue, base),
            request="\n\n".join([heading, issue.body, *comments]),
            base=base.name,
            # An epic's criteria are met by its children, and a feature's by its last role.
            criteria=criteria if issue.type != "epic" else [],
            is_reviewed=not roles.after(issue, issue.effective_role),
        )

    def _is_known_to_fail(self, issue: Issue, base: Base) -> bool:
        tip = branches.tip(self._repo, issue)
        if not branches.adds_to(self._repo, tip, base.tip) or issue.standing(FAILED_MERGE):
            return True
        if any(item.state == FAILED for item in design.items(self._repo, issue, issue.effective_role, tip, base)):
            return True
        return bool(rejections.of_work(self._repo, issue, tip))

    def _complete(self, issue: Issue, folder: str, account: completion.Account) -> Issue:
        done = completion.complete(self._repo, issue, account, env=self._env)
        if not done.gate.passed:
            raise Error(f"it fails its gate ({gate.summary(done.gate)})")
        if done.removal and not done.removal.removed:
            self._run.note(f"{folder} is kept: {done.removal.reason}")
        return done.issue
