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
from ..store import store, transitions
from ..store.model import CLOSED, Claim, Issue
from ..store.repo import Repo
from ..store.store import Draft
from . import exchange

DIED = "its worker died"
T = TypeVar("T")


class Taken(Error):
    """Someone else has the issue."""


def is_dead(repo: Repo, claim: Claim) -> bool:
    """Whether its process has ended, which only its own clone can tell, or its lease has run out."""
    if claim.pid and claim.clone == repo.clone_id and not process_info.alive(claim.pid):
        return True
    return bool(claim.expires) and claim.expires < clock.stamp()


def _lease_end(repo: Repo) -> str:
    return clock.stamp(time.time() + repo.settings["run.lease_seconds"])


def change(repo: Repo, issue: Issue, edit: Callable[[Draft], T]) -> T:
    """Change an issue's claim. A lease is changed on the remote, as this clone's copy may lack the last renewal."""
    if issue.claim and issue.claim.expires:
        return exchange.change(repo, edit)
    return store.change(repo, edit)


def take(draft: Draft, issue: Issue, role: str, for_run: bool) -> Issue:
    """Claim an issue for this clone, or raise Taken."""
    repo = draft.repo
    issue = draft.same(issue)
    if issue.status == CLOSED:
        raise Taken(f"Issue {issue.number} is closed.", f"context-md issue reopen {issue.number}")

    role = role or issue.effective_role
    if issue.claim and not is_dead(repo, issue.claim):
        _refuse_unless_own(repo, issue, issue.claim, for_run)
        if role == issue.role:
            return issue
    else:
        if for_run and not _may_run(draft, issue):
            raise Taken(f"Issue {issue.number} is no longer ready.")
        if issue.claim:
            _give_up(draft, issue, DIED)

    transitions.claim(issue, _new_claim(repo, issue, for_run), role)
    issue.activity_at = clock.stamp()
    return draft.put(issue, "claim", role=role)


def _refuse_unless_own(repo: Repo, issue: Issue, claim: Claim, for_run: bool) -> None:
    """A live claim can be taken again only by a person, and only if a person made it in this clone."""
    if for_run or claim.pid or claim.clone != repo.clone_id:
        raise Taken(
            f"Issue {issue.number} is claimed by {claim.owner}, since {claim.since}.",
            f"To free it: context-md issue reopen {issue.number}",
        )


def _may_run(draft: Draft, issue: Issue) -> bool:
    """An issue with a dead claim does not count as ready, but a run may take it over if its text is approved."""
    if issue.claim:
        return issue.vetted
    return draft.is_ready(issue)


def _new_claim(repo: Repo, issue: Issue, for_run: bool) -> Claim:
    claim = Claim(uid=issue.uid, owner=repo.user, clone=repo.clone_id)
    if for_run:
        claim.pid = os.getpid()
        claim.expires = _lease_end(repo)
    return claim


def holding(snapshot: store.Snapshot, issue: Issue) -> Issue:
    """The latest copy of an issue, provided that the claim we know of is still the one it has."""
    latest = snapshot.same(issue)
    if _claim_id(latest) == _claim_id(issue):
        return latest
    now = f"it is {latest.status} now"
    if latest.claim:
        now = f"{latest.claim.owner} has it now"
    raise Taken(f"The claim on issue {latest.number} was lost: {now}. The work is kept on {issue.branch}.")


def _claim_id(issue: Issue) -> str | None:
    return issue.claim.id if issue.claim else None


def renew(repo: Repo, issue: Issue) -> Issue:
    """Extend a lease, or raise Taken. This is not activity: a worker can be alive and still be stuck."""

    def edit(draft: Draft) -> Issue:
        latest = holding(draft, issue)
        if latest.claim and latest.claim.expires:
            latest.claim.expires = _lease_end(repo)
            draft.put(latest, "renew")
        return latest

    return change(repo, issue, edit)


def _give_up(draft: Draft, issue: Issue, why: str) -> Issue:
    transitions.apply(issue, transitions.RELEASED)
    return draft.put(issue, "release", why=why, role=issue.effective_role)


def release(repo: Repo, issue: Issue, why: str) -> None:
    def edit(draft: Draft) -> Issue:
        return _give_up(draft, holding(draft, issue), why)

    if not issue.claim:
        return
    try:
        holding(store.read(repo), issue)  # spares asking the remote about a claim that is known to be lost
        change(repo, issue, edit)
    except Error:
        pass  # it is not ours to release; or the remote is out of reach, and the lease will run out by itself


def release_dead(repo: Repo) -> list[Issue]:
    """Free every issue whose worker has died, and return them."""

    def edit(draft: Draft) -> list[Issue]:
        return [_give_up(draft, issue, DIED) for issue in _with_dead_claims(draft)]

    for issue in _with_dead_claims(store.read(repo)):
        # Another clone may have renewed its lease since the last sync, which only the remote knows.
        if issue.claim and issue.claim.clone != repo.clone_id:
            return exchange.change(repo, edit)
    return store.change(repo, edit)


def _with_dead_claims(snapshot: store.Snapshot) -> list[Issue]:
    return [issue for issue in snapshot.all() if issue.claim and is_dead(snapshot.repo, issue.claim)]
