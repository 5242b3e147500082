"""One sync with GitHub: read what has changed there, merge it, then send what has changed here."""

from __future__ import annotations

from collections.abc import Callable

from pydantic import ValidationError

from ...core import clock, files, text
from ...core.errors import Error
from ..sharing import renumbering
from ..sharing.outcome import Outcome
from ..store import store
from ..store.repo import Repo
from ..store.store import Draft
from . import needs, outgoing, project
from .api import GitHub, Refused
from .data import RemoteComment, RemoteIssue
from .incoming import Intake
from .trust import Trust

# Each reading starts a little before the last one did, as GitHub's lists can lag.
_OVERLAP = 300


def run(repo: Repo, outcome: Outcome, say: Callable[[str], None], *, pull: bool, push: bool, everything: bool) -> None:
    """Even a push reads first: that is how it finds a write whose answer was lost, and avoids undoing an edit."""
    github = GitHub(repo, say)
    trusted, path = Trust(github), repo.private("github-read-at")
    name, _, since = (files.read_text(path) or "").partition(" ")
    if name and name.lower() != github.name.lower() and not everything:
        raise Error(
            f"These issues are linked to {name}, not {github.name}.", "If it was only renamed: context-md sync --all"
        )
    issues, comments = _read(github, "" if everything else since)
    snapshot = store.read(repo)
    issues += needs.unlisted(github, snapshot, issues)
    _ask_about_authors(snapshot, trusted, issues, comments)

    def take_in(draft: Draft) -> Outcome:
        intake = Intake(draft, trusted)
        intake.issues(issues, only_ours=not pull)
        intake.comments(comments, only_ours=not pull)
        if not outcome.dry_run and draft.changed:
            renumbering.expect(repo, draft.tip)
        return intake.outcome

    if outcome.dry_run:
        found = take_in(draft := Draft(repo, repo.git.resolve(store.REF)))
        outcome.github_pushed += [issue.number for issue in outgoing.pending(draft)] if push else []
        outcome.renumbered += renumbering.listed(renumbering.between(store.read(repo), draft))
    else:
        with repo.lock("sync", 3600):
            found = store.change(repo, take_in)
            outcome.renumbered += renumbering.follow(repo)
    outcome.github_pulled += found.github_pulled
    outcome.conflicts += found.conflicts
    outcome.problems += found.problems
    if pull and not outcome.dry_run and github.first_answer_at:
        files.write_atomic(path, f"{github.name} {clock.stamp(github.first_answer_at - _OVERLAP)}".encode())
    if push and not outcome.dry_run:
        sender = outgoing.Sender(repo, github, outcome, trusted)
        sender.changes()
        sender.pull_requests()
        project.update(repo, github, outcome)


def _read(github: GitHub, since: str) -> tuple[list[RemoteIssue], list[RemoteComment]]:
    """In order of creation, which an edit made meanwhile cannot change."""
    order = {"sort": "created", "direction": "asc", "since": since}
    try:
        issues = [RemoteIssue.model_validate(item) for item in github.pages("issues", state="all", **order)]
        return issues, [RemoteComment.model_validate(item) for item in github.pages("issues/comments", **order)]
    except Refused as refusal:
        raise Error(f"The issues of {github.name} cannot be read. {refusal.fact}", "gh auth status") from None
    except ValidationError as error:
        raise Error(f"GitHub's answer is not in the form expected: {text.line(str(error), 300)}") from None


def _ask_about_authors(
    snapshot: store.Snapshot, trusted: Trust, issues: list[RemoteIssue], comments: list[RemoteComment]
) -> None:
    """Beforehand, so that the store is not locked while GitHub answers."""
    linked = {issue.github.number: issue for issue in snapshot.all() if issue.github}
    new = {remote.number: remote for remote in issues if not remote.pull_request and remote.number not in linked}
    known = {comment.github_id for issue in linked.values() for comment in issue.comments}
    for remote in new.values():
        trusted(remote)
    for comment in comments:
        if comment.id not in known and (comment.issue_number in new or comment.issue_number in linked):
            trusted(comment)
