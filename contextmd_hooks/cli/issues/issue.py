"""`context-md issue`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, BinaryIO

import click

from ...claude import host
from ...core import files
from ...core.errors import Error
from ...issues.reports import stuck
from ...issues.store import notes, store, tracker, untrusted
from ...issues.store.model import CLOSED, STATUSES, TYPES, Issue
from ...issues.store.repo import Repo
from ..options import Group, json_option
from ..output import say, show, show_json, warn
from . import issue_import, issue_view
from .repository import NUMBER, changing, here, mention_unfetched, number_argument, show_stuck

# A character takes up to four bytes. The rest is room for a byte order mark, and for one character too many.
_MAX_BODY_BYTES = tracker.MAX_BODY * 4 + 8

_body_option = click.option("--body", metavar="TEXT", help="Markdown.")
_body_file_option = click.option(
    "--body-file", type=click.File("rb"), metavar="FILE", help="Read the body from FILE, or - for standard input."
)


def _field_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options that `create` and `edit` share."""
    options = (
        click.option(
            "--type", type=click.Choice(TYPES, case_sensitive=False), help="A new issue is a story by default."
        ),
        _body_option,
        _body_file_option,
        click.option("--label", "labels", multiple=True, metavar="LABEL", help="Add a label. Can be repeated."),
        click.option("--parent", type=NUMBER, metavar="N", help="The issue that this is part of; 0 for none."),
        json_option,
    )
    for option in reversed(options):  # as with decorators, the one applied last is listed first
        command = option(command)
    return command


def _read_body(body: str | None, body_file: BinaryIO | None) -> str | None:
    if body is not None and body_file:
        raise click.UsageError("Give --body or --body-file, not both.")
    if body_file:
        body = files.decode(body_file.read(_MAX_BODY_BYTES))
    if body and tracker.without_keys(body) != body:
        warn("a credential in the text was replaced with [redacted].")
    return body


def _report(repo: Repo, changed: Issue, as_json: bool, message: str) -> None:
    """Confirm a change. `message` may have the fields `{number}` and `{branch}`."""
    snapshot = store.read(repo)
    for dependency in changed.dependencies:
        if not dependency.uid:
            warn(f"it depends on #{dependency.written}, which does not exist yet.")
    latest = snapshot.same(changed)  # a sync may have given it another number
    if as_json:
        show_json(issue_view.summary_json(snapshot, latest))
    else:
        say(message.format(number=latest.number, branch=latest.branch))


@click.group(cls=Group, example="context-md issue list --ready")
def issue() -> None:
    """Keep issues in git."""


issue.add_command(issue_import.import_file)


@issue.command(example='context-md issue create --title "Export to CSV" --body-file task.md --label api')
@click.option("--title", required=True, metavar="TEXT")
@_field_options
def create(body: str | None, body_file: BinaryIO | None, as_json: bool, **fields: Any) -> None:
    """Create an issue and its branch. Its dependencies are read from the body."""
    with changing() as repo:
        mention_unfetched(repo)
        changes = tracker.Changes(body=_read_body(body, body_file), **fields)
        created = tracker.create(repo, changes)
    _report(repo, created, as_json, "Created issue {number} on branch {branch}.")


@issue.command(example="context-md issue edit 7 --label security")
@number_argument
@click.option("--title", metavar="TEXT", help="A new title.")
@click.option("--remove-label", "remove_labels", multiple=True, metavar="LABEL", help="Can be repeated.")
@_field_options
def edit(number: int, body: str | None, body_file: BinaryIO | None, as_json: bool, **fields: Any) -> None:
    """Change an issue."""
    with changing() as repo:
        changes = tracker.Changes(body=_read_body(body, body_file), **fields)
        changed = tracker.edit(repo, number, changes)
    _report(repo, changed, as_json, "Issue {number} is saved.")


@issue.command("list", example="context-md issue list --status review --json")
@click.option("--status", type=click.Choice([*STATUSES, "all"]), help="The default is all but closed.")
@click.option("--ready", is_flag=True, help="Only those that are open, unclaimed, and wait on nothing.")
@json_option
def list_issues(status: str | None, ready: bool, as_json: bool) -> None:
    """List issues."""
    repo = here()
    snapshot, branches = store.read_all(repo)
    found = [each for each in snapshot.all() if _has_status(each, status)]
    if ready:
        found = [each for each in found if snapshot.is_ready(each)]
    notes.refresh(repo, snapshot, branches)
    if as_json:
        show_json([issue_view.summary_json(snapshot, each) for each in found])
    elif found:
        issue_view.show_table(snapshot, found)
    else:
        say("There are no such issues.")
        mention_unfetched(repo)


def _has_status(candidate: Issue, status: str | None) -> bool:
    if status is None:
        return candidate.status != CLOSED
    return status in ("all", candidate.status)


@issue.command("show", example="context-md issue show 7")
@number_argument
@json_option
def show_issue(number: int, as_json: bool) -> None:
    """Show an issue with its comments."""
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
@_body_option
@_body_file_option
@json_option
def comment(number: int, body: str | None, body_file: BinaryIO | None, as_json: bool) -> None:
    """Add a comment."""
    with changing() as repo:
        found = store.read(repo).get(number)
        changed = tracker.comment(repo, found, _read_body(body, body_file) or "")
    _report(repo, changed, as_json, "Commented on issue {number}.")


@issue.command(example="context-md issue close 7")
@number_argument
@json_option
def close(number: int, as_json: bool) -> None:
    """Close an issue without a merge. Its branch and worktree are kept."""
    with changing() as repo:
        changed = tracker.close(repo, store.read(repo).get(number))
    _report(repo, changed, as_json, "Issue {number} is closed.")


@issue.command(example="context-md issue reopen 7")
@number_argument
@json_option
def reopen(number: int, as_json: bool) -> None:
    """Make an issue open again, and free any claim on it."""
    with changing() as repo:
        changed = tracker.reopen(repo, store.read(repo).get(number))
    _report(repo, changed, as_json, "Issue {number} is open.")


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
    _report(repo, changed, as_json, "This text of issue {number} is approved.")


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
