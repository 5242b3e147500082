"""Creating and editing issues, and commenting on them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ...core import clock
from ...core.errors import Error
from ...core.text import split_at_commas
from . import branches, dependencies, epics, store
from .comments import Comment
from .model import (
    IN_PROGRESS,
    NOBODY,
    PRIORITY_LABEL,
    TYPE_LABEL,
    TYPES,
    Issue,
    label_values,
)
from .repo import Repo
from .store import Draft
from .texts import MAX_TITLE, about_secrets, checked_text, cleaned, cleaned_line


@dataclass
class Changes:
    """None leaves a field as it is. A parent of 0 removes the parent."""

    title: str | None = None
    type: str | None = None
    body: str | None = None
    parent: int | None = None
    labels: Iterable[str] = ()
    remove_labels: Iterable[str] = ()
    priority: int | None = None
    assignee: str | None = None
    depends_on: Iterable[int] = ()
    remove_dependencies: Iterable[int] = ()

    def about_secrets(self, of_issue: str = "") -> list[str]:
        """Remarks on what will not be stored as it is given. `of_issue` follows each field's name."""
        fields = {
            "title": " ".join((self.title or "").split()),
            "body": self.body or "",
            "labels": ", ".join(split_at_commas(self.labels)),
            "assignee": self.assignee or "",
        }
        return [remark for name, text in fields.items() for remark in about_secrets(text, f"the {name}{of_issue}")]


def _apply(draft: Draft, issue: Issue, changes: Changes) -> None:
    if changes.title is not None:
        _set_title(issue, changes.title)
    added_labels = [cleaned(label) for label in split_at_commas(changes.labels)]
    issue.type = changes.type or _type_in(added_labels) or issue.type
    _set_labels(issue, added_labels, split_at_commas(changes.remove_labels))
    if changes.priority is not None:
        _set_priority(issue, changes.priority)
    if changes.assignee is not None:
        _set_assignee(issue, changes.assignee)
    if changes.parent is not None:
        _set_parent(draft, issue, changes.parent)
    if changes.body is not None:
        issue.body = checked_text(changes.body, "body")
        dependencies.link(draft, issue)
    if changes.depends_on or changes.remove_dependencies:
        dependencies.change(draft, issue, list(changes.depends_on), list(changes.remove_dependencies))
    # An edit settles a conflict on that field.
    issue.conflicts = [conflict for conflict in issue.conflicts if getattr(changes, conflict.field, None) is None]


def _set_title(issue: Issue, title: str) -> None:
    issue.title = cleaned_line(title)
    if not 0 < len(issue.title) <= MAX_TITLE:
        raise Error(f"A title must have 1 to {MAX_TITLE} characters.")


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


def _set_priority(issue: Issue, priority: int) -> None:
    """It is a label, which is the place that GitHub has for it."""
    others = [label for label in issue.labels if not label.lower().startswith(PRIORITY_LABEL)]
    issue.labels = sorted([*others, f"{PRIORITY_LABEL}{priority}"])


def _set_assignee(issue: Issue, name: str) -> None:
    name = cleaned_line(name).removeprefix("@")
    if len(name) > MAX_TITLE:
        raise Error(f"An assignee's name can have at most {MAX_TITLE} characters.")
    issue.assignee = "" if name.lower() == NOBODY else name


def _set_parent(draft: Draft, issue: Issue, number: int) -> None:
    if not number:
        issue.parent = ""
        return
    parent = draft.get(number)
    if parent.uid != issue.parent:
        issue.is_part_of_plan = parent.type == "epic" and parent.status == IN_PROGRESS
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
    epics.settle_after(draft, issue)
    return issue


def add_many(draft: Draft, wanted: list[tuple[Changes, dict[str, object]]]) -> list[Issue]:
    """As `add`, for issues that have their numbers in their fields and are known to hold no cycle among them."""
    issues = [_put_new(draft, changes, fields) for changes, fields in wanted]
    uids = {issue.uid for issue in issues}
    for linked in dependencies.link_to_new_issues(draft, issues):
        if linked.uid not in uids:
            dependencies.refuse_cycle(draft, linked)
    epics.settle(draft)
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
        if changed_fields and (issue.parent or before["parent"]):
            epics.settle(draft)
        return issue

    return store.change(repo, change)


def comment(repo: Repo, issue: Issue, text: str, agent: str | None = None) -> Issue:
    """`agent` is "" where a run only passes on the user's own words."""
    if not text.strip():
        raise Error("The comment is empty.")
    return store.change(repo, lambda draft: add_comment(draft, draft.same(issue), text, agent))


def add_comment(draft: Draft, issue: Issue, text: str, agent: str | None = None) -> Issue:
    agent = draft.repo.agent if agent is None else agent
    issue.comments.append(Comment(author=draft.repo.user, agent=agent, body=checked_text(text, "comment")))
    issue.activity_at = clock.stamp()
    return draft.put(issue, "comment", agent=agent)


def approve(repo: Repo, issue: Issue) -> Issue:
    """Approve the text that `issue` holds. If the stored text has changed since, it is still not approved."""
    if issue.vetted:
        return issue
    return store.update(repo, issue, "approve", {"approved": issue.text_digest})
