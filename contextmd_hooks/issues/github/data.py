"""GitHub's issues and comments, and the fields that one has in common with ours."""

from __future__ import annotations

import re
from typing import Any, Optional

from pydantic import BaseModel

from ..store import body as bodies
from ..store import tracker
from ..store.model import CLOSED, Issue, type_of
from ..store.store import Snapshot

Shared = dict[str, Any]
# What we write carries its own id, so that a write whose answer was lost is recognised and not made again.
_MARKER = re.compile(r"<!-- contextmd: ([0-9a-f]{32}) -->\s*\Z")


def marked(text: str, identity: str) -> str:
    return f"{text}\n\n<!-- contextmd: {identity} -->".lstrip()


class Named(BaseModel):
    login: str = ""
    name: str = ""


class Written(BaseModel):
    id: int
    node_id: str
    body: Optional[str] = None
    user: Optional[Named] = None
    author_association: str = ""
    created_at: str
    updated_at: str

    @property
    def author(self) -> str:
        return self.user.login if self.user else "ghost"

    @property
    def marker(self) -> str:
        return found[1] if (found := _MARKER.search(self.body or "")) else ""

    @property
    def text(self) -> str:
        return tracker.cleaned(_MARKER.sub("", self.body or "")).strip()


class RemoteComment(Written):
    issue_url: str

    @property
    def issue_number(self) -> int:
        return int(self.issue_url.rpartition("/")[2])


class RemoteIssue(Written):
    number: int
    title: str
    state: str
    labels: list[Named] = []
    closed_at: Optional[str] = None
    # The issue list holds pull requests too.
    pull_request: Optional[dict[str, Any]] = None

    def shared(self) -> Shared:
        return {
            "title": tracker.cleaned(" ".join(self.title.split())).strip(),
            "body": self.text,
            "labels": sorted(label.name for label in self.labels),
            "state": self.state,
        }


def shared(snapshot: Snapshot, issue: Issue) -> Shared:
    """An issue as GitHub should have it: its type as a label, and its dependencies by GitHub's numbers."""
    labels = issue.labels
    if type_of(labels) != issue.type:
        labels = [*(label for label in labels if not label.lower().startswith("type:")), f"type:{issue.type}"]
    needed = ((d.written, snapshot.by_uid(d.uid)) for d in issue.dependencies)
    numbers = {written: found.github.number for written, found in needed if found and found.github}
    return {
        "title": issue.title,
        "body": (bodies.renumbered(issue.body, numbers) if numbers else issue.body).strip(),
        "labels": sorted(labels),
        "state": "closed" if issue.status == CLOSED else "open",
    }
