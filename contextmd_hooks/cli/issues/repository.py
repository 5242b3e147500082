"""What the issue commands share: opening the repository, and showing a checklist."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from ...core import text
from ...issues.store import notes, store
from ...issues.store.model import FAILED, PASSED, ROLES, UNCHECKED, Item
from ...issues.store.repo import Repo
from ..output import say, show, table, warn

if TYPE_CHECKING:
    from ...issues.worktrees.removal import Removal


class _Number(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "number"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> int:
        digits = str(value).strip().removeprefix("#")
        if not digits.isdecimal():
            self.fail(f"{value!r} is not an issue number.", param, ctx)
        return int(digits)


NUMBER = _Number()
number_argument = click.argument("number", metavar="N", type=NUMBER)
role_option = click.option("--role", type=click.Choice(ROLES), help="By default it follows from the issue.")
force_option = click.option("--force", is_flag=True, help="Remove a worktree even if work would be lost.")


def here() -> Repo:
    return Repo(os.getcwd())


@contextmanager
def changing() -> Iterator[Repo]:
    """The repository, for a command that changes issues."""
    repo = here()
    before = repo.git.resolve(store.REF) if repo.settings["mode"] == "github" else None
    yield repo
    if before is not None and before != repo.git.resolve(store.REF):
        from ...issues.lifecycle import sync

        sync.after_change(repo, warn)
    notes.refresh(repo)


def mention_unfetched(repo: Repo) -> None:
    if not repo.git.resolve(store.REF) and repo.remote:
        warn(f"this clone has no issues yet. If {repo.remote} has some, `context-md init` fetches them.")


def item_json(item: Item) -> dict[str, object]:
    return {**item.model_dump(), "remedy": item.remedy, "output": item.output}


def show_items(items: list[Item]) -> None:
    for item in items:
        colour = "green" if item.state == PASSED else "red" if item.state == FAILED else "yellow"
        (say if item.state in (PASSED, UNCHECKED) else show)(
            f"  {item.state:<10} {item.name}{': ' + item.detail if item.detail else ''}", colour
        )
        for line in [*item.output.splitlines()[-30:], *item.remedy.splitlines()]:
            (show if item.state == FAILED else say)(f"{'':13}{line}")


def show_removal(removal: Removal) -> None:
    if removal.removed:
        say(f"Removed {removal.path}.")
        if removal.snapshot:
            show(
                f"To get its uncommitted work back, on its branch: git cherry-pick --no-commit {removal.snapshot[:12]}"
            )
        if removal.lost:
            warn(f"not saved: {text.line(', '.join(removal.lost), 300)}")
    else:
        show(f"Kept {removal.path}: {removal.reason}.", "yellow")


def show_worktrees(found: list[dict[str, object]]) -> None:
    if not found:
        say("There are no worktrees.")
        return
    rows = (
        (w["issue"], w["role"], w["status"], w["last_activity"], f"{w['path']}{'' if w['exists'] else ' (missing)'}")
        for w in found
    )
    table(("N", "ROLE", "STATUS", "LAST ACTIVITY", "PATH"), rows)


def show_stuck(found: list[dict[str, Any]]) -> None:
    rows = (
        (
            s["number"],
            f"{s['idle_hours']:g} h",
            f"{s['threshold_hours']:g} h",
            s["claimed_by"] or "",
            s["escalation"] or "",
            text.line(s["title"], 60),
        )
        for s in found
    )
    table(("STUCK", "QUIET FOR", "LIMIT", "CLAIMED BY", "ESCALATION", "TITLE"), rows)
