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
from ...issues.lifecycle.completion import Completion
from ...issues.reports import overview
from ...issues.store import notes, store
from ...issues.store.comments import REJECTION
from ...issues.store.model import BRANCH, REVIEW
from ...issues.store.repo import Repo
from ...issues.worktrees import creation, deny_rules, provision, recovery
from ...issues.worktrees.creation import Spawned
from ..options import NUMBER, Group, claude_option, json_option
from ..output import say, show, show_fields, show_json, warn
from . import work_view
from .repository import (
    changing,
    force_option,
    here,
    item_json,
    number_argument,
    refuse_a_worker,
    role_option,
    show_items,
    show_removal,
    show_worktrees,
)

_optional_number = click.argument("number", metavar="[N]", type=NUMBER, required=False)
_STATUS_FIELDS = (
    "role",
    "status",
    "path",
    "branch",
    "base",
    "commits",
    "uncommitted",
    "gate",
    "live_session",
    "last_activity",
)
_FIELDS_WITHOUT_A_WORKTREE = ("role", "status", "branch", "base", "last_activity")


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
    # Looked for first, so that nothing is claimed if Claude Code is missing.
    program = find(claude) if launch else ""
    with changing() as repo:
        issue = store.read(repo).get(number)
        spawned = creation.spawn(repo, issue, role or "")

    _show_spawned(spawned, as_json)
    if launch:
        return _launch(program, repo, spawned)
    return 0


def _show_spawned(spawned: Spawned, as_json: bool) -> None:
    for warning in spawned.warnings:
        warn(warning)

    worktree = spawned.worktree
    if as_json:
        show_json({**worktree.model_dump(), "warnings": spawned.warnings})
    else:
        show(f"Issue {worktree.issue} is ready for its {worktree.role} in {worktree.path}")
        say(f"Branch {worktree.branch}, based on {worktree.base}.")


def _launch(program: str, repo: Repo, spawned: Spawned) -> int:
    """Run Claude Code in the worktree, and return its exit code."""
    worktree = spawned.worktree
    prompt = text.prompt("issue-launch", number=worktree.issue, role=worktree.role)
    command = [program, *deny_rules.arguments(repo, worktree.path), prompt]
    env = provision.environment(dict(os.environ), spawned.issue, worktree.slot)
    return subprocess.call(command, cwd=worktree.path, env=env)


@subagent.command("list", example="context-md subagent list")
@json_option
def list_worktrees(as_json: bool) -> None:
    """List the worktrees."""
    repo = here()
    worktrees = overview.worktrees(repo, store.read(repo))
    if as_json:
        show_json(worktrees)
    else:
        show_worktrees(worktrees)


@subagent.command(example="context-md subagent status 7")
@_optional_number
@json_option
def status(number: int | None, as_json: bool) -> None:
    """Show the work, gate and cost of each issue that has a worktree, or of issue N even if it no longer has."""
    repo = here()
    snapshot = store.read(repo)
    worktrees = overview.worktrees(repo, snapshot)
    if number is not None:
        worktrees = [worktree for worktree in worktrees if worktree["issue"] == number]

    details = [overview.in_detail(repo, snapshot, worktree) for worktree in worktrees]
    if number is not None and not details:
        details = [overview.without_a_worktree(repo, snapshot.get(number))]
        if details[0].work.is_empty:
            raise Error(f"Issue {number} has no worktree and no work.", f"context-md subagent spawn {number}")

    if as_json:
        listed = [{**fields, "work": work.as_json()} for fields, work in details]
        show_json(listed if number is None else listed[0])
        return
    if not details:
        say("There are no worktrees.")
    for index, (fields, work) in enumerate(details):
        if index:
            show()
        show(f"#{fields['issue']} {fields['title']}", bold=True)
        names = _STATUS_FIELDS if fields["path"] else _FIELDS_WITHOUT_A_WORKTREE
        show_fields({name: fields[name] for name in names})
        work_view.show_work(work, fields["issue"])


@subagent.command(example="context-md subagent complete 7")
@_optional_number
@force_option
@json_option
def complete(number: int | None, force: bool, as_json: bool) -> int:
    """Run the gate, push, put the issue in review, open its pull request and remove its worktree.

    If another role follows, it is opened for that instead. On an issue's branch, N can be left out. --force never skips the gate.
    """
    refuse_a_worker("hand its work in, as the run does that")
    repo = here()
    if number is None:
        number = _number_of_current_branch(repo)

    done = completion.complete(repo, store.read(repo).get(number), completion.Account(), force=force)
    pull_requests = []
    if done.gate.passed:
        pull_requests = completion.announce(repo, done, warn)
    notes.refresh(repo)

    if as_json:
        show_json(_completion_json(done, pull_requests))
    elif done.gate.passed:
        show_items(done.gate.items)
        _show_handed_in(repo, done, pull_requests)
    else:
        show_items(done.gate.items)
        show(f"Issue {number} fails its gate ({gate.summary(done.gate)}), so nothing was changed.", "red")
    return 0 if done.gate.passed else 1


def _number_of_current_branch(repo: Repo) -> int:
    match = BRANCH.match(repo.here.branch())
    if not match:
        raise click.UsageError("Give N, since this is not an issue's branch.")
    return int(match[1])


def _completion_json(done: Completion, pull_requests: list[str]) -> dict[str, object]:
    return {
        "issue": done.issue.number,
        "passed": done.gate.passed,
        "dod": [item_json(item) for item in done.gate.items],
        "status": done.issue.status,
        "pushed": done.pushed,
        "pull_request": pull_requests[-1] if pull_requests else None,
        "worktree": asdict(done.removal) if done.removal else None,
    }


def _show_handed_in(repo: Repo, done: Completion, pull_requests: list[str]) -> None:
    issue = done.issue
    if issue.status == REVIEW:
        message = f"Issue {issue.number} is in review."
    elif issue.standing(REJECTION):
        message = f"Issue {issue.number} is open again, as its review rejects it."
    else:
        message = f"Issue {issue.number} is open for its {issue.effective_role}, who gets these documents."
    if done.pushed:
        message += f" {issue.branch} is pushed."
    say(message)

    for url in pull_requests:
        show(f"Pull request: {url}")

    if done.removal:
        show_removal(done.removal)
        if not os.path.isdir(repo.here.folder):
            show(f"You were in that folder. To leave it: cd {shlex.quote(repo.root)}")


@subagent.command(example="context-md subagent recover")
@_optional_number
@json_option
def recover(number: int | None, as_json: bool) -> None:
    """Free the claims of workers that died, and mend missing or broken worktrees. Nothing is deleted."""
    with changing() as repo:
        issue = None if number is None else store.read(repo).get(number)
        report = recovery.recover(repo, only=issue)

    if as_json:
        show_json(report)
    elif report:
        show("\n".join(report))
    else:
        show("Nothing needed mending.")
