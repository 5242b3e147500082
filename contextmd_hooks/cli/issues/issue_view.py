"""How `context-md issue` prints an issue, as text and as JSON."""

from __future__ import annotations

from ...issues.reports import needs
from ...issues.reports.work import Work
from ...issues.store import changes, store, untrusted
from ...issues.store.comments import Comment
from ...issues.store.model import Issue
from ...issues.store.repo import Repo
from ...issues.store.store import Snapshot
from ..output import say, show, show_json, warn
from . import work_view


def summary_json(snapshot: Snapshot, issue: Issue) -> dict[str, object]:
    """An issue without its text. Other issues are named by their present numbers."""
    parent = snapshot.by_uid(issue.parent)
    return {
        "number": issue.number,
        "uid": issue.uid,
        "type": issue.type,
        "status": issue.status,
        "labels": issue.labels,
        "branch": issue.branch,
        "title": untrusted.title(issue),
        "role": issue.effective_role,
        "ready": snapshot.is_ready(issue),
        "waits_for": snapshot.waiting_on(issue),
        "checked": issue.is_checked,
        "parent": parent.number if parent else None,
        "depends_on": [snapshot.number_of(dependency) for dependency in issue.dependencies],
        "claimed_by": issue.claim.owner if issue.claim else None,
        "set_aside": bool(issue.set_aside),
        "needs_approval": not issue.vetted,
        "github": issue.github.number if issue.github else None,
        "created_at": issue.created_at,
        "activity_at": issue.activity_at,
        "closed_at": issue.closed_at or None,
        "priority": issue.priority,
        "assignee": issue.assignee or None,
        "not_done": issue.is_dropped,
        "dependencies_not_done": snapshot.dropped_dependencies(issue),
        "asks": issue.open_question is not None,
    }


def full_json(snapshot: Snapshot, issue: Issue) -> dict[str, object]:
    need = needs.of(snapshot, issue)
    return {
        **summary_json(snapshot, issue),
        "body": issue.body,
        "comments": [_comment_json(comment) for comment in issue.comments],
        "conflicts": [conflict.model_dump() for conflict in issue.conflicts],
        "need": need._asdict() if need else None,
        "work": Work.of(issue, changes.of(snapshot.repo, issue)).as_json(),
    }


def _comment_json(comment: Comment) -> dict[str, object]:
    fields = comment.model_dump(include={"author", "at", "body", "trusted"})
    return {**fields, "agent": comment.agent or None, "kind": comment.kind or None}


def report(repo: Repo, changed: Issue, as_json: bool, message: str) -> None:
    """Confirm a change. `message` may have the fields `{number}`, `{branch}` and `{role}`."""
    snapshot = store.read(repo)
    for dependency in changed.dependencies:
        if not dependency.uid:
            warn(f"it depends on #{dependency.written}, which does not exist yet.")
    latest = snapshot.same(changed)  # a sync may have given it another number
    if as_json:
        show_json(summary_json(snapshot, latest))
    else:
        say(message.format(number=latest.number, branch=latest.branch, role=latest.effective_role))


def show_in_full(snapshot: Snapshot, issue: Issue) -> None:
    show(f"#{issue.number} {issue.title}", bold=True)
    show(" · ".join(filter(None, _facts(snapshot, issue))))
    need = needs.of(snapshot, issue)
    if need:
        show(f"{need.text}\n  {need.command}", "yellow")
    if issue.was_merged_though_rejected:
        show("It was merged although that work was rejected.", "red")
    for child in snapshot.children(issue):
        show(f"  #{child.number} {untrusted.title(child)}: {needs.status_in_words(snapshot, child)}")
    body = issue.body.strip()
    if body:
        show(f"\n{body}")
    for comment in issue.comments:
        _show_comment(comment)
    for conflict in issue.conflicts:
        show(f"\nA sync kept this {conflict.field}; the other one was:\n{conflict.other}", "yellow")
    work_view.show_work(Work.of(issue, changes.of(snapshot.repo, issue)), issue.number)


def _facts(snapshot: Snapshot, issue: Issue) -> list[str]:
    parent = snapshot.by_uid(issue.parent)
    return [
        needs.status_in_words(snapshot, issue),
        issue.type,
        ", ".join(issue.labels),
        f"assigned to {issue.assignee}" if issue.assignee else "",
        f"part of #{parent.number}" if parent else "",
        issue.branch,
    ]


def _show_comment(comment: Comment) -> None:
    heading = f"\n{comment.signature}, {comment.at}"
    if not comment.trusted:
        heading += " (no write access)"
    show(heading, bold=True)
    show(comment.body.strip())
