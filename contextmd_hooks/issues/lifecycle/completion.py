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
    removal: Removal | None = None


def complete(
    repo: Repo, issue: Issue, *, force: bool = False, to_merge: bool = False, env: dict[str, str] | None = None
) -> Completion:
    """The gate is run here and not left to pre-push, since a new worktree may run no git hooks at all."""
    if issue.status == CLOSED:
        raise Error(f"Issue {issue.number} is closed.")
    if issue.claim and issue.claim.clone != repo.clone_id:
        raise claims.Taken(
            f"Issue {issue.number} is claimed by {issue.claim.owner} in another clone. Your work is kept."
        )
    result = Completion(issue, gate.run(repo, issue, env=env))
    if not result.gate.passed:
        return result
    commit, role = result.gate.commit, result.gate.role
    if repo.remote:
        claims.renew(repo, issue)  # a worker that has lost its lease must not push over its successor
        branch_sync.push_one(repo, issue, commit)
        result.pushed = True
    rejected = role == "reviewer" and deliverables.rejects(repo, issue, commit)

    def hand_in(draft: Draft) -> Issue:
        latest = claims.holding(draft, issue)
        latest.status, latest.role = (OPEN, "") if rejected else (REVIEW, role)
        latest.claim, latest.head, latest.awaiting_merge, latest.activity_at = None, commit, to_merge, clock.stamp()
        if latest.certificate and latest.certificate.commit == commit:
            latest.certificate = None  # that merge was undone, and the next must be noticed
        if latest.github:
            latest.github.pull_request = 0  # the one that it had may be closed
        return draft.put(latest, "reject" if rejected else "complete", role=role, commit=commit)

    result.issue = claims.change(repo, issue, hand_in)
    if worktree := registry.read(repo).of(issue.uid):
        result.removal = removal.remove(repo, result.issue.model_copy(update={"status": REVIEW}), worktree, force)
    return result


def announce(repo: Repo, done: Completion, say: sync.Say) -> list[str]:
    """Let the team know of work that was handed in. Returns the pull requests that this opened."""
    requests, before = sync.after_change(repo, say).pull_requests, done.issue
    done.issue = store.read(repo).same(before)
    if done.issue.branch != before.branch and (refusal := branch_sync.publish_handed_in(repo, done.issue)):
        say(f"{done.issue.branch} is not pushed under its new name: {refusal}")
    return requests
