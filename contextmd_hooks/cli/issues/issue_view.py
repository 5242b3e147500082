"""How `context-md issue` prints issues, as text and as JSON."""

from __future__ import annotations

from ...core import text
from ...issues.store import untrusted
from ...issues.store.model import CLOSED, Comment, Issue
from ...issues.store.store import Snapshot
from ..output import show, table

_TITLE_WIDTH = 70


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
        "depends_on": _dependency_numbers(snapshot, issue),
        "claimed_by": issue.claim.owner if issue.claim else None,
        "set_aside": bool(issue.set_aside),
        "needs_approval": not issue.vetted,
        "github": issue.github.number if issue.github else None,
        "created_at": issue.created_at,
        "activity_at": issue.activity_at,
        "closed_at": issue.closed_at or None,
    }


def _dependency_numbers(snapshot: Snapshot, issue: Issue) -> list[int]:
    numbers = []
    for dependency in issue.dependencies:
        needed = snapshot.by_uid(dependency.uid)
        numbers.append(needed.number if needed else dependency.written)
    return numbers


def full_json(snapshot: Snapshot, issue: Issue) -> dict[str, object]:
    return {
        **summary_json(snapshot, issue),
        "body": issue.body,
        "comments": [comment.model_dump(include={"author", "at", "body", "trusted"}) for comment in issue.comments],
        "conflicts": [conflict.model_dump() for conflict in issue.conflicts],
    }


def show_table(snapshot: Snapshot, issues: list[Issue]) -> None:
    rows = []
    for issue in issues:
        title = text.line(untrusted.title(issue), _TITLE_WIDTH)
        rows.append((issue.number, _status_in_words(snapshot, issue), issue.type, title, ", ".join(issue.labels)))
    table(("N", "STATUS", "TYPE", "TITLE", "LABELS"), rows)


def show_in_full(snapshot: Snapshot, issue: Issue) -> None:
    show(f"#{issue.number} {issue.title}", bold=True)
    facts = (_status_in_words(snapshot, issue), issue.type, ", ".join(issue.labels), issue.branch)
    show(" · ".join(fact for fact in facts if fact))
    if issue.set_aside:
        show(f"A run could not finish it. Its clone has the reason in {issue.set_aside}", "yellow")
    show()
    body = issue.body.strip()
    if body:
        show(body)
    for comment in issue.comments:
        _show_comment(comment)
    for conflict in issue.conflicts:
        show(f"\nA sync kept this {conflict.field}; the other one was:\n{conflict.other}", "yellow")


def _show_comment(comment: Comment) -> None:
    heading = f"\n{comment.author}, {comment.at}"
    if not comment.trusted:
        heading += " (no write access)"
    show(heading, bold=True)
    show(comment.body.strip())


def _status_in_words(snapshot: Snapshot, issue: Issue) -> str:
    """The status, with whatever holds the issue up."""
    waiting = []
    if issue.status != CLOSED:
        waiting = snapshot.waiting_on(issue)
        if not issue.vetted:
            return f"{issue.status} (needs approval)"
    if issue.set_aside:
        return f"{issue.status} (set aside)"
    if waiting:
        numbers = ", ".join(f"#{number}" for number in waiting)
        return f"{issue.status} (waits on {numbers})"
    return issue.status
