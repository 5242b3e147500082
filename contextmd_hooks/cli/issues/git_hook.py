"""The hidden command that the git hook shims call. Installed shims depend on its name, arguments and exit codes."""

from __future__ import annotations

import os
import sys

import click

from ...issues.lifecycle import git_hooks, sync
from ...issues.sharing.remote import SYNCING
from ..options import Command
from ..output import plain
from .repository import here

# The shim blocks on this code alone, so that a crash cannot block a commit.
_REFUSED = 9
# The modes in which a hook is followed by a sync.
_SYNCING_MODES = {"pre-push": ("hybrid", "github"), "post-merge": ("github",)}


@click.command(cls=Command, hidden=True, example="context-md git-hook post-merge")
@click.argument("name", type=click.Choice(list(git_hooks.BY_NAME)))
@click.argument("arguments", nargs=-1)
def git_hook(name: str, arguments: tuple[str, ...]) -> int:
    stdin = ""
    if name == "pre-push":
        stdin = os.fsdecode(sys.stdin.buffer.read())
    repo = here()

    hook = git_hooks.BY_NAME[name]
    if not hook(git_hooks.Call(repo, arguments, stdin, _say)):
        return _REFUSED

    wants_sync = repo.settings["mode"] in _SYNCING_MODES.get(name, ())
    started_by_sync = bool(os.environ.get(SYNCING))
    if wants_sync and not started_by_sync:
        sync.after_change(repo, _say)
    return 0


def _say(message: str) -> None:
    click.echo(f"contextmd: {plain(message)}", err=True)
