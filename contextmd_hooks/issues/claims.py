"""Who is working on an issue."""

from __future__ import annotations

import os
import time

from ..core import clock, process
from ..core.errors import Error
from . import store
from .model import CLOSED, IN_PROGRESS, OPEN, Claim, Issue
from .repo import Repo
from .store import Draft


class Taken(Error):
    """Someone else has the issue."""


def is_dead(repo: Repo, claim: Claim) -> bool:
    if claim.pid and claim.clone == repo.clone_id and not process.alive(claim.pid):
        return True
    return "" < claim.expires < clock.stamp()


def lease_end(repo: Repo) -> str:
    return clock.stamp(time.time() + repo.settings["run.lease_seconds"])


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
    if for_run and not issue.claim and not draft.is_ready(issue):
        raise Taken(f"Issue {issue.number} is no longer ready.")
    role = role or issue.effective_role
    if held and role == issue.role:
        return issue
    issue.claim = Claim(uid=issue.uid, owner=repo.user, clone=repo.clone_id)
    if for_run:
        issue.claim.pid, issue.claim.expires = os.getpid(), lease_end(repo)
    issue.status, issue.role, issue.activity_at = IN_PROGRESS, role, clock.stamp()
    return draft.put(issue, "claim", role=role)


def holding(draft: Draft, issue: Issue) -> Issue:
    """The latest copy of an issue, provided that the claim we know of is still the one it has."""
    latest = draft.same(issue)
    if (latest.claim and latest.claim.id) != (issue.claim and issue.claim.id):
        holder = f"{latest.claim.owner} has it now" if latest.claim else f"it is {latest.status} now"
        raise Taken(f"The claim on issue {latest.number} was lost: {holder}. The work is kept on {issue.branch}.")
    return latest


def give_up(draft: Draft, issue: Issue, why: str) -> Issue:
    issue.claim = None
    issue.status = OPEN if issue.status == IN_PROGRESS else issue.status
    return draft.put(issue, "release", why=why)


def release(repo: Repo, issue: Issue, why: str) -> None:
    try:
        store.change(repo, lambda draft: give_up(draft, holding(draft, issue), why) if issue.claim else None)
    except Taken:
        pass  # it is not ours to release


def release_dead(repo: Repo) -> list[Issue]:
    def edit(draft: Draft) -> list[Issue]:
        return [give_up(draft, i, "its worker died") for i in draft.all() if i.claim and is_dead(repo, i.claim)]

    return store.change(repo, edit)
