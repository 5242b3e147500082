"""Which roles an issue goes through, and in what order. It does no I/O."""

from __future__ import annotations

from .model import ENGINEER, REVIEWER, Issue


def after(issue: Issue, role: str) -> str:
    """The role that follows one which has handed in its work. Empty if that was the last."""
    if role == REVIEWER:
        role = last_author(issue)
    planned = issue.roles
    if role in planned[:-1]:
        return planned[planned.index(role) + 1]
    if role in planned or role == ENGINEER:
        return ""
    # A person's --role stands in for an issue's only role. Under a run, the labels or the type have changed meanwhile.
    is_a_runs = issue.claim is not None and bool(issue.claim.pid)
    return planned[-1] if len(planned) > 1 or is_a_runs or issue.type == "feature" else ""


def last_author(issue: Issue) -> str:
    """The role whose work was handed in last. A review is not such work."""
    for hand_in in reversed(issue.hand_ins):
        if hand_in.role != REVIEWER:
            return hand_in.role
    return issue.roles[-1] if issue.effective_role == REVIEWER else issue.effective_role


def author_of(issue: Issue, commit: str) -> str:
    """The role to which this commit goes back. It may never have been handed in."""
    hand_in = issue.hand_in_of(commit)
    role = hand_in.role if hand_in else issue.effective_role
    return last_author(issue) if role == REVIEWER else role


def owing(issue: Issue) -> str:
    """The first role that has a rejection to mend. Empty if none has."""
    owed = {comment.notice.role for comment in issue.standing_notices if comment.notice}
    return next((role for role in issue.roles if role in owed), "")


def is_built_after_a_design(issue: Issue) -> bool:
    """Also if the labels have dropped the design since it was handed in."""
    return issue.roles[-1] == ENGINEER and (
        len(issue.roles) > 1 or (bool(design_of(issue)) and issue.type == "feature")
    )


def design_of(issue: Issue) -> str:
    """The latest commit that a role before the engineer has handed in."""
    return next((each.commit for each in reversed(issue.hand_ins) if each.role not in (ENGINEER, REVIEWER)), "")
