"""`context-md install` and `uninstall`."""

from __future__ import annotations

import json
import shutil

import click

from ..core import launcher
from ..core.errors import Error
from ..core.fastjson import objects
from . import statusline_setup
from .claude import PLUGIN, call, claude_option, find
from .options import Command
from .output import say, warn


def _unregister(program: str) -> bool:
    """Remove the plugin and its marketplace; say whether either was there."""
    plugins = [p for p in objects(json.loads(call(program, "plugin", "list", "--json"))) if p.get("id") == PLUGIN]
    for plugin in plugins:
        if plugin.get("scope", "user") == "user":
            call(program, "plugin", "uninstall", PLUGIN)
    markets = objects(json.loads(call(program, "plugin", "marketplace", "list", "--json")))
    if listed := any(market.get("name") == "contextmd" for market in markets):
        call(program, "plugin", "marketplace", "remove", "contextmd")
    return bool(plugins) or listed


@click.command(cls=Command, example="context-md install")
@click.option("--statusline", is_flag=True, help="Also show contextmd's status line, beside any that you have.")
@claude_option
def install(claude: str, statusline: bool) -> None:
    """Register this copy of the plugin with Claude Code, replacing any earlier one."""
    program = find(claude)
    root = launcher.assemble()
    # Claude Code keeps its cached copy while the version number is the same, so start afresh.
    _unregister(program)
    call(program, "plugin", "marketplace", "add", root)
    call(program, "plugin", "install", PLUGIN)
    fixed_path = launcher.ensure(root)
    if statusline:
        statusline_setup.add(fixed_path)
    say("contextmd is installed. It is active in every Claude Code session started from now on.")
    if not shutil.which("context-md"):
        try:
            say(launcher.add_to_path(root))
        except Error as error:
            warn(error.fact)


@click.command(cls=Command, example="context-md uninstall")
@claude_option
def uninstall(claude: str) -> None:
    """Remove the plugin and its status line from Claude Code. Handoffs, queues and settings are kept."""
    was_there = _unregister(find(claude))
    say("contextmd is uninstalled." if was_there else "contextmd was not installed.")
    statusline_setup.remove()
    launcher.remove()
