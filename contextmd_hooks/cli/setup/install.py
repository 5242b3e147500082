"""`context-md install` and `uninstall`."""

from __future__ import annotations

import json
import os
import shutil
from typing import Any

import click

from ...claude import launcher
from ...claude.program import PLUGIN, call, find
from ...core import paths
from ...core.errors import Error
from ...core.fastjson import objects
from ..options import Command, claude_option
from ..output import say, warn
from . import statusline_setup

_Entries = list[dict[str, Any]]


def _listed(program: str) -> tuple[_Entries, _Entries]:
    """Our plugin and our marketplace, as Claude Code has them."""
    plugins = objects(json.loads(call(program, "plugin", "list", "--json")))
    markets = objects(json.loads(call(program, "plugin", "marketplace", "list", "--json")))
    return [p for p in plugins if p.get("id") == PLUGIN], [m for m in markets if m.get("name") == "contextmd"]


def _came_from_a_marketplace(plugins: _Entries, markets: _Entries) -> bool:
    """Whether this copy is installed already, by a route that Claude Code keeps up to date."""
    sources = {os.path.realpath(str(market.get("installLocation"))) for market in markets}
    copies = {os.path.realpath(str(plugin.get("installPath"))) for plugin in plugins}
    ours = os.path.realpath(paths.data_dir("plugin"))
    return bool(plugins) and ours not in sources and os.path.realpath(paths.plugin_files()) in sources | copies


def _unregister(program: str, plugins: _Entries, markets: _Entries) -> bool:
    """Remove the plugin and its marketplace; say whether either was there."""
    for plugin in plugins:
        if plugin.get("scope", "user") == "user":
            call(program, "plugin", "uninstall", PLUGIN)
    if markets:
        call(program, "plugin", "marketplace", "remove", "contextmd")
    return bool(plugins or markets)


@click.command(cls=Command, example="context-md install")
@click.option("--statusline", is_flag=True, help="Also show contextmd's status line, beside any that you have.")
@claude_option
def install(claude: str, statusline: bool) -> None:
    """Register this copy of the plugin with Claude Code, replacing any earlier one."""
    program = find(claude)
    listed = _listed(program)
    if _came_from_a_marketplace(*listed):
        root = paths.plugin_files()
        say("contextmd is already installed from its marketplace, and is left so.")
    else:
        root = launcher.assemble()
        # Claude Code keeps its cached copy while the version number is the same, so start afresh.
        _unregister(program, *listed)
        call(program, "plugin", "marketplace", "add", root)
        call(program, "plugin", "install", PLUGIN)
        say("contextmd is installed. It is active in every Claude Code session started from now on.")
    fixed_path = launcher.ensure(root)
    if statusline:
        statusline_setup.add(fixed_path)
        say("The status line is set up.")
    if not shutil.which("context-md"):
        try:
            say(launcher.add_to_path(root))
        except Error as error:
            warn(error.fact)


@click.command(cls=Command, example="context-md uninstall")
@claude_option
def uninstall(claude: str) -> None:
    """Remove the plugin and its status line from Claude Code. Handoffs, queues and settings are kept."""
    program = find(claude)
    was_there = _unregister(program, *_listed(program))
    say("contextmd is uninstalled. Restart any session that is open." if was_there else "contextmd was not installed.")
    statusline_setup.remove()
    launcher.remove()
