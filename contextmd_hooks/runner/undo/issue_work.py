"""Where the work of a run's issues is now, and opening them again."""

from __future__ import annotations

from ...core.errors import Error
from ...core.git import clean_environment
from ...issues.lifecycle import detect_merge
from ...issues.store import store, verdicts
from ...issues.store.model import CLOSED, Issue
from ...issues.store.repo import Repo
from ...issues.worktrees import creation
from ..record.entries import SessionEntry


class IssueWork:
    def __init__(self, worktree: str, sessions: list[SessionEntry]) -> None:
        """Raises an Error, before anything has changed, if one of their issues cannot be taken back."""
        self._repo = Repo(worktree)
        detect_merge.notice(self._repo, *store.read_all(self._repo))  # a person may have merged one
        snapshot = store.read(self._repo)
        self._issues: dict[str, Issue] = {}
        for session in sessions:
            issue = snapshot.by_uid(session.subject.issue_uid)
            if issue is None:
                raise Error(f"Issue {session.subject.issue} of session {session.number} no longer exists.")
            if issue.claim and issue.claim.clone != self._repo.clone_id:
                raise Error(f"Issue {issue.number} is now claimed by {issue.claim.owner}, in another clone.")
            if _was_merged(issue):
                self._checkout_of_base(issue)
            self._issues[issue.uid] = issue
        self._worktrees: dict[str, str] = {}

    def folder_of(self, session: SessionEntry) -> str:
        """The base's checkout once its issue is merged, and until then the issue's worktree, which is made if need be."""
        issue = self._issues[session.subject.issue_uid]
        was_put_in_the_base = session.place and session.place != session.subject.worktree
        if was_put_in_the_base:
            return session.place
        if _was_merged(issue):
            return self._checkout_of_base(issue)
        if issue.uid not in self._worktrees:
            self._worktrees[issue.uid] = creation.create_or_reuse(self._repo, issue, clean_environment()).worktree.path
        return self._worktrees[issue.uid]

    def reopen(self, sessions: list[SessionEntry]) -> list[int]:
        """Returns the numbers of the issues that had been handed in. One that a person closed unmerged stays closed."""
        snapshot = store.read(self._repo)
        reopened = []
        latest_first = sorted(sessions, key=lambda session: -session.number)
        first_roles = {session.subject.issue_uid: session.subject.role for session in latest_first}
        for uid, role in first_roles.items():
            issue = snapshot.same(self._issues[uid])
            if issue.status != CLOSED or _was_merged(issue):
                was = issue.status
                if verdicts.take_back(self._repo, issue, role).status != was:
                    reopened.append(issue.number)
        return sorted(reopened)

    def _checkout_of_base(self, issue: Issue) -> str:
        base = self._repo.base_of(issue).name
        folder = self._repo.checkout_of(base)
        if not folder:
            raise Error(f"Issue {issue.number} is merged into {base}, which is not checked out.", f"git switch {base}")
        return folder


def _was_merged(issue: Issue) -> bool:
    return issue.certificate is not None and (issue.status == CLOSED or (issue.type == "epic" and issue.is_merged))
