"""`context-md subagent`."""

from __future__ import annotations

import os
import shlex
import subprocess
from dataclasses import asdict

import click

from ...claude.program import find
from ...core import text
from ...core.errors import Error
from ...issues.gate import gate
from ...issues.lifecycle import completion
from ...issues.reports import overview
from ...issues.store import notes, store
from ...issues.store.model import BRANCH
from ...issues.worktrees import creation, deny_rules, provision, recovery
from ..options import Group, claude_option, json_option
from ..output import say, show, show_fields, show_json, warn
from .repository import (
    NUMBER,
    changing,
    force_option,
    here,
    item_json,
    number_argument,
    role_option,
    show_items,
    show_removal,
    show_worktrees,
)

_any_number = click.argument("number", metavar="[N]", type=NUMBER, required=False)


@click.group(cls=Group, example="context-md subagent spawn 7")
def subagent() -> None:
    """Work on issues, each in a worktree of its own."""


@subagent.command(example="context-md subagent spawn 7 --role engineer --launch")
@number_argument
@role_option
@click.option("--launch", is_flag=True, help="Start Claude Code in the worktree.")
@claude_option
@json_option
def spawn(number: int, role: str | None, launch: bool, claude: str, as_json: bool) -> int:
    """Claim an issue, and make its worktree and context file."""
    program = find(claude) if launch else ""
    with changing() as repo:
        made = creation.spawn(repo, store.read(repo).get(number), role or "")
    for warning in made.warnings:
        warn(warning)
    worktree = made.worktree
    if as_json:
        show_json({**worktree.model_dump(), "warnings": made.warnings})
    else:
        show(f"Issue {worktree.issue} is ready for its {worktree.role} in {worktree.path}")
        say(f"Branch {worktree.branch}, based on {worktree.base}.")
    if not launch:
        return 0
    prompt = text.prompt("issue-launch", number=worktree.issue, role=worktree.role)
    env = provision.environment(dict(os.environ), made.issue, worktree.slot)
    return subprocess.call([program, *deny_rules.arguments(repo, worktree.path), prompt], cwd=worktree.path, env=env)


@subagent.command("list", example="context-md subagent list")
@json_option
def list_worktrees(as_json: bool) -> None:
    """List the worktrees."""
    repo = here()
    found = overview.worktrees(repo, store.read(repo))
    show_json(found) if as_json else show_worktrees(found)


@subagent.command(example="context-md subagent status 7")
@_any_number
@json_option
def status(number: int | None, as_json: bool) -> None:
    """Show the commits, uncommitted files and last gate of one worktree, or of each."""
    repo = here()
    snapshot = store.read(repo)
    found = [
        overview.in_detail(repo, snapshot, w)
        for w in overview.worktrees(repo, snapshot)
        if number in (None, w["issue"])
    ]
    if number is not None and not found:
        raise Error(f"Issue {number} has no worktree.", f"context-md subagent spawn {number}")
    if as_json:
        show_json(found if number is None else found[0])
        return
    for entry in found:
        show(f"#{entry.pop('issue')} {entry.pop('title')}", bold=True)
        names = "role status path branch base commits uncommitted gate live_session last_activity"
        show_fields({name: entry[name] for name in names.split()})


@subagent.command(example="context-md subagent complete 7")
@_any_number
@force_option
@json_option
def complete(number: int | None, force: bool, as_json: bool) -> int:
    """Run the gate, push, put the issue in review, open its pull request and remove its worktree.

    On an issue's branch, N can be left out. --force never skips the gate.
    """
    repo = here()
    if number is None:
        if not (match := BRANCH.match(repo.here.branch())):
            raise click.UsageError("Give N, since this is not an issue's branch.")
        number = int(match[1])
    done = completion.complete(repo, store.read(repo).get(number), force=force)
    requests = completion.announce(repo, done, warn) if done.gate.passed else []
    notes.refresh(repo)
    if as_json:
        show_json(
            {
                "issue": done.issue.number,
                "passed": done.gate.passed,
                "dod": [item_json(item) for item in done.gate.items],
                "status": done.issue.status,
                "pushed": done.pushed,
                "pull_request": requests[-1] if requests else None,
                "worktree": asdict(done.removal) if done.removal else None,
            }
        )
        return int(not done.gate.passed)
    show_items(done.gate.items)
    if not done.gate.passed:
        show(f"Issue {number} fails its gate ({gate.summary(done.gate)}), so nothing was changed.", "red")
        return 1
    state = "in review" if done.issue.status == "review" else "open again, as its review rejects it"
    say(f"Issue {done.issue.number} is {state}.{f' {done.issue.branch} is pushed.' if done.pushed else ''}")
    for address in requests:
        show(f"Pull request: {address}")
    if done.removal:
        show_removal(done.removal)
        if not os.path.isdir(repo.here.folder):
            show(f"You were in that folder. To leave it: cd {shlex.quote(repo.root)}")
    return 0


@subagent.command(example="context-md subagent recover")
@_any_number
@json_option
def recover(number: int | None, as_json: bool) -> None:
    """Free the claims of workers that died, and mend missing or broken worktrees. Nothing is deleted."""
    with changing() as repo:
        done = recovery.recover(repo, None if number is None else store.read(repo).get(number))
    show_json(done) if as_json else show("\n".join(done) or "Nothing needed mending.")
