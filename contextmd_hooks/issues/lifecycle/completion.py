"""Handing an issue's work in: the gate, the push, and the move to review."""

from __future__ import annotations

from dataclasses import dataclass

from ...core import clock
from ...core.errors import Error
from ..gate import deliverables, gate
from ..sharing import branch_sync, claims
from ..store import registry, store
from ..store.model import CLOSED, OPEN, REVIEW, Gate, Issue
from ..store.repo import Repo
from ..store.store import Draft
from ..worktrees import removal
from ..worktrees.removal import Removal
from . import sync


@dataclass
class Completion:
    issue: Issue
    gate: Gate
    pushed: bool = False
    # None if the issue has no worktree, or its gate failed.
    removal: Removal | None = None


def complete(
    repo: Repo, issue: Issue, *, force: bool = False, to_merge: bool = False, env: dict[str, str] | None = None
) -> Completion:
    _require_completable(repo, issue)

    # The gate is run here and not left to pre-push, because a new worktree may run no git hooks at all.
    result = gate.run(repo, issue, env=env)
    if not result.passed:
        return Completion(issue, result)

    if repo.remote:
        claims.renew(repo, issue)  # a worker that has lost its lease must not push over its successor
        branch_sync.push_one(repo, issue, result.commit)

    rejected = result.role == "reviewer" and deliverables.rejects(repo, issue, result.commit)
    handed_in = claims.change(repo, issue, lambda draft: _hand_in(draft, issue, result, rejected, to_merge))
    worktree_removal = _remove_worktree(repo, handed_in, force)
    return Completion(handed_in, result, pushed=bool(repo.remote), removal=worktree_removal)


def announce(repo: Repo, done: Completion, say: sync.Say) -> list[str]:
    """Let the team know of work that was handed in. Returns the pull requests that this opened.

    The sync may renumber the issue and rename its branch, so `done.issue` is read again.
    """
    old_branch = done.issue.branch
    outcome = sync.after_change(repo, say)
    done.issue = store.read(repo).same(done.issue)

    if done.issue.branch != old_branch:
        refusal = branch_sync.publish_handed_in(repo, done.issue)
        if refusal:
            say(f"{done.issue.branch} is not pushed under its new name: {refusal}")
    return outcome.pull_requests


def _require_completable(repo: Repo, issue: Issue) -> None:
    if issue.status == CLOSED:
        raise Error(f"Issue {issue.number} is closed.")
    if issue.claim and issue.claim.clone != repo.clone_id:
        owner = issue.claim.owner
        raise claims.Taken(f"Issue {issue.number} is claimed by {owner} in another clone. Your work is kept.")


def _hand_in(draft: Draft, issue: Issue, result: Gate, rejected: bool, to_merge: bool) -> Issue:
    """Put the issue in review, or open it again if its review rejects the work."""
    latest = claims.holding(draft, issue)
    if rejected:
        action = "reject"
        latest.status = OPEN
        latest.role = ""
    else:
        action = "complete"
        latest.status = REVIEW
        latest.role = result.role
    latest.claim = None
    latest.head = result.commit
    latest.awaiting_merge = to_merge and not result.doubt
    latest.activity_at = clock.stamp()

    if latest.certificate and latest.certificate.commit == result.commit:
        latest.certificate = None  # that merge was undone, and the next must be noticed
    if latest.github:
        latest.github.pull_request = 0  # the one that it had may be closed
    return draft.put(latest, action, role=result.role, commit=result.commit)


def _remove_worktree(repo: Repo, issue: Issue, force: bool) -> Removal | None:
    worktree = registry.read(repo).of(issue.uid)
    if worktree is None:
        return None
    # A rejected issue is open again. Its commits are handed in all the same, so they must not keep the worktree.
    in_review = issue.model_copy(update={"status": REVIEW})
    return removal.remove(repo, in_review, worktree, force)
