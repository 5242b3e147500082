"""`context-md statusline` as a click command, for its help. Without arguments it is run before click is loaded."""

from __future__ import annotations

import click

from ..options import Command
from .statusline import main


@click.command(cls=Command, example="context-md statusline < event.json")
def statusline() -> None:
    """Print the status line for the event on standard input: context left, loop, queue and quota.

    Claude Code calls this once `context-md install --statusline` has set it up.
    """
    main()
