"""`context-md cleanup` and `archive`."""

from __future__ import annotations

from dataclasses import asdict

import click

from ...issues.store import registry, store
from ...issues.store.model import CLOSED, REVIEW, Issue
from ...issues.store.store import Snapshot
from ...issues.worktrees import merged_branches, removal
from ...issues.worktrees.merged_branches import Deletion
from ...issues.worktrees.removal import Removal
from ..options import NUMBER, Command, json_option
from ..output import say, show, show_json
from .repository import changing, force_option, show_removal


@click.command(cls=Command, example="context-md cleanup --all")
@click.option("--all", "everything", is_flag=True, help="Those of unfinished issues too.")
@click.option("--branches", is_flag=True, help="Also delete the local branches of closed issues whose work is merged.")
@force_option
@json_option
def cleanup(everything: bool, branches: bool, force: bool, as_json: bool) -> None:
    """Remove the worktrees of issues that are closed or in review.

    One that holds work is kept, with the reason. .agent-context/ is always kept, and so is a branch that is not merged.
    """
    removals = []
    deletions = []
    with changing() as repo:
        snapshot = store.read(repo)
        for worktree in registry.read(repo).worktrees:
            issue = snapshot.by_uid(worktree.uid)
            is_finished = issue is not None and issue.status in (CLOSED, REVIEW)
            if everything or is_finished:
                removals.append(removal.remove(repo, issue, worktree, force))
        if branches:
            deletions = merged_branches.delete(repo)

    if as_json:
        show_json([asdict(result) for result in removals] + [asdict(result) for result in deletions])
        return
    _show_removals(removals)
    if branches:
        _show_deletions(deletions)


@click.command(cls=Command, example="context-md archive 7")
@click.argument("number", metavar="[N]", type=NUMBER, required=False)
@force_option
@json_option
def archive(number: int | None, force: bool, as_json: bool) -> None:
    """Put issue N away, or every closed issue.

    Its worktree is removed as by cleanup, and its context and plan move to .agent-context/archive/.
    """
    removals = []
    with changing() as repo:
        snapshot = store.read(repo)
        known = registry.read(repo)
        for issue in _issues_to_archive(snapshot, number):
            worktree = known.of(issue.uid)
            if worktree:
                result = removal.remove(repo, issue, worktree, force)
                removals.append(result)
                if not result.removed:
                    continue

            had_files = removal.archive_files(repo, issue)
            if had_files and not as_json:
                say(f"Archived the files of issue {issue.number}.")

    if as_json:
        show_json([asdict(result) for result in removals])
    else:
        _show_removals(removals)


def _issues_to_archive(snapshot: Snapshot, number: int | None) -> list[Issue]:
    if number is not None:
        return [snapshot.get(number)]
    return [issue for issue in snapshot.all() if issue.status == CLOSED]


def _show_deletions(deletions: list[Deletion]) -> None:
    for result in deletions:
        if result.removed:
            say(f"Deleted the branch {result.branch}, which was at {result.commit[:12]}.")
        else:
            show(f"Kept the branch {result.branch}: {result.reason}.", "yellow")
    if not deletions:
        say("No closed issue has a branch here.")


def _show_removals(removals: list[Removal]) -> None:
    for result in removals:
        show_removal(result)
    if not removals:
        say("There is no worktree to remove.")
