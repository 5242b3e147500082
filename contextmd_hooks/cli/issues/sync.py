"""`context-md sync`."""

from __future__ import annotations

from dataclasses import asdict

import click

from ...core import text
from ...issues.lifecycle import sync as syncing
from ...issues.sharing.outcome import Outcome
from ..options import Command, json_option
from ..output import say, show, show_json, warn
from .repository import here

_LINES = {
    "pulled": ("pull", "issue", ""),
    "pushed": ("push", "issue", ""),
    "branches_pulled": ("pull", "issue branch", ""),
    "branches_pushed": ("push", "issue branch", ""),
    "github_pulled": ("pull", "issue", " from GitHub"),
    "github_pushed": ("push", "issue", " to GitHub"),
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
    outcome = Outcome(dry_run)
    try:
        syncing.run(here(), outcome, warn, pull=pull or not push, push=push or not pull, everything=everything)
    except BaseException:
        for remark in outcome.remarks():  # they are already in the store, and would not be said again
            warn(remark)
        raise
    facts = asdict(outcome)
    facts |= {name: sorted(set(facts[name])) for name in _LINES}
    if as_json:
        show_json(facts)
    else:
        _print(outcome, {name: facts[name] for name in _LINES if facts[name]})
    return int(bool(outcome.conflicts or outcome.problems))


def _print(outcome: Outcome, moved: dict[str, list[object]]) -> None:
    for name, found in moved.items():
        verb, noun, place = _LINES[name]
        count = text.plural(len(found), noun)
        did = f"Would {verb}" if outcome.dry_run else f"{verb.capitalize()}ed"
        say(f"{did} {count}{place}: {text.line(', '.join(map(str, found)), 120)}")
    for address in outcome.pull_requests:
        show(f"Pull request: {address}")
    for remark in outcome.remarks():
        show(remark[0].upper() + remark[1:] if remark.startswith(("issue ", "conflict")) else remark, "yellow")
    if not outcome.dry_run and (kept := [c.issue for c in outcome.conflicts if c.field != "status"]):
        say(f"`context-md issue show {kept[0]}` has both values until you edit that field.")
    if not moved and not outcome.remarks():
        say("Everything is in sync.")
