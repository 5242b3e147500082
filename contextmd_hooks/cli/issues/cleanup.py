"""`context-md cleanup` and `archive`."""

from __future__ import annotations

from dataclasses import asdict

import click

from ...issues.store import registry, store
from ...issues.store.model import CLOSED, REVIEW
from ...issues.worktrees import removal
from ...issues.worktrees.removal import Removal
from ..options import Command, json_option
from ..output import say, show_json
from .repository import NUMBER, changing, force_option, show_removal


def _report(removals: list[Removal], as_json: bool) -> None:
    if as_json:
        show_json([asdict(done) for done in removals])
        return
    for done in removals:
        show_removal(done)
    if not removals:
        say("There is no worktree to remove.")


@click.command(cls=Command, example="context-md cleanup --all")
@click.option("--all", "everything", is_flag=True, help="Those of unfinished issues too.")
@force_option
@json_option
def cleanup(everything: bool, force: bool, as_json: bool) -> None:
    """Remove the worktrees of issues that are closed or in review.

    One that holds work is kept, with the reason. Branches and .agent-context/ are always kept.
    """
    with changing() as repo:
        snapshot = store.read(repo)
        pairs = [(snapshot.by_uid(worktree.uid), worktree) for worktree in registry.read(repo).worktrees]
        removals = [
            removal.remove(repo, i, w, force) for i, w in pairs if everything or (i and i.status in (CLOSED, REVIEW))
        ]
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
        snapshot, known = store.read(repo), registry.read(repo)
        for issue in [i for i in snapshot.all() if i.status == CLOSED] if number is None else [snapshot.get(number)]:
            worktree = known.of(issue.uid)
            removals += [removal.remove(repo, issue, worktree, force)] if worktree else []
            if (not worktree or removals[-1].removed) and removal.archive_files(repo, issue) and not as_json:
                say(f"Archived the files of issue {issue.number}.")
    _report(removals, as_json)
