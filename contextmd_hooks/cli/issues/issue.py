"""`context-md issue`."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any, BinaryIO

import click

from ...checks.issue_progress import numbered
from ...claude import host
from ...core.errors import Error
from ...issues.reports import stuck
from ...issues.store import blockers, notes, store, tracker, untrusted, verdicts
from ...issues.store.model import CLOSED, REVIEW, TYPES, Issue
from ...issues.store.store import Snapshot
from ..options import NUMBER, NUMBERS, Group, joined, json_option
from ..output import say, show, show_json, warn
from . import issue_import, issue_list, issue_review, issue_view
from .body_options import body_file_option, body_option, read_body, read_comment, warn_of_secrets
from .repository import (
    changing,
    here,
    mention_unfetched,
    number_argument,
    refuse_a_worker,
    show_stuck,
    sync_at_once,
    sync_if_shared,
)


def _field_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options that `create` and `edit` share."""
    options = (
        click.option(
            "--type", type=click.Choice(TYPES, case_sensitive=False), help="A new issue is a story by default."
        ),
        body_option,
        body_file_option,
        click.option("--label", "labels", multiple=True, metavar="LABEL", help="Add a label. Can be repeated."),
        click.option("--parent", type=NUMBER, metavar="N", help="The issue that this is part of; 0 for none."),
        click.option("--priority", type=click.IntRange(0, 4), metavar="0..4", help="0 is taken first. Unset, it is 2."),
        click.option("--assignee", metavar="NAME", help="A GitHub login, if you sync with GitHub; none for nobody."),
        click.option("--depends-on", type=NUMBERS, multiple=True, metavar="N,N", help="Add dependencies."),
        json_option,
    )
    for option in reversed(options):  # as with decorators, the one applied last is listed first
        command = option(command)
    return command


def _changes(
    body: str | None, depends_on: tuple[list[int], ...], remove_dependencies: tuple[list[int], ...] = (), **fields: Any
) -> tracker.Changes:
    changes = tracker.Changes(
        body=body, depends_on=joined(depends_on), remove_dependencies=joined(remove_dependencies), **fields
    )
    warn_of_secrets(changes.about_secrets())
    return changes


@click.group(cls=Group, example="context-md issue list --ready")
def issue() -> None:
    """Keep issues in git."""


issue.add_command(issue_import.import_file)
issue.add_command(issue_list.list_issues)
issue.add_command(issue_review.diff)
issue.add_command(issue_review.merge)
issue.add_command(issue_review.reject)


@issue.command(example='context-md issue create --title "Export to CSV" --body-file task.md --label api')
@click.option("--title", required=True, metavar="TEXT")
@_field_options
def create(body: str | None, body_file: BinaryIO | None, as_json: bool, **fields: Any) -> None:
    """Create an issue and its branch. Dependencies that its body names count too."""
    with changing() as repo:
        mention_unfetched(repo)
        changes = _changes(read_body(body, body_file), **fields)
        created = tracker.create(repo, changes)
    issue_view.report(repo, created, as_json, "Created issue {number} on branch {branch}.")


@issue.command(example="context-md issue edit 7 --label security")
@number_argument
@click.option("--title", metavar="TEXT", help="A new title.")
@click.option("--remove-label", "remove_labels", multiple=True, metavar="LABEL", help="Can be repeated.")
@click.option(
    "--remove-dependency", "remove_dependencies", type=NUMBERS, multiple=True, metavar="N,N", help="Undo --depends-on."
)
@_field_options
def edit(number: int, body: str | None, body_file: BinaryIO | None, as_json: bool, **fields: Any) -> None:
    """Change an issue."""
    with changing() as repo:
        changes = _changes(read_body(body, body_file), **fields)
        before = store.read(repo).get(number)
        changed = tracker.edit(repo, number, changes)
    lost = [each.written for each in before.dependencies if each not in changed.dependencies]
    if lost and not changes.remove_dependencies:
        warn(f"the new body does not name {numbered(lost)}, so it no longer depends on that.")
    if blockers.of(changed) and not blockers.of(before):
        sync_at_once(repo)
    issue_view.report(repo, changed, as_json, "Issue {number} is saved.")


@issue.command("show", example="context-md issue show 7")
@number_argument
@json_option
def show_issue(number: int, as_json: bool) -> None:
    """Show an issue with its comments, its work and its cost."""
    repo = here()
    snapshot = store.read(repo)
    found = untrusted.readable(snapshot.get(number))
    notes.refresh(repo, snapshot)
    if untrusted.is_worker():
        found.comments = [each for each in found.comments if each.trusted]
    if as_json:
        show_json(issue_view.full_json(snapshot, found))
    else:
        issue_view.show_in_full(snapshot, found)


@issue.command(example='context-md issue comment 7 --body "The header row is optional."')
@number_argument
@body_option
@body_file_option
@json_option
def comment(number: int, body: str | None, body_file: BinaryIO | None, as_json: bool) -> None:
    """Add a comment. If a worker has asked a question, that answers it."""
    with changing() as repo:
        found = store.read(repo).get(number)
        changed = tracker.comment(repo, found, read_comment(body, body_file))
    message = "Commented on issue {number}."
    if found.open_question and not changed.open_question:
        sync_at_once(repo)
        message += " That answers its question, and its next worker gets it."
    issue_view.report(repo, changed, as_json, message)


@issue.command(example="context-md issue close 7")
@number_argument
@click.option("--done", is_flag=True, help="Its work is in the base by other means, or is not needed by others.")
@json_option
def close(number: int, done: bool, as_json: bool) -> None:
    """Close an issue without a merge. Its branch and worktree are kept.

    Without --done it counts as not done, and no run merges an issue that depends on it.
    """
    from ...issues.lifecycle import detect_merge  # most `issue` commands need not load it

    if done or str(number) == os.environ.get("CONTEXTMD_ISSUE"):  # a pm may strike a child from its plan
        refuse_a_worker("close its own issue, or any as done")
    with changing() as repo:
        detect_merge.notice(repo, *store.read_all(repo))  # no hook may have seen its merge
        closed = verdicts.close(repo, store.read(repo).get(number), is_done=done)
    sync_at_once(repo)
    _warn_of_what_is_left(store.read(repo), closed)
    message = "Issue {number} is closed as not done." if closed.is_dropped else "Issue {number} is closed."
    issue_view.report(repo, closed, as_json, message)


def _warn_of_what_is_left(snapshot: Snapshot, closed: Issue) -> None:
    unclosed = [each for each in snapshot.all() if each.status != CLOSED]
    lacking = [each.number for each in unclosed if closed.number in snapshot.dropped_dependencies(each)]
    if lacking:
        command = f"context-md issue close {closed.number} --done"
        warn(f"no run will merge {numbered(lacking)}, which would lack its work. If that is not needed: {command}")
    children = [each.number for each in unclosed if each.parent == closed.uid]
    if children:
        warn(f"its children stay open: {numbered(children)}")


@issue.command(example="context-md issue reopen 7")
@number_argument
@body_option
@body_file_option
@json_option
def reopen(number: int, body: str | None, body_file: BinaryIO | None, as_json: bool) -> None:
    """Make an issue open again, and free any claim on it. The body says why.

    For one in review, that rejects its work.
    """
    with changing() as repo:
        found = store.read(repo).get(number)
        if found.status == REVIEW:
            sync_if_shared(repo)  # later work may have been handed in
        changed = verdicts.reopen(repo, found, read_comment(body, body_file).strip())
    message = "Issue {number} is open."
    if found.status == REVIEW:
        sync_at_once(repo)
        message += " The work that was in review is rejected, and is not merged as it is."
    issue_view.report(repo, changed, as_json, message)


@issue.command(example="context-md issue approve 7")
@number_argument
@json_option
def approve(number: int, as_json: bool) -> None:
    """Let an issue by someone without write access run unattended, for as long as its text stays as it is."""
    if host.session_id():
        raise Error("An approval counts only when you type it, and this command was run from inside Claude Code.")
    with changing() as repo:
        found = store.read(repo).get(number)
        if not as_json:
            _confirm_text(found)
        changed = tracker.approve(repo, found)
    issue_view.report(repo, changed, as_json, "This text of issue {number} is approved.")


def _confirm_text(found: Issue) -> None:
    """Show the text that is being approved, since a sync may have changed it after the user last read it."""
    show(f"{found.title}\n\n{found.body.strip()}\n")
    if found.vetted or not sys.stdin.isatty():
        return
    if not click.confirm("Approve this text?"):
        raise Error(f"Issue {found.number} is not approved.")


@issue.command("stuck", example="context-md issue stuck --escalate")
@click.option("--escalate", is_flag=True, help="File an issue and a comment for each, once.")
@json_option
def list_stuck(escalate: bool, as_json: bool) -> None:
    """List the issues in progress that have been quiet for too long."""
    with changing() as repo:
        if escalate:
            stuck.escalate(repo)
    snapshot = store.read(repo)
    found = [stuck.describe(snapshot, entry) for entry in stuck.find(snapshot)]
    if as_json:
        show_json(found)
    elif found:
        show_stuck(found)
    else:
        say("Nothing is stuck.")
