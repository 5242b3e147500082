"""`context-md sync`."""

from __future__ import annotations

from dataclasses import asdict
from typing import NamedTuple

import click

from ...core import text
from ...issues.lifecycle.sync import run
from ...issues.sharing.outcome import Outcome
from ..options import Command, json_option
from ..output import say, show, show_json, warn
from .repository import here

_LIST_WIDTH = 120


class _Wording(NamedTuple):
    verb: str
    noun: str
    place: str = ""


# For each list in an Outcome of things that were pulled or pushed.
_TRANSFERS = {
    "pulled": _Wording("pull", "issue"),
    "pushed": _Wording("push", "issue"),
    "branches_pulled": _Wording("pull", "issue branch"),
    "branches_pushed": _Wording("push", "issue branch"),
    "github_pulled": _Wording("pull", "issue", " from GitHub"),
    "github_pushed": _Wording("push", "issue", " to GitHub"),
}


@click.command(cls=Command, example="context-md sync --pull")
@click.option("--push", is_flag=True, help="Only send.")
@click.option("--pull", is_flag=True, help="Only receive.")
@click.option(
    "--all", "everything", is_flag=True, help="Include empty and closed branches, and read all of GitHub again."
)
@click.option("--dry-run", is_flag=True, help="Show what would be synced, and change nothing.")
@json_option
def sync(push: bool, pull: bool, everything: bool, dry_run: bool, as_json: bool) -> int:
    """Sync issues and their branches with the git remote, and with GitHub unless the mode is local.

    The exit code is 1 if there was a conflict or something was left out, and 2 offline.
    """
    both_ways = not pull and not push
    outcome = Outcome(dry_run)
    try:
        run(here(), outcome, warn, pull=pull or both_ways, push=push or both_ways, everything=everything)
    except BaseException:
        # What these describe is already in the store, so the next sync would not report it.
        for remark in outcome.remarks():
            warn(remark)
        raise
    transfers = {name: sorted(set(getattr(outcome, name))) for name in _TRANSFERS}
    if as_json:
        show_json(asdict(outcome) | transfers)
    else:
        _show_outcome(outcome, transfers)
    if outcome.conflicts or outcome.problems:
        return 1
    return 0


def _show_outcome(outcome: Outcome, transfers: dict[str, list[object]]) -> None:
    for name, items in transfers.items():
        if items:
            say(_transfer_line(_TRANSFERS[name], items, outcome.dry_run))
    for address in outcome.pull_requests:
        show(f"Pull request: {address}")
    remarks = outcome.remarks()
    for remark in remarks:
        show(_capitalised(remark), "yellow")
    if not outcome.dry_run:
        _mention_stored_conflict(outcome)
    if not any(transfers.values()) and not remarks:
        say("Everything is in sync.")


def _transfer_line(wording: _Wording, items: list[object], dry_run: bool) -> str:
    action = f"{wording.verb.capitalize()}ed"
    if dry_run:
        action = f"Would {wording.verb}"
    count = text.plural(len(items), wording.noun)
    listed = text.line(", ".join(map(str, items)), _LIST_WIDTH)
    return f"{action} {count}{wording.place}: {listed}"


def _capitalised(remark: str) -> str:
    """Other remarks may begin with a branch's name, which must keep its case."""
    if remark.startswith(("issue ", "conflict")):
        return remark[0].upper() + remark[1:]
    return remark


def _mention_stored_conflict(outcome: Outcome) -> None:
    for conflict in outcome.conflicts:
        if conflict.field != "status":  # the issue does not keep the other status
            say(f"`context-md issue show {conflict.issue}` has both values until you edit that field.")
            return
