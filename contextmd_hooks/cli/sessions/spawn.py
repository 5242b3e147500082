"""`context-md spawn`."""

from __future__ import annotations

import click

from ...claude import host, tmux
from ...core.errors import Error
from ...session.words import keywords
from ..options import Command, claude_option
from ..output import project, show


@click.command(cls=Command, example='context-md spawn ../other-project --prompt "review the open branch"')
@click.argument("path", required=False)
@click.option("--prompt", default="", metavar="TEXT", help="Start on this, not on the next queued item.")
@claude_option
def spawn(path: str | None, prompt: str, claude: str) -> None:
    """Open Claude Code in a new tmux window, on the next queued item. Without tmux, print the command."""
    _, until = keywords.split_until(prompt)
    if until and host.session_id():
        raise Error("--until counts only when you type it, and this command was run from inside Claude Code.")
    show(tmux.spawn(path or project(), prompt, claude))
