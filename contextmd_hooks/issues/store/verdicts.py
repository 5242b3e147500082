"""What a person decides about an issue: closing it, reopening it, and rejecting its work."""

from __future__ import annotations

from ...core import clock
from ...core.errors import Error
from . import branches, epics, notices, roles, store, tracker, transitions
from .comments import Comment
from .model import (
    CLOSED,
    OPEN,
    OPTIONAL_LABEL,
    REVIEW,
    REVIEWER,
    Issue,
)
from .repo import Repo
from .store import Draft

_NO_REASON = "It was reopened from review with no reason given. The comments before this may say why."


def close(repo: Repo, issue: Issue, *, is_done: bool = False) -> Issue:
    """Unless it is said to be done or its work is merged, it is closed as not done."""

    def change(draft: Draft) -> Issue:
        latest = draft.same(issue)
        if latest.status == CLOSED and not (is_done and latest.is_dropped):
            return latest
        transitions.close(latest, is_done=is_done or _needs_no_more_work(draft, latest))
        if latest.is_dropped and draft.unmerged_epic(latest):
            # It is struck from a plan that was never agreed, so the epic does not lack it.
            latest.labels = sorted({*latest.labels, OPTIONAL_LABEL})
        latest.activity_at = clock.stamp()
        draft.put(latest, "close", done=not latest.is_dropped)
        epics.settle_after(draft, latest)
        return latest

    return store.change(repo, change)


def _needs_no_more_work(draft: Draft, issue: Issue) -> bool:
    if issue.type == "epic":
        return bool(draft.children(issue)) and not draft.has_open_children(issue)
    return bool(issue.escalates) or branches.is_merged(draft.repo, issue, branches.tip(draft.repo, issue) or issue.head)


def reopen(repo: Repo, issue: Issue, feedback: str = "") -> Issue:
    """From review, that is a rejection."""

    def change(draft: Draft) -> Issue:
        latest = draft.same(issue)
        if latest.status == REVIEW and latest.head:
            words = feedback or _NO_REASON
            return notices.reject(draft, latest, notices.rejection(draft, latest, latest.head, words))
        if feedback and latest.status == CLOSED:
            notices.explain_reopening(draft, latest, feedback)
        elif feedback:
            tracker.add_comment(draft, latest, feedback)
        return _open_again(draft, latest, "reopen")

    return store.change(repo, change)


def take_back(repo: Repo, issue: Issue, role: str) -> Issue:
    """Open an issue for `role` because a run is undone, which is no verdict on its work."""

    def change(draft: Draft) -> Issue:
        latest = draft.same(issue)
        if latest.type == "epic" and latest.is_merged:  # otherwise its children would go ahead without a plan
            notices.explain_reopening(draft, latest, "Its plan was undone. Its children are still filed.")
        return _open_again(draft, latest, "undo", role)

    return store.change(repo, change)


def _open_again(draft: Draft, issue: Issue, action: str, role: str = "") -> Issue:
    was = issue.status
    if was == CLOSED and issue.role == REVIEWER:
        role = role or roles.last_author(issue)
    if was == OPEN and role in ("", issue.effective_role):
        return issue
    transitions.apply(issue, transitions.REOPENED, role)
    issue.activity_at = clock.stamp()
    draft.put(issue, action, was=was)
    epics.settle_after(draft, issue)
    return issue


def withdraw_rejections(repo: Repo, issue: Issue, of_its_work: list[Comment], reason: str) -> Issue:
    """Those that still stand, and any earlier ones to whose work the branch has gone back."""

    def change(draft: Draft) -> Issue:
        latest = draft.same(issue)
        wanted = {comment.id for comment in [*latest.standing_notices, *of_its_work]}
        withdrawn = [comment for comment in latest.rejections if comment.id in wanted]
        if not withdrawn or latest.status == CLOSED:
            raise Error(f"Issue {latest.number} has no rejection that still stands.")
        hand_in = latest.hand_in_of(withdrawn[-1].commit)
        if hand_in and latest.status == OPEN:  # it goes on from where the rejection found it
            transitions.apply(
                latest, transitions.REOPENED, roles.after(latest, hand_in.role) or roles.last_author(latest)
            )
        return notices.withdraw(draft, latest, withdrawn, reason)

    return store.change(repo, change)


def reject(repo: Repo, issue: Issue, feedback: str, role: str = "") -> Issue:
    if role and role not in issue.roles:
        raise Error(f"Issue {issue.number} has no {role}. Its roles are: {', '.join(issue.roles)}.")
    if not feedback.strip():
        example = f'context-md issue reject {issue.number} --body "WHAT MUST CHANGE"'
        raise Error("A rejection needs feedback, which is all that the next worker has to go by.", example)

    def change(draft: Draft) -> Issue:
        latest = draft.same(issue)
        if not transitions.allows(latest, transitions.REJECTED):
            fix = f'context-md issue reopen {latest.number} --body "WHAT MUST CHANGE"'
            raise Error(f"Issue {latest.number} is closed, so it is too late to reject its work.", fix)
        commit = latest.head if latest.status == REVIEW else branches.unmerged_work(repo, latest)
        if not commit and latest.claim is None:  # a worker in another clone pushes nothing until it hands in
            fix = f'context-md issue comment {latest.number} --body "TEXT"'
            raise Error(f"Issue {latest.number} has no work to reject.", fix)
        return notices.reject(draft, latest, notices.rejection(draft, latest, commit, feedback, role=role))

    return store.change(repo, change)
