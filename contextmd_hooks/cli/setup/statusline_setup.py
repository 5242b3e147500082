"""Putting our status line into Claude Code's settings, and taking it out again."""

from __future__ import annotations

import os
import shlex

import click

from ...core import fastjson, files, paths
from ...core.locks import Lock
from ..options import Command
from ..sessions import statusline as line


@click.command(cls=Command, example="context-md statusline < event.json")
def statusline() -> None:
    """Print the status line for the event on standard input: context left, loop, queue and quota.

    Claude Code calls this once `context-md install --statusline` has set it up.
    """
    line.main()


def _settings_file() -> str:
    return os.path.join(paths.claude_dir(), "settings.json")


def _is_ours(entry: object) -> bool:
    return str(fastjson.mapping(entry).get("command")).replace("'", "").endswith("context-md statusline")


def add(launcher: str) -> None:
    os.makedirs(paths.claude_dir(), exist_ok=True)
    with Lock(paths.claude_dir()):
        settings = files.read_object(_settings_file())
        current = settings.get("statusLine")
        if not _is_ours(current):
            files.remove(paths.saved_status_line())
            if current is not None:
                files.write_atomic(paths.saved_status_line(), fastjson.pretty({"version": 1, "previous": current}))
        ours = {"type": "command", "command": f"{shlex.quote(launcher)} statusline"}
        settings["statusLine"] = fastjson.mapping(current) | ours
        files.write_atomic(_settings_file(), fastjson.pretty(settings))


def remove() -> None:
    """Put back the earlier status line, unless the user has since chosen another."""
    if not os.path.exists(_settings_file()):
        return
    with Lock(paths.claude_dir()):
        settings = files.read_object(_settings_file())
        if _is_ours(settings.get("statusLine")):
            settings["statusLine"] = files.read_object(paths.saved_status_line()).get("previous")
            if settings["statusLine"] is None:
                del settings["statusLine"]
            files.write_atomic(_settings_file(), fastjson.pretty(settings))
        files.remove(paths.saved_status_line())
