"""Who is working on an issue.

A run's claim is a lease, which is taken, renewed and given up on the remote, so that every clone
agrees on it. A person's claim is made in the clone, and travels with the next sync.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import TypeVar

from ...core import clock, process_info
from ...core.errors import Error
from ..store import store
from ..store.model import CLOSED, IN_PROGRESS, OPEN, Claim, Issue
from ..store.repo import Repo
from ..store.store import Draft
from . import exchange

DIED = "its worker died"
T = TypeVar("T")


class Taken(Error):
    """Someone else has the issue."""


def is_dead(repo: Repo, claim: Claim) -> bool:
    if claim.pid and claim.clone == repo.clone_id and not process_info.alive(claim.pid):
        return True
    return "" < claim.expires < clock.stamp()


def _lease_end(repo: Repo) -> str:
    return clock.stamp(time.time() + repo.settings["run.lease_seconds"])


def change(repo: Repo, issue: Issue, edit: Callable[[Draft], T]) -> T:
    """Change an issue's claim, on the remote if it is a lease: this clone's copy may not show the last renewal."""
    return (exchange.change if issue.claim and issue.claim.expires else store.change)(repo, edit)


def take(draft: Draft, issue: Issue, role: str, for_run: bool) -> Issue:
    repo, issue = draft.repo, draft.same(issue)
    if issue.status == CLOSED:
        raise Taken(f"Issue {issue.number} is closed.", f"context-md issue reopen {issue.number}")
    held = issue.claim if issue.claim and not is_dead(repo, issue.claim) else None
    if held and (for_run or held.pid or held.clone != repo.clone_id):
        raise Taken(
            f"Issue {issue.number} is claimed by {held.owner}, since {held.since}.",
            f"To free it: context-md issue reopen {issue.number}",
        )
    if for_run and not (issue.vetted if issue.claim else draft.is_ready(issue)):
        raise Taken(f"Issue {issue.number} is no longer ready.")
    role = role or issue.effective_role
    if held and role == issue.role:
        return issue
    if issue.claim and not held:
        give_up(draft, issue, DIED)
    issue.claim = Claim(uid=issue.uid, owner=repo.user, clone=repo.clone_id)
    if for_run:
        issue.claim.pid, issue.claim.expires = os.getpid(), _lease_end(repo)
    issue.set_aside = ""
    issue.status, issue.role, issue.activity_at = IN_PROGRESS, role, clock.stamp()
    return draft.put(issue, "claim", role=role)


def holding(snapshot: store.Snapshot, issue: Issue) -> Issue:
    """The latest copy of an issue, provided that the claim we know of is still the one it has."""
    latest = snapshot.same(issue)
    if (latest.claim and latest.claim.id) != (issue.claim and issue.claim.id):
        holder = f"{latest.claim.owner} has it now" if latest.claim else f"it is {latest.status} now"
        raise Taken(f"The claim on issue {latest.number} was lost: {holder}. The work is kept on {issue.branch}.")
    return latest


def renew(repo: Repo, issue: Issue) -> Issue:
    """Extend a lease, or raise Taken. This is not activity: a worker can be alive and still be stuck."""

    def edit(draft: Draft) -> Issue:
        latest = holding(draft, issue)
        if latest.claim and latest.claim.expires:
            latest.claim.expires = _lease_end(repo)
            draft.put(latest, "renew")
        return latest

    return change(repo, issue, edit)


def give_up(draft: Draft, issue: Issue, why: str) -> Issue:
    issue.claim = None
    issue.status = OPEN if issue.status == IN_PROGRESS else issue.status
    return draft.put(issue, "release", why=why, role=issue.effective_role)


def release(repo: Repo, issue: Issue, why: str) -> None:
    def edit(draft: Draft) -> Issue:
        return give_up(draft, holding(draft, issue), why)

    try:
        if issue.claim:
            holding(store.read(repo), issue)
            change(repo, issue, edit)
    except Error:
        pass  # it is not ours to release; or the remote is out of reach, and the lease will run out by itself


def release_dead(repo: Repo) -> list[Issue]:
    def dead(snapshot: store.Snapshot) -> list[Issue]:
        return [issue for issue in snapshot.all() if issue.claim and is_dead(repo, issue.claim)]

    elsewhere = any(issue.claim and issue.claim.clone != repo.clone_id for issue in dead(store.read(repo)))
    return (exchange.change if elsewhere else store.change)(
        repo, lambda draft: [give_up(draft, issue, DIED) for issue in dead(draft)]
    )
