"""Handing an issue's work in: the gate, the push, and the move to review."""

from __future__ import annotations

from dataclasses import dataclass

from ..core import clock
from ..core.errors import Error
from ..core.git import complaint
from . import claims, deliverables, gate, registry, removal, store
from .model import CLOSED, OPEN, REVIEW, Gate, Issue
from .removal import Removal
from .repo import Repo
from .store import Draft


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
        push(repo, issue, commit)
        result.pushed = True
    rejected = role == "reviewer" and deliverables.rejects(repo, issue, commit)

    def hand_in(draft: Draft) -> Issue:
        latest = claims.holding(draft, issue)
        latest.status, latest.role = (OPEN, "") if rejected else (REVIEW, role)
        latest.claim, latest.head, latest.awaiting_merge, latest.activity_at = None, commit, to_merge, clock.stamp()
        return draft.put(latest, "reject" if rejected else "complete", role=role, commit=commit)

    result.issue = store.change(repo, hand_in)
    if worktree := registry.read(repo).of(issue.uid):
        result.removal = removal.remove(repo, result.issue.model_copy(update={"status": REVIEW}), worktree, force)
    return result


def push(repo: Repo, issue: Issue, commit: str) -> None:
    ref = f"refs/heads/{issue.branch}"
    done = repo.git.run("push", "--quiet", repo.remote, f"{commit}:{ref}", timeout=3600)
    # A reopened issue starts afresh. What it replaces on the remote is the work that was squashed into the base.
    if done.returncode and issue.certificate and b"[rejected]" in done.stderr:
        lease = f"--force-with-lease={ref}:{issue.certificate.commit}"
        done = repo.git.run("push", "--quiet", lease, repo.remote, f"{commit}:{ref}", timeout=3600)
    if done.returncode:
        raise Error(
            f"The gate passed, but {issue.branch} could not be pushed: {complaint(done)}",
            f"Nothing is lost. When that is mended: context-md subagent complete {issue.number}",
        )
