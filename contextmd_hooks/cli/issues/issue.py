"""`context-md issue`."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any, BinaryIO

import click

from ...core import files, text
from ...core.errors import Error
from ...issues.reports import stuck
from ...issues.store import notes, store, tracker, untrusted
from ...issues.store.model import CLOSED, STATUSES, TYPES, Issue
from ...issues.store.repo import Repo
from ..options import Group, json_option
from ..output import say, show, show_json, table, warn
from .repository import NUMBER, changing, here, mention_unfetched, number_argument, show_stuck

_body = click.option("--body", metavar="TEXT", help="Markdown.")
_body_file = click.option(
    "--body-file", type=click.File("rb"), metavar="FILE", help="Read the body from FILE, or - for standard input."
)


def _fields(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        json_option,
        click.option("--parent", type=NUMBER, metavar="N", help="The issue that this is part of; 0 for none."),
        click.option("--label", "labels", multiple=True, metavar="LABEL", help="Add a label. Can be repeated."),
        _body_file,
        _body,
        click.option(
            "--type", type=click.Choice(TYPES, case_sensitive=False), help="A new issue is a story by default."
        ),
    ):
        command = option(command)
    return command


def _text(body: str | None, body_file: BinaryIO | None) -> str | None:
    if body is not None and body_file:
        raise click.UsageError("Give --body or --body-file, not both.")
    given = files.decode(body_file.read(tracker.MAX_BODY * 4 + 8)) if body_file else body
    if given and tracker.without_keys(given) != given:
        warn("a credential in the text was replaced with [redacted].")
    return given


def _report(repo: Repo, changed: Issue, as_json: bool, message: str) -> None:
    snapshot = store.read(repo)
    for dependency in changed.dependencies:
        if not dependency.uid:
            warn(f"it depends on #{dependency.written}, which does not exist yet.")
    latest = snapshot.same(changed)  # a sync may have given it another number
    show_json(tracker.describe(snapshot, latest)) if as_json else say(message.format(latest))


@click.group(cls=Group, example="context-md issue list --ready")
def issue() -> None:
    """Keep issues in git."""


@issue.command(example='context-md issue create --title "Export to CSV" --body-file task.md --label api')
@click.option("--title", required=True, metavar="TEXT")
@_fields
def create(body: str | None, body_file: BinaryIO | None, as_json: bool, **given: Any) -> None:
    """Create an issue and its branch. Its dependencies are read from the body."""
    with changing() as repo:
        mention_unfetched(repo)
        made = tracker.create(repo, tracker.Changes(body=_text(body, body_file), **given))
    _report(repo, made, as_json, "Created issue {0.number} on branch {0.branch}.")


@issue.command(example="context-md issue edit 7 --label security")
@number_argument
@click.option("--title", metavar="TEXT", help="A new title.")
@click.option("--remove-label", "remove_labels", multiple=True, metavar="LABEL", help="Can be repeated.")
@_fields
def edit(number: int, body: str | None, body_file: BinaryIO | None, as_json: bool, **given: Any) -> None:
    """Change an issue."""
    with changing() as repo:
        changed = tracker.edit(repo, number, tracker.Changes(body=_text(body, body_file), **given))
    _report(repo, changed, as_json, "Issue {0.number} is saved.")


@issue.command("list", example="context-md issue list --status review --json")
@click.option("--status", type=click.Choice([*STATUSES, "all"]), help="The default is all but closed.")
@click.option("--ready", is_flag=True, help="Only those that are open, unclaimed, and wait on nothing.")
@json_option
def list_issues(status: str | None, ready: bool, as_json: bool) -> None:
    """List issues."""
    repo = here()
    snapshot, branches = store.read_all(repo)
    found = [i for i in snapshot.all() if (status in ("all", i.status) if status else i.status != CLOSED)]
    found = [i for i in found if not ready or snapshot.is_ready(i)]
    notes.refresh(repo, snapshot, branches)
    if as_json:
        show_json([tracker.describe(snapshot, i) for i in found])
    elif found:
        rows = (
            (i.number, _state(snapshot, i), i.type, text.line(untrusted.title(i), 70), ", ".join(i.labels))
            for i in found
        )
        table(("N", "STATUS", "TYPE", "TITLE", "LABELS"), rows)
    else:
        say("There are no such issues.")
        mention_unfetched(repo)


def _state(snapshot: store.Snapshot, found: Issue) -> str:
    waiting = snapshot.waiting_on(found) if found.status != CLOSED else []
    if not found.vetted and found.status != CLOSED:
        return f"{found.status} (needs approval)"
    if found.set_aside:
        return f"{found.status} (set aside)"
    return found.status + (f" (waits on {', '.join(f'#{number}' for number in waiting)})" if waiting else "")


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
        found.comments = [said for said in found.comments if said.trusted]
    if as_json:
        comments = [c.model_dump(include={"author", "at", "body", "trusted"}) for c in found.comments]
        conflicts = [conflict.model_dump() for conflict in found.conflicts]
        show_json(
            {**tracker.describe(snapshot, found), "body": found.body, "comments": comments, "conflicts": conflicts}
        )
        return
    show(f"#{found.number} {found.title}", bold=True)
    show(" · ".join(filter(None, (_state(snapshot, found), found.type, ", ".join(found.labels), found.branch))))
    if found.set_aside:
        show(f"A run could not finish it. Its clone has the reason in {found.set_aside}", "yellow")
    show(f"\n{found.body.strip()}" if found.body.strip() else "")
    for said in found.comments:
        show(f"\n{said.author}, {said.at}{'' if said.trusted else ' (no write access)'}", bold=True)
        show(said.body.strip())
    for conflict in found.conflicts:
        show(f"\nA sync kept this {conflict.field}; the other one was:\n{conflict.other}", "yellow")


@issue.command(example='context-md issue comment 7 --body "The header row is optional."')
@number_argument
@_body
@_body_file
@json_option
def comment(number: int, body: str | None, body_file: BinaryIO | None, as_json: bool) -> None:
    """Add a comment."""
    with changing() as repo:
        changed = tracker.comment(repo, store.read(repo).get(number), _text(body, body_file) or "")
    _report(repo, changed, as_json, "Commented on issue {0.number}.")


@issue.command(example="context-md issue close 7")
@number_argument
@json_option
def close(number: int, as_json: bool) -> None:
    """Close an issue without a merge. Its branch and worktree are kept."""
    with changing() as repo:
        changed = tracker.close(repo, store.read(repo).get(number))
    _report(repo, changed, as_json, "Issue {0.number} is closed.")


@issue.command(example="context-md issue reopen 7")
@number_argument
@json_option
def reopen(number: int, as_json: bool) -> None:
    """Make an issue open again, and free any claim on it."""
    with changing() as repo:
        changed = tracker.reopen(repo, store.read(repo).get(number))
    _report(repo, changed, as_json, "Issue {0.number} is open.")


@issue.command(example="context-md issue approve 7")
@number_argument
@json_option
def approve(number: int, as_json: bool) -> None:
    """Let an issue by someone without write access run unattended, for as long as its text stays as it is."""
    if os.environ.get("CLAUDE_CODE_SESSION_ID"):
        raise Error("An approval counts only when you type it, and this command was run from inside Claude Code.")
    with changing() as repo:
        found = store.read(repo).get(number)
        if not as_json:  # a sync may have changed it since it was read
            show(f"{found.title}\n\n{found.body.strip()}\n")
            if not found.vetted and sys.stdin.isatty() and not click.confirm("Approve this text?"):
                raise Error(f"Issue {number} is not approved.")
        changed = tracker.approve(repo, found)
    _report(repo, changed, as_json, "This text of issue {0.number} is approved.")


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
    show_json(found) if as_json else show_stuck(found) if found else say("Nothing is stuck.")
