"""`context-md issue list`."""

from __future__ import annotations

from typing import Any, NamedTuple

import click

from ...core import text
from ...issues.reports import needs
from ...issues.store import notes, store, untrusted
from ...issues.store.model import CLOSED, NOBODY, STATUSES, TYPES, Issue
from ...issues.store.store import Snapshot
from ..options import NUMBER, Command, json_option
from ..output import Indented, say, show_json, table
from . import issue_view
from .repository import here, mention_unfetched

_TITLE_WIDTH = 70


class _Filter(NamedTuple):
    status: str | None
    ready: bool
    labels: tuple[str, ...]
    type: str | None
    assignee: str | None
    parent: int | None
    search: str | None

    def apply(self, snapshot: Snapshot) -> list[Issue]:
        found = [issue for issue in snapshot.all() if self._has_its_status(issue)]
        if self.labels:
            labels = text.split_at_commas(self.labels)
            found = [issue for issue in found if issue.has_labels(labels)]
        if self.type:
            found = [issue for issue in found if issue.type == self.type]
        if self.assignee is not None:
            name = self.assignee.strip().removeprefix("@").casefold() or NOBODY
            found = [issue for issue in found if (issue.assignee.casefold() or NOBODY) == name]
        if self.parent is not None:
            parent_uid = snapshot.get(self.parent).uid if self.parent else ""
            found = [issue for issue in found if issue.parent == parent_uid]
        if self.search:
            words = self.search.casefold().split()
            found = [issue for issue in found if _has_words(issue, words)]
        return [issue for issue in found if snapshot.is_ready(issue)] if self.ready else found

    def _has_its_status(self, issue: Issue) -> bool:
        if self.status is None:
            return issue.status != CLOSED
        return self.status in ("all", issue.status)


def _has_words(issue: Issue, words: list[str]) -> bool:
    content = "\n".join([issue.title, issue.body, *(comment.body for comment in issue.comments)]).casefold()
    return all(word in content for word in words)


class _Row(NamedTuple):
    issue: Issue
    # What draws its place in a tree.
    branches: str = ""


@click.command("list", cls=Command, example="context-md issue list --label api --tree")
@click.option("--status", type=click.Choice([*STATUSES, "all"]), help="The default is all but closed.")
@click.option("--ready", is_flag=True, help="Only those that are open, unclaimed, and wait on nothing.")
@click.option("--label", "labels", multiple=True, metavar="LABEL", help="Only those with it. Can be repeated.")
@click.option("--type", type=click.Choice(TYPES, case_sensitive=False), help="Only those of this type.")
@click.option("--assignee", metavar="NAME", help="Only theirs; none for those that have no assignee.")
@click.option("--parent", type=NUMBER, metavar="N", help="Only its children; 0 for those that have no parent.")
@click.option("--search", metavar="TEXT", help="Only those with all these words in the title, body or comments.")
@click.option("--tree", is_flag=True, help="List each under its parent.")
@json_option
def list_issues(tree: bool, as_json: bool, **chosen: Any) -> None:
    """List issues."""
    repo = here()
    snapshot, branches = store.read_all(repo)
    found = _Filter(**chosen).apply(snapshot)
    rows = _as_a_tree(found) if tree else [_Row(issue) for issue in found]
    notes.refresh(repo, snapshot, branches)
    if as_json:
        show_json([issue_view.summary_json(snapshot, row.issue) for row in rows])
    elif rows:
        _show_table(snapshot, rows)
    else:
        say("There are no such issues.")
        mention_unfetched(repo)


def _as_a_tree(found: list[Issue]) -> list[_Row]:
    """One whose parent is not listed stands at the top. So does the first of a cycle, which a sync can leave."""
    children: dict[str, list[Issue]] = {}
    for issue in found:
        children.setdefault(issue.parent, []).append(issue)
    listed = {issue.uid for issue in found}
    tops = [issue for issue in found if issue.parent not in listed]

    rows: dict[str, _Row] = {}
    stack = [_Row(issue) for issue in reversed(tops + found)]
    while stack:
        row = stack.pop()
        if row.issue.uid in rows:
            continue
        rows[row.issue.uid] = row
        stem = row.branches.replace("├─", "│ ").replace("└─", "  ")
        for index, child in enumerate(reversed(children.get(row.issue.uid, []))):
            stack.append(_Row(child, stem + ("├─ " if index else "└─ ")))
    return list(rows.values())


def _show_table(snapshot: Snapshot, rows: list[_Row]) -> None:
    headers = ["N", "STATUS", "TYPE", "TITLE", "LABELS"]
    has_assignees = any(row.issue.assignee for row in rows)
    if has_assignees:
        headers.append("ASSIGNEE")

    lines = []
    for issue, branches in rows:
        title = text.line(untrusted.title(issue), _TITLE_WIDTH)
        cells = [issue.number, needs.status_in_words(snapshot, issue), issue.type, Indented(branches, title)]
        cells += [", ".join(issue.labels), issue.assignee]
        lines.append(cells[: len(headers)])
    table(headers, lines)
