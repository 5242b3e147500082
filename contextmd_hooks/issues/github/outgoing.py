"""Sending our changes to GitHub. Each is recorded as soon as it is made, so a sync can stop anywhere."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus

from ..rendering import render
from ..sharing import branch_sync
from ..sharing.outcome import Outcome
from ..store import store
from ..store.model import REVIEW, Comment, GitHubLink, Issue
from ..store.repo import Repo
from ..store.store import Draft, Snapshot
from . import data
from .api import GitHub, Refused
from .data import RemoteIssue, Shared
from .incoming import Intake

_LONGEST_COMMENT = 65_536


def pending(snapshot: Snapshot) -> list[Issue]:
    return [
        issue
        for issue in snapshot.all()
        if not issue.github
        or (
            not issue.github.gone
            and (issue.github.synced != data.shared(snapshot, issue) or any(c.unsent for c in issue.comments))
        )
    ]


def amend_link(repo: Repo, issue: Issue, **fields: object) -> None:
    def edit(draft: Draft) -> None:
        if (latest := draft.same(issue)).github:
            latest.github = latest.github.model_copy(update=fields)
            draft.put(latest, "github", **fields)

    store.change(repo, edit)


class Sender:
    def __init__(self, repo: Repo, github: GitHub, outcome: Outcome, trusted: Callable[[data.Written], bool]) -> None:
        self._repo, self._github, self._outcome, self._trusted = repo, github, outcome, trusted

    @contextmanager
    def _sending(self, issue: Issue) -> Iterator[None]:
        try:
            yield
            self._outcome.github_pushed.append(issue.number)
        except Refused as refusal:
            if gone := refusal.status == HTTPStatus.GONE and issue.github:
                amend_link(self._repo, issue, gone=True)
            what = "is gone from GitHub, and is kept here" if gone else "was not synced"
            self._outcome.problems.append(f"issue {issue.number} {what}. {refusal.fact}")

    def changes(self) -> None:
        """New issues go first, since the others may have to name them."""
        for issue in pending(snapshot := store.read(self._repo)):
            if not issue.github:
                with self._sending(issue):
                    self._write(
                        issue, "POST", "issues", data.shared(snapshot, issue) | {"state": "open"}, {"state": "open"}
                    )
        for issue in pending(snapshot := store.read(self._repo)):
            if link := issue.github:
                with self._sending(issue):
                    if (ours := data.shared(snapshot, issue)) != link.synced:
                        self._write(issue, "PATCH", f"issues/{link.number}", ours, link.synced)
                    for comment in issue.comments:
                        if comment.unsent:
                            self._comment(issue, link, comment)

    def _write(self, issue: Issue, method: str, path: str, ours: Shared, there: Shared) -> None:
        fields = {name: value for name, value in ours.items() if value != there.get(name)}
        if "body" in fields and not (issue.github and issue.github.imported):
            fields["body"] = data.marked(fields["body"], issue.uid)
        answer = RemoteIssue.model_validate(self._github.send(method, path, fields))

        def edit(draft: Draft) -> None:
            intake = Intake(draft, self._trusted)
            intake.update(draft.same(issue), answer, sent=ours)
            intake.tie_dependencies(set())

        store.change(self._repo, edit)

    def _comment(self, issue: Issue, link: GitHubLink, comment: Comment) -> None:
        body = data.marked(comment.body.strip(), comment.id)
        try:
            result = {"github_id": self._github.send("POST", f"issues/{link.number}/comments", {"body": body})["id"]}
        except Refused as refusal:
            # The same status also turns away a burst of comments, and those can be sent later.
            if refusal.status != HTTPStatus.UNPROCESSABLE_ENTITY or len(body) <= _LONGEST_COMMENT:
                raise
            result = {"refused": True}
            self._outcome.problems.append(f"issue {issue.number} has a comment that stays here. {refusal.fact}")

        def edit(draft: Draft) -> None:
            latest = draft.same(issue)
            latest.comments = [c.model_copy(update=result) if c.id == comment.id else c for c in latest.comments]
            draft.put(latest, "github", fields=["comments"])

        store.change(self._repo, edit)

    def pull_requests(self) -> None:
        """One for each issue that is in review and not about to be merged by a run."""
        for issue in store.read(self._repo).all():
            link = issue.github
            if link and issue.status == REVIEW and not (link.pull_request or link.gone or issue.awaiting_merge):
                with self._sending(issue):
                    self._pull_request(issue, link)

    def _pull_request(self, issue: Issue, link: GitHubLink) -> None:
        found = self._github.get("pulls", head=f"{self._github.owner}:{issue.branch}", state="open")
        body = render("pull-request.md", issue=issue, number=link.number)
        fields = {
            "title": issue.title,
            "head": issue.branch,
            "base": issue.base or self._repo.default_branch,
            "body": body,
        }
        if not found and (refusal := branch_sync.publish_handed_in(self._repo, issue)):
            self._outcome.problems.append(f"issue {issue.number} has no pull request yet: {refusal}")
            return
        request = found[0] if found else self._github.send("POST", "pulls", fields)
        amend_link(self._repo, issue, pull_request=request["number"])
        self._outcome.pull_requests.append(request["html_url"])
