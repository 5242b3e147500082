"""Creating and changing issues."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ...core import clock, redact
from ...core.errors import Error
from . import body, branches, store, untrusted
from .model import CLOSED, OPEN, TYPES, Comment, Dependency, Issue
from .repo import Repo
from .store import Draft

MAX_TITLE, MAX_BODY = 256, 256 * 1024


@dataclass
class Changes:
    """None leaves a field as it is."""

    title: str | None = None
    type: str | None = None
    body: str | None = None
    parent: int | None = None
    labels: Iterable[str] = ()
    remove_labels: Iterable[str] = ()


def without_keys(text: str) -> str:
    """The store is pushed and its history is kept for ever, so unmistakable credentials never enter it."""
    return redact.TOKEN.sub(redact.MARK, redact.PRIVATE_KEY.sub(redact.MARK, text))


def cleaned(text: str) -> str:
    return without_keys(text.replace("\r\n", "\n").replace("\0", ""))


def checked_text(text: str, what: str) -> str:
    if len(text) > MAX_BODY:
        raise Error(f"The {what} is longer than the limit of {MAX_BODY:,} characters.")
    return cleaned(text)


def _labels(given: Iterable[str]) -> list[str]:
    return [" ".join(label.split()) for entry in given for label in entry.split(",") if label.strip()]


def apply(draft: Draft, issue: Issue, changes: Changes) -> None:
    if changes.title is not None:
        issue.title = without_keys(" ".join(changes.title.split()))
        if not 0 < len(issue.title) <= MAX_TITLE:
            raise Error(f"A title must have 1 to {MAX_TITLE} characters.")
    labels = _labels(changes.labels)
    issue.type = changes.type or next(
        (lb[5:] for lb in labels if lb.startswith("type:") and lb[5:] in TYPES), issue.type
    )
    removed = {label.lower() for label in _labels(changes.remove_labels)}
    distinct = {label.lower(): label for label in [*labels, *issue.labels] if label.lower() not in removed}
    issue.labels = sorted(distinct.values())
    if changes.parent is not None:
        ancestor = draft.get(changes.parent) if changes.parent else None
        issue.parent = ancestor.uid if ancestor else ""
        for _ in draft.numbers():
            if ancestor and ancestor.uid == issue.uid:
                raise Error(f"Issue {issue.number} would be its own ancestor.")
            ancestor = draft.by_uid(ancestor.parent) if ancestor else None
    if changes.body is not None:
        issue.body = checked_text(changes.body, "body")
        link_dependencies(draft, issue)
    # An edit settles a conflict on that field.
    issue.conflicts = [c for c in issue.conflicts if getattr(changes, c.field, None) is None]


def named_dependencies(issue: Issue) -> list[int]:
    over = issue.github.closed_pulls if issue.github else []
    return [n for n in body.parse(issue.body).dependencies() if n not in over] if "#" in issue.body else []


def link_dependencies(draft: Draft, issue: Issue) -> None:
    """Tie each number in the body to the issue that has it now, unless it already has a meaning."""
    known = {d.written: d for d in issue.dependencies if not d.awaits_number}
    issue.dependencies = []
    for number in named_dependencies(issue):
        target = issue if number == issue.number else draft.find(number)
        issue.dependencies.append(known.get(number) or Dependency(written=number, uid=target.uid if target else ""))


def refuse_cycle(draft: Draft, issue: Issue) -> None:
    trails, seen = [[issue]], set()
    while trails:
        trail = trails.pop()
        for dependency in trail[-1].dependencies:
            if dependency.uid == issue.uid:
                path = " -> ".join(f"#{step.number}" for step in (*trail, issue))
                raise Error(f"The dependencies would form a cycle: {path}.")
            if dependency.uid not in seen and (following := draft.by_uid(dependency.uid)):
                seen.add(dependency.uid)
                trails.append([*trail, following])


def add(draft: Draft, changes: Changes, **fields: object) -> Issue:
    issue = Issue.model_validate({"number": draft.next_number(), "title": "", "author": draft.repo.user, **fields})
    apply(draft, issue, changes)
    issue.branch = issue.branch_name()
    draft.put(issue, "create", type=issue.type)
    for other in draft.all():  # an earlier issue may have named this number in advance
        for dependency in other.dependencies:
            if dependency.awaits_number and dependency.written == issue.number:
                dependency.uid = issue.uid
                draft.put(other, "link")
    refuse_cycle(draft, issue)
    return issue


def create(repo: Repo, changes: Changes) -> Issue:
    base = repo.current_base()
    base_tip = repo.git.resolve(f"refs/heads/{base}")

    def edit(draft: Draft) -> Issue:
        issue = add(draft, changes, base=base)
        issue.start = branches.first_commit(repo, issue, base_tip) if base_tip else ""
        return issue

    issue = store.change(repo, edit)
    if issue.start:  # a branch of that name that is already there is the user's, and is used as it is
        repo.git.run("update-ref", f"refs/heads/{issue.branch}", issue.start, "")
    return issue


def edit(repo: Repo, number: int, changes: Changes) -> Issue:
    def change(draft: Draft) -> Issue:
        issue = draft.get(number)
        before = issue.model_dump()
        apply(draft, issue, changes)
        refuse_cycle(draft, issue)
        if fields := [name for name, value in issue.model_dump().items() if value != before[name]]:
            issue.activity_at = clock.stamp()
            draft.put(issue, "edit", fields=fields)
        return issue

    return store.change(repo, change)


def comment(repo: Repo, issue: Issue, text: str) -> Issue:
    if not text.strip():
        raise Error("The comment is empty.")

    def change(draft: Draft) -> Issue:
        latest = draft.same(issue)
        latest.comments.append(Comment(author=repo.user, body=checked_text(text, "comment")))
        latest.activity_at = clock.stamp()
        return draft.put(latest, "comment")

    return store.change(repo, change)


def approve(repo: Repo, issue: Issue) -> Issue:
    """Vouch for the text that `issue` holds. If the stored one has changed since, it is still not approved."""
    return issue if issue.vetted else store.update(repo, issue, "approve", {"approved": issue.text_digest})


def closing() -> dict[str, object]:
    return {"status": CLOSED, "closed_at": clock.stamp(), "claim": None, "awaiting_merge": False, "set_aside": ""}


def close(repo: Repo, issue: Issue) -> Issue:
    return issue if issue.status == CLOSED else store.update(repo, issue, "close", closing())


def reopen(repo: Repo, issue: Issue) -> Issue:
    fields: dict[str, object] = {"status": OPEN, "closed_at": "", "claim": None, "awaiting_merge": False}
    return issue if issue.status == OPEN else store.update(repo, issue, "reopen", fields, was=issue.status)


def describe(snapshot: store.Snapshot, issue: Issue) -> dict[str, object]:
    """An issue for `--json`, with other issues named by their present numbers."""
    parent = snapshot.by_uid(issue.parent)
    needed = ((snapshot.by_uid(dependency.uid), dependency.written) for dependency in issue.dependencies)
    return {
        **{name: getattr(issue, name) for name in ("number", "uid", "type", "status", "labels", "branch")},
        "title": untrusted.title(issue),
        "role": issue.effective_role,
        "ready": snapshot.is_ready(issue),
        "waits_for": snapshot.waiting_on(issue),
        "checked": issue.is_checked,
        "parent": parent.number if parent else None,
        "depends_on": [found.number if found else written for found, written in needed],
        "claimed_by": issue.claim.owner if issue.claim else None,
        "set_aside": bool(issue.set_aside),
        "needs_approval": not issue.vetted,
        "github": issue.github.number if issue.github else None,
        "created_at": issue.created_at,
        "activity_at": issue.activity_at,
        "closed_at": issue.closed_at or None,
    }
