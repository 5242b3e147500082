"""`context-md install` and `uninstall`."""

from __future__ import annotations

import shutil

import click

from ...claude import launcher, plugin_folder, plugins, program, status_line_setting
from ...core import shell
from ...core.errors import Error
from ..options import Command, claude_option
from ..output import say, warn


@click.command(cls=Command, example="context-md install")
@click.option("--statusline", is_flag=True, help="Also show contextmd's status line, beside any that you have.")
@claude_option
def install(claude: str, statusline: bool) -> None:
    """Register this copy of the plugin with Claude Code, replacing any earlier one."""
    shell.require()
    plugin_root = _register(program.find(claude))
    launcher_path = launcher.ensure(plugin_root)

    if statusline:
        status_line_setting.add(launcher_path)
        say("The status line is set up.")

    if not shutil.which("context-md"):
        try:
            say(launcher.add_to_path(plugin_root))
        except Error as error:
            warn(error.fact)


def _register(claude_path: str) -> str:
    """Returns the folder that the plugin is installed from."""
    registered = plugins.registration(claude_path)
    if plugins.came_from_a_marketplace(registered):
        say("contextmd is already installed from its marketplace, and is left so.")
        return plugin_folder.root()

    plugin_root = plugin_folder.assemble()
    plugins.register(claude_path, plugin_root, earlier=registered)
    say("contextmd is installed. It is active in every Claude Code session started from now on.")
    return plugin_root


@click.command(cls=Command, example="context-md uninstall")
@claude_option
def uninstall(claude: str) -> None:
    """Remove the plugin and its status line from Claude Code. Handoffs, queues and settings are kept."""
    claude_path = program.find(claude)
    was_installed = plugins.unregister(claude_path, plugins.registration(claude_path))
    if was_installed:
        say("contextmd is uninstalled. Restart any session that is open.")
    else:
        say("contextmd was not installed.")
    status_line_setting.remove()
    launcher.remove()
