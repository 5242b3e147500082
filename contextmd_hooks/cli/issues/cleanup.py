"""`context-md cleanup` and `archive`."""

from __future__ import annotations

from dataclasses import asdict

import click

from ...issues.store import registry, store
from ...issues.store.model import CLOSED, REVIEW, Issue
from ...issues.store.store import Snapshot
from ...issues.worktrees import removal
from ...issues.worktrees.removal import Removal
from ..options import NUMBER, Command, json_option
from ..output import say, show_json
from .repository import changing, force_option, show_removal


@click.command(cls=Command, example="context-md cleanup --all")
@click.option("--all", "everything", is_flag=True, help="Those of unfinished issues too.")
@force_option
@json_option
def cleanup(everything: bool, force: bool, as_json: bool) -> None:
    """Remove the worktrees of issues that are closed or in review.

    One that holds work is kept, with the reason. Branches and .agent-context/ are always kept.
    """
    removals = []
    with changing() as repo:
        snapshot = store.read(repo)
        for worktree in registry.read(repo).worktrees:
            issue = snapshot.by_uid(worktree.uid)
            is_finished = issue is not None and issue.status in (CLOSED, REVIEW)
            if everything or is_finished:
                removals.append(removal.remove(repo, issue, worktree, force))
    _report(removals, as_json)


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
    _report(removals, as_json)


def _issues_to_archive(snapshot: Snapshot, number: int | None) -> list[Issue]:
    if number is not None:
        return [snapshot.get(number)]
    return [issue for issue in snapshot.all() if issue.status == CLOSED]


def _report(removals: list[Removal], as_json: bool) -> None:
    if as_json:
        show_json([asdict(result) for result in removals])
        return
    for result in removals:
        show_removal(result)
    if not removals:
        say("There is no worktree to remove.")
