"""Whether the model may invoke a slash command."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from ..core import files, front_matter, paths
from ..core.errors import Error
from ..core.fastjson import mapping
from . import command_line, host, messages

_USER_ONLY = re.compile(r"""(?mi)^disable-model-invocation[ \t]*:[ \t]*["']?(?:true|yes|on|1)\b""")


def user_only(text: str, start_dir: str) -> bool:
    """Whether `text` is a slash command that only a person can run. One that is not found is left to try."""
    name = messages.slash_command(text)[0]
    if not name:
        return False
    for layer in reversed(host.settings(start_dir, "skillOverrides")):
        if mapping(layer.get("skillOverrides")).get(name) in ("off", "user-invocable-only"):
            return True
    for path in _candidates(name, start_dir):
        try:
            content = files.read_text(path)
        except (Error, OSError):
            continue
        if content is not None:
            return bool(_USER_ONLY.search(front_matter.split(content).front))
    return name in messages.BUILT_IN_COMMANDS


def _candidates(name: str, start_dir: str) -> Iterator[str]:
    homes = [os.path.join(folder, ".claude") for folder in (start_dir, paths.find_project(start_dir))]
    places = [(folder, name) for folder in (paths.claude_dir(), *homes)]
    plugin, _, rest = name.partition(":")
    if rest:
        places += [(folder, rest) for folder in _plugin_folders(plugin, start_dir)]
    for folder, command in places:
        yield os.path.join(folder, "skills", command, "SKILL.md")
        yield os.path.join(folder, "commands", *command.split(":")) + ".md"


def _plugin_folders(plugin: str, start_dir: str) -> Iterator[str]:
    given = [os.path.join(start_dir, p) for p in command_line.values_of("--plugin-dir", command_line.current())]
    for folder in (*given, paths.plugin_files()):
        try:
            manifest = files.read_object(os.path.join(folder, ".claude-plugin", "plugin.json"))
        except (Error, OSError):
            continue
        if manifest.get("name", os.path.basename(folder)) == plugin:
            yield folder
    for name, folders in host.installed_plugins().items():
        if name.partition("@")[0] == plugin:
            yield from folders
