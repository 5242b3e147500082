"""Handing an issue's work in: the gate, the push, and the move to review."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from ...core import clock, text
from ...core.errors import Error
from ..gate import deliverables, gate
from ..sharing import branch_sync, claims
from ..store import changes, notices, registry, roles, store, texts, transitions
from ..store.checklist import Gate
from ..store.comments import FAILED_MERGE
from ..store.hand_ins import Change, HandIn, Review
from ..store.model import CLOSED, REVIEW, REVIEWER, Issue
from ..store.repo import Repo
from ..store.store import Draft
from ..worktrees import removal
from ..worktrees.removal import Removal
from . import sync

_LONGEST_SUMMARY = 1500


class Account(NamedTuple):
    """What a run adds to a hand-in."""

    to_merge: bool = False
    summary: str = ""
    test_reasons: str = ""
    review: Review | None = None


@dataclass
class Completion:
    issue: Issue
    gate: Gate
    pushed: bool = False
    # None if the issue has no worktree, or its gate failed.
    removal: Removal | None = None


def complete(
    repo: Repo, issue: Issue, account: Account, *, force: bool = False, env: dict[str, str] | None = None
) -> Completion:
    _require_completable(repo, issue)

    # The gate is run here and not left to pre-push, because a new worktree may run no git hooks at all.
    result = gate.run(repo, issue, env=env)
    if not result.passed:
        return Completion(issue, result)

    if repo.remote:
        claims.renew(repo, issue)  # a worker that has lost its lease must not push over its successor
        branch_sync.push_one(repo, issue, result.commit)

    change = changes.measure(repo, issue, result.commit)
    handed_in = claims.change(repo, issue, lambda draft: _hand_in(draft, issue, result, account, change))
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


def _hand_in(draft: Draft, issue: Issue, result: Gate, account: Account, change: Change) -> Issue:
    """Put the issue in review, or open it for its next role, or for its last again if a review rejects the work."""
    latest = claims.holding(draft, issue)
    earlier = latest.hand_in_of(result.commit)
    # The wish of an earlier run covers the mending of its merge, and no other new work.
    is_still_wanted = latest.awaiting_merge and bool(earlier or latest.standing(FAILED_MERGE))
    latest.head = result.commit
    latest.change = change
    latest.activity_at = clock.stamp()
    latest.add_hand_in(
        HandIn(
            role=result.role,
            commit=result.commit,
            summary=_for_the_store(account.summary),
            test_reasons=_for_the_store(account.test_reasons),
            review=account.review,
            warning=result.warning or (earlier.warning if earlier else ""),
        )
    )
    if latest.certificate and latest.certificate.commit == result.commit:
        latest.certificate = None  # that merge was undone, and the next must be noticed
    if latest.github:
        latest.github.pull_request = 0  # the one that it had may be closed

    reviews_another_role = result.role == REVIEWER and latest.roles != (REVIEWER,)
    if reviews_another_role and deliverables.rejects(draft.repo, latest, result.commit):
        feedback = text.clip(deliverables.feedback(draft.repo, latest, result.commit), texts.MAX_BODY // 2)
        return notices.reject(draft, latest, notices.rejection(draft, latest, result.commit, feedback), role=REVIEWER)

    next_role = roles.owing(latest) or roles.after(latest, result.role)
    if next_role:
        transitions.apply(latest, transitions.PASSED_ON, next_role)
        return draft.put(latest, "pass on", role=result.role, commit=result.commit, to=next_role)

    transitions.hand_in(latest, result.role, (account.to_merge or is_still_wanted) and not latest.doubt)
    return draft.put(latest, "complete", role=result.role, commit=result.commit)


def _for_the_store(words: str) -> str:
    return text.clip(texts.cleaned(texts.as_unicode(words.strip())), _LONGEST_SUMMARY)


def _remove_worktree(repo: Repo, issue: Issue, force: bool) -> Removal | None:
    worktree = registry.read(repo).of(issue.uid)
    if worktree is None:
        return None
    # An issue may be open again. Its commits are handed in all the same, so they must not keep the worktree.
    in_review = issue.model_copy(update={"status": REVIEW})
    return removal.remove(repo, in_review, worktree, force)
