"""The gated merge of an issue in review, for `issue merge` and `run --merge`."""

from __future__ import annotations

from ...checks.issue_progress import numbered, waiting_reason
from ...core import text
from ...core.errors import Error
from ..gate import gate
from ..sharing import branch_sync, remote
from ..sharing.outcome import Outcome
from ..store import branches, notices, store, transitions
from ..store.checklist import FAILED, ORIGINAL_TESTS, Gate
from ..store.comments import REJECTION
from ..store.model import REVIEW, Issue
from ..store.repo import Base, Repo
from ..store.store import Draft
from . import base_branch, detect_merge, objections, sync
from .base_branch import NotMerged

_TRIES = 20


class Held(NotMerged):
    """A person has had a say in the meantime, or must have one. Nothing has gone wrong."""


class SentBack(NotMerged):
    """It cannot be merged as it is, and is open again for a worker."""

    def __init__(self, fact: str, conflicts: list[str], result: Gate | None = None) -> None:
        super().__init__(fact)
        self.conflicts = conflicts
        self.gate = result


class Merger:
    """Makes the merge commit away from every checkout, gates it in a temporary worktree, then moves the base to it."""

    def __init__(self, repo: Repo, issue: Issue, env: dict[str, str], say: sync.Say, *, is_attended: bool) -> None:
        """`is_attended` says that a person has asked for it, and so answers for changed tests and missing work."""
        self._repo = repo
        self._issue = issue
        self._env = env
        self._say = say
        self._is_attended = is_attended
        self._base = repo.base_of(issue).name
        # Whether the remote's base has the merge too.
        self.is_pushed = False

    def merge(self) -> Issue:
        """Returns the issue as the merge leaves it, or raises NotMerged."""
        with base_branch.lock(self._repo):
            self._require_no_objection()
            base_branch.require_clean_checkout(self._repo, self._base)
            try:
                self._merge_with_retries()
            except SentBack as failure:
                self._send_back(failure)
                raise

            detect_merge.notice(self._repo, store.read(self._repo), self._repo.branches())
            merged = store.read(self._repo).same(self._issue)
        if merged.status == REVIEW:
            raise NotMerged(f"{self._base} holds none of its work, so it is still in review")
        return merged

    def _require_no_objection(self) -> None:
        """A teammate may object at any time, and a gate can take an hour. So this is asked before it and after."""
        outcome = Outcome()
        if sync.has_somewhere_to_sync(self._repo):
            sync.run(self._repo, outcome, self._say, push=False, branches=False)
        for remark in outcome.remarks():
            self._say(remark)

        snapshot = store.read(self._repo)
        latest = snapshot.same(self._issue)
        rejection = latest.standing(REJECTION)
        if latest.status != REVIEW and rejection:
            raise Held(f"{rejection.signature} has rejected it: {text.line(rejection.words, 200)}")
        if latest.status != REVIEW:
            raise Held(f"it is {latest.status.replace('_', ' ')} now")
        if latest.head != self._issue.head:
            raise Held("it has been handed in again", f"Read that first: context-md issue diff {latest.number}")
        if not self._repo.git.has_commit(latest.head):
            raise NotMerged(f"this clone does not have its work, {latest.head[:12]}", "context-md sync")
        if latest.number in outcome.reviews_not_read and latest.github and latest.github.pull_request:
            raise Held("the reviews of its pull request cannot be read")
        self._issue = latest

        objection = objections.apply_rejection(self._repo, latest)
        objection = objection or objections.other_than_rejection(snapshot, latest, self._is_attended)
        if objection:
            raise Held(objection)
        if not self._is_attended:
            self._require_dependencies(snapshot)

    def _require_dependencies(self, snapshot: store.Snapshot) -> None:
        dropped = snapshot.dropped_dependencies(self._issue)
        if dropped:
            self._leave_for_a_person()
            raise Held(f"it depends on {numbered(dropped)}, closed as not done")
        waiting = snapshot.waiting_on(self._issue)
        if waiting:
            raise Held(f"it {waiting_reason(waiting)}")

    def _merge_with_retries(self) -> None:
        for _ in range(_TRIES):
            if self._try_to_merge():
                return
        raise NotMerged(f"{self._base} kept moving on {self._repo.remote}")

    def _try_to_merge(self) -> bool:
        """False if another clone's merge came first."""
        remote_tip = base_branch.catch_up(self._repo, self._base)
        base = self._repo.base_of(self._issue)
        if not branches.adds_to(self._repo, self._issue.head, base.tip):
            return True

        commit = self._merge_commit(base)
        result = gate.run(self._repo, self._issue, commit=commit, env=self._env)
        self._require_no_objection()
        self._require_a_pass(result)

        # The base is pushed only if that publishes nothing but this merge.
        if remote_tip == base.tip and not self._push_base(commit, remote_tip):
            return False
        base_branch.fast_forward(self._repo, self._base, commit)
        return True

    def _merge_commit(self, base: Base) -> str:
        issue = self._issue
        merged = branches.merge_of(self._repo, base.tip, issue.head)
        if merged.conflicts:
            listed = text.line(", ".join(merged.conflicts), 500)
            raise SentBack(f"it conflicts with {base.name} in {listed}", merged.conflicts)
        if not merged.tree:
            raise NotMerged(f"git cannot merge it into {base.name}: {merged.problem}")

        options = []
        if self._repo.git.ask("config", "--bool", "commit.gpgSign") == "true":
            options.append("-S")
        message = f"Merge {issue.branch}\n\n{issue.title}\n".encode()
        git = self._repo.committing()
        return git("commit-tree", *options, "-p", base.tip, "-p", issue.head, merged.tree, stdin=message)

    def _require_a_pass(self, result: Gate) -> None:
        if result.changed_tests and not self._is_attended:
            self._leave_for_a_person()
            raise Held(f"a person must merge it, from outside Claude Code: {result.changed_tests}")
        failed = [item.name for item in result.items if item.state == FAILED]
        if failed == [ORIGINAL_TESTS]:  # under checks.strict; if the tests had to change, no worker could mend it
            raise NotMerged(f"it fails its gate ({gate.summary(result)})")
        if not result.passed:
            raise SentBack(f"merged with {self._base}, it fails its gate ({gate.summary(result)})", [], result)

    def _push_base(self, commit: str, remote_tip: str) -> bool:
        """False if the remote's base has moved on from `remote_tip`."""
        refusal = remote.push_branch(self._repo, self._base, commit)
        if not refusal:
            self.is_pushed = True
            return True
        if remote.tip_of(self._repo, self._base) != remote_tip:
            return False
        if self._issue.github and sync.uses_github(self._repo):  # it gets a pull request instead
            self._leave_for_a_person()
        raise NotMerged(f"{self._repo.remote} refused the merge into {self._base}: {text.line(refusal, 300)}")

    def _leave_for_a_person(self) -> None:
        def edit(draft: Draft) -> None:
            latest = draft.same(self._issue)
            if latest.awaiting_merge:
                transitions.apply(latest, transitions.LEFT_FOR_A_PERSON)
                draft.put(latest, "unmerged")

        store.change(self._repo, edit)

    def _send_back(self, failure: SentBack) -> None:
        def edit(draft: Draft) -> None:
            latest = draft.same(self._issue)
            if transitions.allows(latest, transitions.MERGE_FAILED):
                notices.fail_merge(draft, latest, f"{failure.fact[0].upper()}{failure.fact[1:]}.", failure.conflicts)

        store.change(self._repo, edit)


def as_the_user_means_it(repo: Repo, seen: Issue) -> Issue:
    """The issue for `issue merge`, with its work fetched. `seen` is what this clone had before it synced."""
    issue = store.read(repo).same(seen)
    number = issue.number
    if repo.remote:
        branch_sync.pull_one(repo, issue)
    if seen.status == REVIEW and (issue.status, issue.head) != (REVIEW, seen.head):
        return seen  # a teammate has acted on it, and the merge will say how
    if issue.status != REVIEW:
        fix = "" if issue.closed_at else f"When its work is done: context-md subagent complete {number}"
        raise Error(f"Issue {number} is {issue.status.replace('_', ' ')}, not in review.", fix)
    tip = branches.tip(repo, issue)
    if tip != issue.head and repo.git.is_ancestor(issue.head, tip):
        fix = f"context-md subagent complete {number}"
        raise Error(f"{issue.branch} has commits that were made after it was handed in.", fix)
    return issue
