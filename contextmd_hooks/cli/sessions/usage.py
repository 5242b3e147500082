"""`context-md usage`."""

from __future__ import annotations

import os

import click

from ...claude import host
from ...claude.events import valid_session_id
from ...core import files, paths
from ...core.errors import Error
from ...core.settings import Settings
from ...session.context.usage import measure
from ...session.state.records import State
from ...session.state.store import Session
from ..options import Command, json_option
from ..output import project, show, show_json, warn


@click.command(cls=Command, example="context-md usage --window 200000 --json")
@click.argument("transcript", required=False, type=click.Path(exists=True, dir_okay=False))
@click.option("--window", type=click.IntRange(min=1), metavar="N", help="The context window, in tokens.")
@json_option
def usage(transcript: str | None, window: int | None, as_json: bool) -> None:
    """Show how much of the context is left.

    TRANSCRIPT defaults to the session this runs in, else to this project's latest.
    """
    root = project()
    path = os.path.abspath(transcript) if transcript else _latest(root)
    session_id = os.path.basename(path).removesuffix(".jsonl")
    state = Session(session_id).state if valid_session_id(session_id) else State()
    settings = Settings(root)
    for problem in settings.problems:
        warn(problem)
    now = measure(path, settings, root, state, window=window or 0)
    if as_json:
        fields = ("tokens", "window", "limit", "percent_left", "estimated")
        show_json({**{name: getattr(now, name) for name in fields}, "window_assumed": now.assumed})
    else:
        show(f"{now}. The window is {'assumed to be ' if now.assumed else ''}{now.window:,} tokens.")


def _latest(root: str) -> str:
    current = os.environ.get("CLAUDE_CODE_SESSION_ID", "")
    if valid_session_id(current) and os.path.exists(path := Session(current).transcript):
        return path
    folders = {host.transcript_folder(os.getcwd()), host.transcript_folder(root)}
    found = [os.path.join(f, name) for f in folders for name in paths.entries(f) if name.endswith(".jsonl")]
    if not found:
        raise Error(f"Claude Code has no transcript for {root}.", "context-md usage path/to/session.jsonl")
    return max(found, key=files.modified)
