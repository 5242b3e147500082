"""An issue has one assignee here, and may have ten on GitHub. Ours is one of those, and the others are left alone."""

from __future__ import annotations

import re

from ..store.model import GitHubLink, Issue

_LOGIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*(?:\[bot\])?")


def login_of(issue: Issue) -> str:
    """Empty if its assignee cannot be a login, as a full name cannot."""
    return issue.assignee if _LOGIN.fullmatch(issue.assignee) else ""


def is_among(login: str, logins: list[str]) -> bool:
    return login.lower() in [other.lower() for other in logins]


def is_unsent(issue: Issue) -> bool:
    return issue.github is not None and login_of(issue).lower() != issue.github.assignee.lower()


def after_their_change(link: GitHubLink, theirs: list[str]) -> str:
    """Who takes the place of `link.assignee`, now that GitHub has `theirs`. It may be the same, or nobody."""
    if is_among(link.assignee, theirs):
        return link.assignee
    added = [login for login in theirs if not is_among(login, link.assignees)]
    if added:
        return added[0]
    was_removed = is_among(link.assignee, link.assignees)
    if was_removed:
        return theirs[0] if theirs else ""
    return link.assignee
