"""Creating and changing issues."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ...core import clock, redact
from ...core.errors import Error
from . import branches, dependencies, store
from .model import CLOSED, OPEN, TYPE_LABEL, TYPES, Comment, Issue, label_values
from .repo import Repo
from .store import Draft

MAX_TITLE = 256
MAX_BODY = 256 * 1024


@dataclass
class Changes:
    """None leaves a field as it is. A parent of 0 removes the parent."""

    title: str | None = None
    type: str | None = None
    body: str | None = None
    parent: int | None = None
    labels: Iterable[str] = ()
    remove_labels: Iterable[str] = ()


def without_keys(text: str) -> str:
    """The store is pushed and its history is kept for ever, so unmistakable credentials never enter it."""
    text = redact.PRIVATE_KEY.sub(redact.MARK, text)
    return redact.TOKEN.sub(redact.MARK, text)


def cleaned(text: str) -> str:
    return without_keys(text.replace("\r\n", "\n").replace("\0", ""))


def _checked_text(text: str, what: str) -> str:
    if len(text) > MAX_BODY:
        raise Error(f"The {what} is longer than the limit of {MAX_BODY:,} characters.")
    return cleaned(text)


def _apply(draft: Draft, issue: Issue, changes: Changes) -> None:
    if changes.title is not None:
        _set_title(issue, changes.title)
    added_labels = _split_labels(changes.labels)
    issue.type = changes.type or _type_in(added_labels) or issue.type
    _set_labels(issue, added_labels, _split_labels(changes.remove_labels))
    if changes.parent is not None:
        _set_parent(draft, issue, changes.parent)
    if changes.body is not None:
        issue.body = _checked_text(changes.body, "body")
        dependencies.link(draft, issue)
    # An edit settles a conflict on that field.
    issue.conflicts = [conflict for conflict in issue.conflicts if getattr(changes, conflict.field, None) is None]


def _set_title(issue: Issue, title: str) -> None:
    issue.title = without_keys(" ".join(title.split()))
    if not 0 < len(issue.title) <= MAX_TITLE:
        raise Error(f"A title must have 1 to {MAX_TITLE} characters.")


def _split_labels(given: Iterable[str]) -> list[str]:
    """Each value may hold several labels, with commas between them."""
    labels = []
    for value in given:
        for label in value.split(","):
            if label.strip():
                labels.append(" ".join(label.split()))
    return labels


def _type_in(labels: list[str]) -> str:
    for name in label_values(labels, TYPE_LABEL):
        if name in TYPES:
            return name
    return ""


def _set_labels(issue: Issue, added: list[str], removed: list[str]) -> None:
    """Labels that differ only in case are one label, and the spelling that the issue has already is kept."""
    spellings = {label.lower(): label for label in [*added, *issue.labels]}
    for label in removed:
        spellings.pop(label.lower(), None)
    issue.labels = sorted(spellings.values())


def _set_parent(draft: Draft, issue: Issue, number: int) -> None:
    if not number:
        issue.parent = ""
        return
    parent = draft.get(number)
    issue.parent = parent.uid
    ancestor: Issue | None = parent
    for _ in draft.numbers():  # bounded, since a sync can leave a cycle among the ancestors
        if ancestor is None:
            return
        if ancestor.uid == issue.uid:
            raise Error(f"Issue {issue.number} would be its own ancestor.")
        ancestor = draft.by_uid(ancestor.parent)


def add(draft: Draft, changes: Changes, **fields: object) -> Issue:
    """Put a new issue into the draft. Its branch is named, but not made."""
    issue = _put_new(draft, changes, {"number": draft.next_number(), **fields})
    dependencies.link_to_new_issues(draft, [issue])
    dependencies.refuse_cycle(draft, issue)
    return issue


def add_many(draft: Draft, wanted: list[tuple[Changes, dict[str, object]]]) -> list[Issue]:
    """As `add`, for issues that have their numbers in their fields and are known to hold no cycle among them."""
    issues = [_put_new(draft, changes, fields) for changes, fields in wanted]
    uids = {issue.uid for issue in issues}
    for linked in dependencies.link_to_new_issues(draft, issues):
        if linked.uid not in uids:
            dependencies.refuse_cycle(draft, linked)
    return issues


def _put_new(draft: Draft, changes: Changes, fields: dict[str, object]) -> Issue:
    issue = Issue.model_validate({"title": "", "author": draft.repo.user, **fields})
    _apply(draft, issue, changes)
    issue.branch = issue.branch_name()
    return draft.put(issue, "create", type=issue.type)


def create(repo: Repo, changes: Changes) -> Issue:
    """Store a new issue, and make its branch."""
    base = repo.current_base()
    base_tip = repo.git.resolve(f"refs/heads/{base}")

    def change(draft: Draft) -> Issue:
        issue = add(draft, changes, base=base)
        if base_tip:
            issue.start = branches.first_commit(repo, issue, base_tip)
        return issue

    issue = store.change(repo, change)
    if issue.start:
        # This fails if there is a branch of that name already. That one is the user's, and is used as it is.
        repo.git.run("update-ref", f"refs/heads/{issue.branch}", issue.start, "")
    return issue


def edit(repo: Repo, number: int, changes: Changes) -> Issue:
    def change(draft: Draft) -> Issue:
        issue = draft.get(number)
        before = issue.model_dump()
        _apply(draft, issue, changes)
        dependencies.refuse_cycle(draft, issue)
        changed_fields = [name for name, value in issue.model_dump().items() if value != before[name]]
        if changed_fields:
            issue.activity_at = clock.stamp()
            draft.put(issue, "edit", fields=changed_fields)
        return issue

    return store.change(repo, change)


def comment(repo: Repo, issue: Issue, text: str) -> Issue:
    if not text.strip():
        raise Error("The comment is empty.")

    def change(draft: Draft) -> Issue:
        latest = draft.same(issue)
        latest.comments.append(Comment(author=repo.user, body=_checked_text(text, "comment")))
        latest.activity_at = clock.stamp()
        return draft.put(latest, "comment")

    return store.change(repo, change)


def approve(repo: Repo, issue: Issue) -> Issue:
    """Approve the text that `issue` holds. If the stored text has changed since, it is still not approved."""
    if issue.vetted:
        return issue
    return store.update(repo, issue, "approve", {"approved": issue.text_digest})


def closing() -> dict[str, object]:
    """The fields that closing an issue sets."""
    return {"status": CLOSED, "closed_at": clock.stamp(), "claim": None, "awaiting_merge": False, "set_aside": ""}


def close(repo: Repo, issue: Issue) -> Issue:
    if issue.status == CLOSED:
        return issue
    return store.update(repo, issue, "close", closing())


def reopen(repo: Repo, issue: Issue) -> Issue:
    if issue.status == OPEN:
        return issue
    fields: dict[str, object] = {"status": OPEN, "closed_at": "", "claim": None, "awaiting_merge": False}
    return store.update(repo, issue, "reopen", fields, was=issue.status)
