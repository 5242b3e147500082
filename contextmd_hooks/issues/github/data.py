"""GitHub's issues, comments and reviews, and the fields that one has in common with ours."""

from __future__ import annotations

import re
from typing import Any, Optional

from pydantic import BaseModel, Field

from ..store import issue_numbers, texts
from ..store.model import CLOSED, TYPE_LABEL, GitHubLink, Issue, type_of
from ..store.store import Snapshot
from . import assignees, labels

# The title, body, labels and state, as GitHub has them. They are stored in this form, as `GitHubLink.synced`.
SharedFields = dict[str, Any]
# What we write carries its own id, so that a write whose answer was lost is recognised and not made again.
_MARKER = re.compile(r"<!-- contextmd: ([0-9a-f]{32}) -->\s*\Z")
TEXT_FIELDS = ("title", "body")


def about_secrets(original: str, what: str) -> list[str]:
    remarks = texts.about_secrets(original, what, with_environment=False)
    return [f"{remark}, but GitHub still shows it" for remark in remarks]


def with_marker(text: str, own_id: str) -> str:
    return f"{text}\n\n<!-- contextmd: {own_id} -->".lstrip()


class Named(BaseModel):
    """A user, who has a login, or a label, which has a name."""

    login: str = ""
    name: str = ""


class Written(BaseModel):
    """What an issue, a comment and a review have in common."""

    id: int
    node_id: str
    body: Optional[str] = None
    user: Optional[Named] = None
    author_association: str = ""

    @property
    def author(self) -> str:
        if self.user is None:
            return "ghost"  # GitHub's name for an account that was deleted
        return self.user.login

    @property
    def marker(self) -> str:
        """The id in the marker at the end of its body, or nothing."""
        found = _MARKER.search(self.body or "")
        return found[1] if found else ""

    @property
    def original_text(self) -> str:
        """With its secrets, so it is never stored."""
        return texts.normalised(_MARKER.sub("", self.body or "")).strip()

    @property
    def text(self) -> str:
        return texts.cleaned_everywhere(self.original_text)


class RemoteComment(Written):
    created_at: str
    issue_url: str

    @property
    def issue_number(self) -> int:
        return int(self.issue_url.rpartition("/")[2])


class RemoteReview(Written):
    state: str
    # It is handed to git. None if GitHub no longer has the commit.
    commit_id: Optional[str] = Field(default=None, pattern=r"^[0-9a-f]*$")
    submitted_at: Optional[str] = None


class LineComment(Written):
    pull_request_review_id: Optional[int] = None
    path: str
    side: Optional[str] = None
    line: Optional[int] = None
    original_line: Optional[int] = None
    original_start_line: Optional[int] = None


class Head(BaseModel):
    sha: str


class RemotePull(Written):
    number: int
    state: str
    html_url: str
    head: Head
    merged_at: Optional[str] = None


class RemoteIssue(Written):
    number: int
    title: str
    state: str
    state_reason: Optional[str] = None
    labels: list[Named] = []
    assignees: Optional[list[Named]] = None
    created_at: str
    updated_at: str
    closed_at: Optional[str] = None
    # The issue list holds pull requests too.
    pull_request: Optional[dict[str, Any]] = None

    @property
    def merged_at(self) -> str:
        """Empty unless it is a pull request that was merged."""
        details = self.pull_request or {}
        return str(details.get("merged_at") or "")

    @property
    def logins(self) -> list[str]:
        """Those of its assignees."""
        return [user.login for user in self.assignees or ()]

    def original(self, field: str) -> str:
        """Its title or its body, with its secrets."""
        if field == "body":
            return self.original_text
        return " ".join(texts.normalised(self.title).split())

    def shared_fields(self) -> SharedFields:
        return {
            "title": texts.cleaned_everywhere(self.original("title")),
            "body": self.text,
            "labels": sorted(label.name for label in self.labels),
            "state": self.state,
        }


def distinct_issues(listed: list[RemoteIssue]) -> list[RemoteIssue]:
    """Without the pull requests, and with only the last copy of an issue that was listed twice."""
    by_number = {remote.number: remote for remote in listed if not remote.pull_request}
    return list(by_number.values())


def shared_fields(snapshot: Snapshot, issue: Issue) -> SharedFields:
    """An issue as GitHub should have it: its type as a label, and its dependencies by GitHub's numbers."""
    return {
        "title": issue.title,
        "body": _body_with_github_numbers(snapshot, issue).strip(),
        "labels": sorted(_labels_with_type(issue)),
        "state": "closed" if issue.status == CLOSED else "open",
    }


def has_unsent_fields(snapshot: Snapshot, issue: Issue) -> bool:
    """Whether the issue is not on GitHub yet, or has changed here since it was last synced."""
    if issue.github is None:
        return True
    return bool(unsent_fields(shared_fields(snapshot, issue), issue.github)) or assignees.is_unsent(issue)


def unsent_fields(ours: SharedFields, link: GitHubLink) -> SharedFields:
    """Those that GitHub does not have, and has not dropped."""
    fields = {name: value for name, value in ours.items() if value != link.synced.get(name)}
    label_changes = labels.changes(link.synced.get("labels", []), ours["labels"])
    if set(label_changes) <= set(link.dropped_labels):
        fields.pop("labels", None)
    return fields


def _labels_with_type(issue: Issue) -> list[str]:
    if type_of(issue.labels) == issue.type:
        return issue.labels
    others = [label for label in issue.labels if not label.lower().startswith(TYPE_LABEL)]
    return [*others, TYPE_LABEL + issue.type]


def _body_with_github_numbers(snapshot: Snapshot, issue: Issue) -> str:
    numbers = {}
    for dependency in issue.dependencies:
        needed = snapshot.by_uid(dependency.uid)
        if needed and needed.github:
            numbers[dependency.written] = needed.github.number
    if not numbers:
        return issue.body
    return issue_numbers.renumbered(issue.body, numbers)
