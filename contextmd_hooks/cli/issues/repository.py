"""What the issue commands share: their arguments, opening the repository, and showing checklists and worktrees."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from ...claude import host
from ...core import clock, text
from ...core.errors import Error
from ...issues.store import notes, store, untrusted
from ...issues.store.checklist import FAILED, PASSED, UNCHECKED, Item
from ...issues.store.model import ROLES
from ...issues.store.repo import Repo
from ..options import NUMBER
from ..output import say, show, table, warn

if TYPE_CHECKING:  # most issue commands never touch a worktree, and need not load that code
    from ...issues.worktrees.removal import Removal

_COLOURS: dict[str, str] = {PASSED: "green", FAILED: "red"}
# Lines up an item's output under its name.
_OUTPUT_INDENT = " " * 13
_LOST_FILES_WIDTH = 300
_TITLE_WIDTH = 60


number_argument = click.argument("number", metavar="N", type=NUMBER)
role_option = click.option("--role", type=click.Choice(ROLES), help="By default it follows from the issue.")
force_option = click.option("--force", is_flag=True, help="Remove a worktree even if work would be lost.")


def here() -> Repo:
    return Repo(os.getcwd())


@contextmanager
def changing() -> Iterator[Repo]:
    """The repository, for a command that changes issues. In `github` mode, a change is synced afterwards."""
    repo = here()
    if repo.settings["mode"] == "github":
        tip_before = repo.git.resolve(store.REF)
        yield repo
        if repo.git.resolve(store.REF) != tip_before:
            _sync(repo)
    else:
        yield repo
    notes.refresh(repo)


def sync_at_once(repo: Repo) -> None:
    """After `changing`, for what a run in another clone must hear of before it merges, or is waiting for."""
    if repo.settings["mode"] != "github":
        sync_if_shared(repo)


def sync_if_shared(repo: Repo) -> None:
    """Issues that have never left this clone stay in it."""
    if repo.settings["mode"] != "local" or (repo.remote and repo.git.resolve(store.REMOTE_REF)):
        _sync(repo)


def refuse_a_worker(to_do: str) -> None:
    """This keeps a model from doing it in passing. One that may run any command can get round it."""
    if host.is_inside_a_run() and untrusted.is_worker():
        raise Error(f"A run's worker cannot {to_do}.", "Commit your work, and end your reply.")


def _sync(repo: Repo) -> None:
    from ...issues.lifecycle import sync  # loads all of the sharing code, which would slow every issue command

    sync.after_change(repo, warn)


def mention_unfetched(repo: Repo) -> None:
    if not repo.git.resolve(store.REF) and repo.remote:
        warn(f"this clone has no issues yet. If {repo.remote} has some, `context-md init` fetches them.")


def item_json(item: Item) -> dict[str, object]:
    return {**item.model_dump(), "remedy": item.remedy, "output": item.output}


def show_items(items: list[Item]) -> None:
    for item in items:
        _show_item(item)


def _show_item(item: Item) -> None:
    """With -q, only failures and warnings are printed, and only failures have their output."""
    heading = f"  {item.state:<10} {item.name}"
    if item.detail:
        heading += f": {item.detail}"
    colour = _COLOURS.get(item.state, "yellow")
    if item.state in (PASSED, UNCHECKED):
        say(heading, colour)
    else:
        show(heading, colour)
    for line in item.output.splitlines() + item.remedy.splitlines():
        if item.state == FAILED:
            show(_OUTPUT_INDENT + line)
        else:
            say(_OUTPUT_INDENT + line)


def show_removal(removal: Removal) -> None:
    if not removal.removed:
        show(f"Kept {removal.path}: {removal.reason}.", "yellow")
        return
    say(f"Removed {removal.path}.")
    if removal.snapshot:
        show(f"To get its uncommitted work back, on its branch: git cherry-pick --no-commit {removal.snapshot[:12]}")
    if removal.lost:
        warn(f"not saved: {text.line(', '.join(removal.lost), _LOST_FILES_WIDTH)}")


def show_worktrees(found: list[dict[str, object]]) -> None:
    if not found:
        say("There are no worktrees.")
        return
    rows = []
    for worktree in found:
        path = str(worktree["path"])
        if not worktree["exists"]:
            path += " (missing)"
        rows.append((worktree["issue"], worktree["role"], worktree["status"], worktree["last_activity"], path))
    table(("N", "ROLE", "STATUS", "LAST ACTIVITY", "PATH"), rows)


def show_stuck(found: list[dict[str, Any]]) -> None:
    rows = [_stuck_row(issue) for issue in found]
    table(("STUCK", "QUIET FOR", "LIMIT", "CLAIMED BY", "ESCALATION", "TITLE"), rows)


def _stuck_row(issue: dict[str, Any]) -> list[object]:
    return [
        issue["number"],
        clock.hours(issue["idle_hours"]),
        clock.hours(issue["threshold_hours"]),
        issue["claimed_by"] or "",
        issue["escalation"] or "",
        text.line(issue["title"], _TITLE_WIDTH),
    ]
