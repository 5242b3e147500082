"""`context-md handoff`."""

from __future__ import annotations

import os
import sys
import time

import click

from ...core import clock, files, snapshot, text
from ...core.errors import Error
from ...core.git import Git
from ...runner import pruning
from ...session.handoff import chains, folders, search
from ...session.handoff.chains import Chain
from ...session.handoff.handoff_file import Handoff
from ..options import Group, json_option
from ..output import project, say, show, show_json, table, warn
from . import prune_report

_CHAINS_SHOWN = 20
_DAY = 24 * 3600
_id_argument = click.argument("name", metavar="[ID]", default="")


@click.group(cls=Group, example="context-md handoff show")
def handoff() -> None:
    """List, show, search, restore and prune handoffs.

    ID is any unique part of one's name; the default is this checkout's newest.
    """


def _as_json(saved: Handoff) -> dict[str, object]:
    meta = {key: saved.meta.get(key) for key in ("session", "saved", "reason", "status", "snapshot")}
    return {"id": saved.id, "path": saved.path, **meta, "task": saved.task, "chain": saved.chain}


@handoff.command("list", example="context-md handoff list")
@click.option("--all", "show_all", is_flag=True, help=f"Show more than the newest {_CHAINS_SHOWN} chains.")
@json_option
def list_handoffs(show_all: bool, as_json: bool) -> None:
    """List each chain of contexts by its latest handoff, newest first.

    --json lists every handoff, each with its chain and whether it is the latest.
    """
    listing = _read_all()
    found = listing.chains()
    if as_json:
        latest = {chain.latest.id for chain in found}
        show_json([{**_as_json(saved), "latest": saved.id in latest} for saved in listing.handoffs])
    elif not found:
        say("This project has no handoffs.")
    else:
        shown = found if show_all else found[:_CHAINS_SHOWN]
        _show_chains(shown)
        if len(shown) < len(found):
            say(f"And {text.plural(len(found) - len(shown), 'older chain')}: context-md handoff list --all")


def _read_all() -> chains.Listing:
    listing = chains.read_all(project())
    for problem in listing.problems:
        warn(problem)
    return listing


def _show_chains(found: list[Chain]) -> None:
    rows = []
    for chain in found:
        latest = chain.latest
        task = text.line(latest.task, 50)
        if chain.next_step:
            task += f" (next: {text.line(chain.next_step, 40)})"
        age = clock.span(time.time() - (clock.seconds(latest.meta.get("saved", "")) or files.modified(latest.path)))
        rows.append((latest.id, latest.meta.get("status", ""), f"{age} ago", len(chain.handoffs), task))
    table(("ID", "STATUS", "SAVED", "CONTEXTS", "TASK"), rows)


@handoff.command("search", example="context-md handoff search rate limit")
@click.argument("words", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(min=1), default=20, show_default=True, metavar="N", help="Show at most N.")
@json_option
def search_handoffs(words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Find the passages that hold all of the WORDS, in this project's notes and then in its journals, newest first."""
    found = search.find(project(), " ".join(words), limit)
    for problem in found.problems:
        warn(problem)
    if as_json:
        show_json([hit._asdict() for hit in found.hits])
        return
    for hit in found.hits:
        show(search.describe(hit, project()), "cyan")
        show(f"  {hit.passage}")
    if not found.hits:
        say("No passage in this project's notes and journals has all of those words.")
    if found.has_more:
        say("There are more. Add a word, or raise --limit.")


@handoff.command(example="context-md handoff prune --snapshots")
@click.option(
    "--older-than",
    type=click.IntRange(min=0),
    default=30,
    show_default=True,
    metavar="DAYS",
    help="Only chains and runs in which nothing has happened for this long.",
)
@click.option(
    "--snapshots",
    "only_in_git",
    is_flag=True,
    help="Only free space in git: keep the handoffs, and also remove snapshots of any age that a newer one replaced.",
)
@click.option("--yes", is_flag=True, help="Remove them without asking.")
@json_option
def prune(older_than: int, only_in_git: bool, yes: bool, as_json: bool) -> None:
    """Remove old chains with their journals, notes and snapshots, and old runs' checkpoints.

    It first shows what would go. The newest snapshot of unfinished work always stays, and so does all of a live run.
    """
    plan = pruning.plan(project(), _read_all(), time.time() - older_than * _DAY, only_in_git)
    if not as_json and plan.is_empty:
        say(f"There is nothing to remove that has been idle for {text.plural(older_than, 'day')}.")
    elif not as_json:
        if plan.chains:
            _show_chains(plan.chains)
        prune_report.show_plan(plan)
    may_ask = sys.stdin.isatty() and not as_json
    goes_ahead = not plan.is_empty and (yes or (may_ask and click.confirm("Remove them for good?")))
    if goes_ahead:
        pruning.carry_out(project(), plan)

    if as_json:
        found = [_as_json(chain.latest) for chain in plan.chains]
        in_git = {
            "snapshots": [ref.name for ref in plan.snapshots],
            "earlier_snapshots": plan.earlier_snapshots,
            "runs": plan.runs,
            "bytes": plan.size,
        }
        show_json({"removed": goes_ahead, "chains": found, "files": plan.files, **in_git})
    elif goes_ahead:
        prune_report.show_done(plan)
    elif not plan.is_empty:
        options = f"--older-than {older_than}{' --snapshots' if only_in_git else ''}"
        say(f"Nothing was removed. To remove them: context-md handoff prune {options} --yes")


@handoff.command("show", example="context-md handoff show")
@_id_argument
@json_option
def show_handoff(name: str, as_json: bool) -> None:
    """Print a handoff."""
    saved = folders.find(project(), name)
    content = files.read_text(saved.path) or ""
    if as_json:
        show_json({**_as_json(saved), "text": content})
    else:
        show(content.rstrip("\n"))


@handoff.command(example="context-md handoff restore")
@_id_argument
@click.option("--earlier", type=click.IntRange(min=0), default=0, metavar="N", help="Go back N snapshots.")
@json_option
def restore(name: str, earlier: int, as_json: bool) -> int:
    """Put back the uncommitted work that was saved with a handoff.

    A file that has changed since is kept as it is, and the exit code is then 1.
    """
    saved = _find_to_restore(name)
    newest = saved.meta.get("snapshot", "")
    if not newest:
        raise Error(f"{saved.id} has no snapshot: nothing was uncommitted, or this is not a git repository.")
    git = _checkout_to_restore_into(saved)
    history = snapshot.history(git, saved.id) or [newest]
    if earlier >= len(history):
        raise Error(f"{saved.id} has only {text.plural(len(history), 'snapshot')}.")

    commit = history[earlier]
    result = snapshot.restore(git, commit)
    if as_json:
        show_json(result._asdict())
    else:
        _show_restored(result, commit)
        if earlier + 1 < len(history):
            say(f"The snapshot before this one: context-md handoff restore {saved.id} --earlier {earlier + 1}")
    return 1 if result.kept_newer else 0


def _find_to_restore(name: str) -> Handoff:
    """A snapshot outlives its handoff when that goes with a worktree, and can then be named by its whole ID."""
    git = Git.find(project())
    commit = git.resolve(snapshot.REFS + name) if git and name else ""
    if commit and not _has_handoff_file(name):
        return Handoff(name, {"snapshot": commit})
    return folders.find(project(), name)


def _has_handoff_file(name: str) -> bool:
    return any(name in path for path in folders.all_handoffs(project()))


def _checkout_to_restore_into(saved: Handoff) -> Git:
    """The worktree that the work was saved from, if it is this repository's. Otherwise the project."""
    git = Git.find(project())
    if git is None:
        raise Error(f"{project()} is not a git repository.")
    worktree = saved.meta.get("worktree", "")
    if not os.path.isdir(worktree):
        return git

    # A copy of the project must not restore into the original.
    listing = git("worktree", "list", "--porcelain").split("\n")
    return Git(worktree) if f"worktree {worktree}" in listing else git


def _show_restored(result: snapshot.Restored, commit: str) -> None:
    for path in result.restored:
        say(f"restored  {path}")
    for path in result.deleted:
        say(f"deleted   {path} (as it was then)")
    for path in result.kept_newer:
        show(f"kept      {path} (changed since; the saved one: git show {commit[:12]}:{path})", "yellow")
    say(f"{len(result.restored)} restored, {len(result.unchanged)} already there, {len(result.kept_newer)} kept.")
