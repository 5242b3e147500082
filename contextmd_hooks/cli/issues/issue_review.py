"""`context-md issue diff`, `merge` and `reject`."""

from __future__ import annotations

from typing import BinaryIO

import click

from ...core.errors import Error
from ...core.git import clean_environment
from ...issues.gate import rejections
from ...issues.reports import needs
from ...issues.store import branches, changes, notes, store, untrusted, verdicts
from ...issues.store.checklist import FAILED
from ...issues.store.model import ROLES, Issue
from ...issues.store.repo import Repo
from ..options import Command, json_option
from ..output import say, show, show_json, show_patch, warn
from . import issue_view
from .body_options import body_file_option, body_option, read_comment
from .repository import changing, here, number_argument, refuse_a_worker, show_items, sync_at_once, sync_if_shared


@click.command(cls=Command, example="context-md issue diff 7")
@number_argument
def diff(number: int) -> None:
    """Show what an issue's work changes, as a patch, before its merge or after."""
    repo = here()
    change = changes.of(repo, store.read(repo).get(number))
    if change is None or not change.file_count:
        click.echo(f"Issue {number} has no committed work that this clone knows of.", err=True)
        return
    if len(repo.git.trees([change.start, change.commit])) < 2:
        raise Error(
            f"This clone does not have the work of issue {number}, {change.commit[:12]}.", "context-md sync --all"
        )
    show_patch(lambda *options: repo.git.patch(change.start, change.commit, *options))


@click.command(cls=Command, example='context-md issue reject 7 --body "It drops the header row."')
@number_argument
@body_option
@body_file_option
@click.option("--role", type=click.Choice(ROLES), help="Send it back to this role, and not to the last that had it.")
@click.option("--withdraw", is_flag=True, help="Take back a rejection that was a mistake.")
@json_option
def reject(
    number: int, body: str | None, body_file: BinaryIO | None, role: str | None, withdraw: bool, as_json: bool
) -> None:
    """Send an issue's work back with feedback. That work is never merged as it is."""
    feedback = read_comment(body, body_file)
    if withdraw:
        _withdraw(number, feedback, as_json)
        return
    with changing() as repo:
        seen = store.read(repo).get(number)
        sync_if_shared(repo)  # later work may have been handed in, and be about to be merged
        rejected = verdicts.reject(repo, seen, feedback, role or "")
    sync_at_once(repo)
    if seen.head not in ("", rejected.head):
        warn(f"its work had moved on in another clone, and the latest is rejected: {rejected.head[:12]}")
    if rejected.type == "epic" and not as_json:
        say("The children that its pm filed wait, and the pm is to bring them into line too.")
    issue_view.report(repo, rejected, as_json, "Issue {number} goes back to its {role} with your feedback.")


def _withdraw(number: int, reason: str, as_json: bool) -> None:
    with changing() as repo:
        if repo.agent:
            raise Error("Only you can withdraw a rejection, and this command was run from inside Claude Code.")
        seen = store.read(repo).get(number)
        sync_if_shared(repo)
        issue = store.read(repo).same(seen)
        of_its_work = rejections.of_work(repo, issue, branches.tip(repo, issue))
        changed = verdicts.withdraw_rejections(repo, issue, of_its_work, reason)
    sync_at_once(repo)
    issue_view.report(repo, changed, as_json, "Issue {number} is open, and its work can be handed in as it is.")


@click.command(cls=Command, example="context-md issue merge 7")
@number_argument
@json_option
def merge(number: int, as_json: bool) -> int:
    """Merge an issue that is in review, if the merge passes its gate.

    If it conflicts or fails, it goes back to a worker. The exit code is 1 if it was not merged.
    """
    from ...issues.lifecycle import base_branch, merging  # the other `issue` commands need not load the gate

    refuse_a_worker("merge an issue")
    repo = here()
    issue = store.read(repo).get(number)
    sync_if_shared(repo)
    issue = merging.as_the_user_means_it(repo, issue)
    merger = merging.Merger(repo, issue, clean_environment(), warn, is_attended=not repo.agent)
    refusal = None
    try:
        merger.merge()
    except base_branch.NotMerged as error:
        refusal = error
    sync_if_shared(repo)
    notes.refresh(repo)

    snapshot = store.read(repo)
    issue = snapshot.same(issue)
    if as_json:
        outcome = {"merged": refusal is None, "pushed": merger.is_pushed, "reason": refusal.fact if refusal else None}
        show_json({**issue_view.summary_json(snapshot, issue), **outcome})
    elif refusal is None:
        _show_merged(repo, issue, merger.is_pushed)
    else:
        if isinstance(refusal, merging.SentBack) and refusal.gate:
            show_items([item for item in refusal.gate.items if item.state == FAILED])
        show(f"Issue {issue.number} was not merged: {refusal}", "red")
        if isinstance(refusal, merging.SentBack):
            _show_ways_to_mend(issue)
    return 1 if refusal else 0


def _show_merged(repo: Repo, issue: Issue, is_pushed: bool) -> None:
    from ...issues.lifecycle import detect_merge

    if issue.gate:
        show_items(issue.gate.items)
    say(f"Issue {issue.number} ({untrusted.title(issue)}) {detect_merge.in_words(issue)}")
    base = repo.base_of(issue).name
    if is_pushed:
        say(f"{base} is pushed to {repo.remote}.")
    elif repo.remote:
        say(f"{base} is not pushed, as that would publish more than this merge.")


def _show_ways_to_mend(issue: Issue) -> None:
    show("It is open again, and its next worker starts with the base merged in.")
    show(f"  To have a run mend it: context-md {needs.arguments_to_run(issue)}")
    show(f"  To mend it yourself:   context-md subagent spawn {issue.number}")
