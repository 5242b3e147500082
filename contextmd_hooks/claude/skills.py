"""Whether the model may invoke a slash command."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from ..core import files, front_matter, paths
from ..core.errors import Error
from ..core.fastjson import mapping
from . import command_line, host, messages

PROJECT_SKILLS = ".claude/skills"
_USER_ONLY = re.compile(r"""(?mi)^disable-model-invocation[ \t]*:[ \t]*["']?(?:true|yes|on|1)\b""")


def user_only(text: str, start_dir: str) -> bool:
    """Whether `text` is a slash command that only a person can run. One that is not found is left to try."""
    name, _ = messages.slash_command(text)
    if not name:
        return False
    if _is_hidden_by_settings(name, start_dir):
        return True

    definition = _definition(name, start_dir)
    if definition is None:
        return name in messages.BUILT_IN_COMMANDS
    return bool(_USER_ONLY.search(front_matter.split(definition).front))


def _is_hidden_by_settings(name: str, start_dir: str) -> bool:
    for layer in host.settings(start_dir, "skillOverrides"):
        override = mapping(layer.get("skillOverrides")).get(name)
        if override in ("off", "user-invocable-only"):
            return True
    return False


def _definition(name: str, start_dir: str) -> str | None:
    """The text of the first file that defines the command."""
    for path in _candidate_files(name, start_dir):
        try:
            content = files.read_text(path)
        except (Error, OSError):
            continue
        if content is not None:
            return content
    return None


def _candidate_files(name: str, start_dir: str) -> Iterator[str]:
    yield from _files_in(paths.claude_dir(), name)
    yield from _files_in(os.path.join(start_dir, ".claude"), name)
    yield from _files_in(os.path.join(paths.find_project(start_dir), ".claude"), name)

    plugin, _, command = name.partition(":")
    if command:
        for folder in _plugin_folders(plugin, start_dir):
            yield from _files_in(folder, command)


def _files_in(folder: str, command: str) -> list[str]:
    return [
        os.path.join(folder, "skills", command, "SKILL.md"),
        os.path.join(folder, "commands", *command.split(":")) + ".md",
    ]


def _plugin_folders(plugin: str, start_dir: str) -> Iterator[str]:
    plugin_dirs = command_line.values_of("--plugin-dir", command_line.current())
    loaded = [os.path.join(start_dir, folder) for folder in plugin_dirs]
    for folder in (*loaded, paths.plugin_files()):
        if _holds_plugin(folder, plugin):
            yield folder

    for full_name, folders in host.installed_plugins().items():
        if full_name.partition("@")[0] == plugin:
            yield from folders


def _holds_plugin(folder: str, plugin: str) -> bool:
    try:
        manifest = files.read_object(os.path.join(folder, ".claude-plugin", "plugin.json"))
    except (Error, OSError):
        return False
    name: object = manifest.get("name", os.path.basename(folder))
    return name == plugin
