"""The hidden command that the git hook shims call."""

from __future__ import annotations

import os
import sys

import click

from ...issues.lifecycle import git_hooks
from ...issues.sharing.remote import SYNCING
from ..options import Command
from ..output import plain
from .repository import here

# The shim blocks on this code alone, so that a crash cannot block a commit.
_REFUSED = 9


@click.command(cls=Command, hidden=True, example="context-md git-hook post-merge")
@click.argument("name", type=click.Choice(list(git_hooks.BY_NAME)))
@click.argument("arguments", nargs=-1)
def git_hook(name: str, arguments: tuple[str, ...]) -> int:
    stdin = os.fsdecode(sys.stdin.buffer.read()) if name == "pre-push" else ""
    call = git_hooks.Call(here(), arguments, stdin, lambda words: click.echo(f"contextmd: {plain(words)}", err=True))
    if not git_hooks.BY_NAME[name](call):
        return _REFUSED
    modes = {"pre-push": ("hybrid", "github"), "post-merge": ("github",)}.get(name, ())
    if call.repo.settings["mode"] in modes and not os.environ.get(SYNCING):
        from ...issues.lifecycle import sync

        sync.after_change(call.repo, call.say)
    return 0
