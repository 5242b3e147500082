"""`context-md usage`."""

from __future__ import annotations

import os

import click

from ...claude import host
from ...claude.events import valid_session_id
from ...core import files
from ...core.errors import Error
from ...core.settings import Settings
from ...session.context.usage import Usage, measure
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
    path = os.path.abspath(transcript) if transcript else _default_transcript(root)
    state = _state_of(path)
    settings = Settings(root)
    for problem in settings.problems:
        warn(problem)

    measured = measure(path, settings, root, state, window=window or 0)
    if as_json:
        show_json(_as_json(measured))
    else:
        assumed = "assumed to be " if measured.assumed else ""
        show(f"{measured}. The window is {assumed}{measured.window:,} tokens.")


def _default_transcript(root: str) -> str:
    session_id = host.session_id()
    if valid_session_id(session_id):
        own = Session(session_id).transcript
        if os.path.exists(own):
            return own

    found = host.transcripts(os.getcwd()) + host.transcripts(root)
    if not found:
        raise Error(f"Claude Code has no transcript for {root}.", "context-md usage path/to/session.jsonl")
    return max(found, key=files.modified)


def _state_of(transcript: str) -> State:
    """A transcript is named after its session."""
    session_id = os.path.basename(transcript).removesuffix(".jsonl")
    return Session(session_id).state if valid_session_id(session_id) else State()


def _as_json(measured: Usage) -> dict[str, object]:
    return {
        "tokens": measured.tokens,
        "window": measured.window,
        "limit": measured.limit,
        "percent_left": measured.percent_left,
        "estimated": measured.estimated,
        "window_assumed": measured.assumed,
    }
