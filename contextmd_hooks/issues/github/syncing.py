"""One sync with GitHub: read what has changed there, merge it, then send what has changed here."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from pydantic import ValidationError

from ...core import clock, files, text
from ...core.errors import Error
from ..sharing import exchange, renumbering
from ..sharing.outcome import Outcome
from ..store import store
from ..store.repo import Repo
from ..store.store import Draft
from . import data, incoming_dependencies, outgoing, project
from .api import GitHub, Refused
from .data import RemoteComment, RemoteIssue
from .incoming import Intake
from .incoming_comments import CommentIntake
from .incoming_reviews import Reviews
from .trust import Trust

# A private file that holds the name of the GitHub repository, and the time up to which it has been read.
_READ_AT_FILE = "github-read-at"
# Each reading goes back a little before the time of the last one, as GitHub's lists can lag.
_OVERLAP_SECONDS = 300
_MAX_CAUSE_LENGTH = 300


class _Reading(NamedTuple):
    issues: list[RemoteIssue]
    comments: list[RemoteComment]
    reviews: Reviews


def run(repo: Repo, outcome: Outcome, say: Callable[[str], None], *, pull: bool, push: bool, everything: bool) -> None:
    """Even a push reads first: that is how it finds a write whose answer was lost, and avoids undoing an edit."""
    github = GitHub(repo, say)
    trust = Trust(github)
    since = "" if everything else _last_read_at(repo, github)
    reading = _read(github, trust, since)
    snapshot = store.read(repo)
    reading.issues.extend(incoming_dependencies.fetch_unlisted_pulls(github, snapshot, reading.issues))
    _ask_about_authors(snapshot, trust, reading)
    if pull:
        with _checking_answers():
            reading.reviews.read(snapshot, outcome)

    if outcome.dry_run:
        _preview(repo, trust, reading, outcome, pull=pull, push=push)
        return
    _store(repo, trust, reading, outcome, pull=pull)
    if pull and github.first_answer_at:
        _save_read_at(repo, github)
    if push and everything:
        store.change(repo, outgoing.forget_what_was_dropped)
    if push:
        sender = outgoing.Sender(repo, github, outcome, trust, say)
        sender.send_changes()
        sender.open_pull_requests()
        project.update(repo, github, outcome)


def _last_read_at(repo: Repo, github: GitHub) -> str:
    saved = files.read_text(repo.private(_READ_AT_FILE)) or ""
    name, _, stamp = saved.partition(" ")
    if name and name.lower() != github.name.lower():
        fix = "If it was only renamed: context-md sync --all"
        raise Error(f"These issues are linked to {name}, not {github.name}.", fix)
    return stamp


def _save_read_at(repo: Repo, github: GitHub) -> None:
    stamp = clock.stamp(github.first_answer_at - _OVERLAP_SECONDS)
    files.write_atomic(repo.private(_READ_AT_FILE), f"{github.name} {stamp}".encode())


@contextmanager
def _checking_answers() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        cause = text.line(str(error), _MAX_CAUSE_LENGTH)
        raise Error(f"GitHub's answer is not in the form expected: {cause}") from None


def _read(github: GitHub, trust: Trust, since: str) -> _Reading:
    # In order of creation, so that an edit made meanwhile cannot move an item to a page that has been read.
    query = {"sort": "created", "direction": "asc", "since": since}
    try:
        with _checking_answers():
            issues = [RemoteIssue.model_validate(item) for item in github.pages("issues", state="all", **query)]
            comments = [RemoteComment.model_validate(item) for item in github.pages("issues/comments", **query)]
    except Refused as refusal:
        raise Error(f"The issues of {github.name} cannot be read. {refusal.fact}", "gh auth status") from None
    return _Reading(issues, comments, Reviews(github, trust))


def _ask_about_authors(snapshot: store.Snapshot, trust: Trust, reading: _Reading) -> None:
    """Have `trust` look up the authors of all that is new now, so that the store is not locked while GitHub answers."""
    linked = {issue.github.number: issue for issue in snapshot.all() if issue.github}
    known_comments: set[int] = set()
    for issue in linked.values():
        known_comments.update(comment.github_id for comment in issue.comments)

    issue_numbers = set(linked)
    for remote in data.distinct_issues(reading.issues):
        if remote.number not in linked:
            trust.is_trusted(remote)
            issue_numbers.add(remote.number)
    for comment in reading.comments:
        if comment.id not in known_comments and comment.issue_number in issue_numbers:
            trust.is_trusted(comment)


def _take_in(draft: Draft, trust: Trust, reading: _Reading, only_ours: bool) -> Outcome:
    intake = Intake(draft, trust)
    intake.take_found_pulls(reading.reviews.found_pulls)
    intake.take_issues(reading.issues, only_ours)
    comments = CommentIntake(draft, trust, intake.outcome)
    for comment in reading.comments:
        issue = intake.linked_issue(comment.issue_number)
        if issue:  # otherwise it is on a pull request, or on an issue that a push does not import
            comments.take(issue, comment, only_ours)
    reading.reviews.take(draft, intake.outcome)
    return intake.outcome


def _preview(repo: Repo, trust: Trust, reading: _Reading, outcome: Outcome, *, pull: bool, push: bool) -> None:
    draft = Draft(repo, repo.git.resolve(store.REF))
    taken_in = _take_in(draft, trust, reading, only_ours=not pull)
    if push:
        outcome.github_pushed += [issue.number for issue in outgoing.pending(draft)]
    outcome.renumbered += renumbering.between(store.read(repo), draft)
    _add_to(outcome, taken_in)


def _store(repo: Repo, trust: Trust, reading: _Reading, outcome: Outcome, *, pull: bool) -> None:
    def edit(draft: Draft) -> Outcome:
        taken_in = _take_in(draft, trust, reading, only_ours=not pull)
        if draft.changed:
            renumbering.remember_tip(repo, draft.tip)
        return taken_in

    with exchange.sync_lock(repo):
        taken_in = store.change(repo, edit)
        outcome.renumbered += renumbering.update_clone(repo)
    _add_to(outcome, taken_in)


def _add_to(outcome: Outcome, taken_in: Outcome) -> None:
    outcome.github_pulled += taken_in.github_pulled
    outcome.conflicts += taken_in.conflicts
    outcome.problems += taken_in.problems
    outcome.secrets += taken_in.secrets
