"""Claude Code's plugins and marketplaces, through its `claude plugin` commands."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ..core import fastjson, files, paths
from . import host, plugin_folder
from .program import call

_MARKETPLACE = "contextmd"
# A plugin's id is `<name>@<marketplace>`.
OUR_ID = "contextmd@contextmd"
_ID_PREFIX = "contextmd@"

# The setting with which Claude Code runs no plugin's hooks.
DISABLE_HOOKS_SETTING = "disableAllHooks"
# An administrator's settings. With the first, only plugins that they enable run hooks. The second refuses --plugin-dir.
MANAGED_HOOKS_SETTING = "allowManagedHooksOnly"
NO_SIDELOADING_SETTING = "disableSideloadFlags"
ASK_FOR_THE_PLUGIN = f"Ask your administrator to add {OUR_ID} to enabledPlugins in the managed settings."

# The search of another plugin's files is bounded, as a plugin can be of any size.
_MAX_FOLDERS = 300
_MAX_FILE_BYTES = 1024 * 1024
_SKIPPED_FOLDERS = ("node_modules", ".git", "tests", "docs")
_SOURCE_SUFFIXES = (".json", ".js", ".mjs", ".cjs", ".ts", ".py", ".sh")


class Plugin(NamedTuple):
    id: str
    enabled: bool
    # Installed for the user, and not for one project.
    has_user_scope: bool
    # Empty if Claude Code does not say.
    folder: str

    @property
    def is_contextmd(self) -> bool:
        """From any marketplace."""
        return self.id.startswith(_ID_PREFIX)


class Registration(NamedTuple):
    """What Claude Code has of our plugin and our marketplace."""

    plugins: list[Plugin]
    marketplace_folders: list[str]


def installed(program: str) -> list[Plugin]:
    """Every plugin. Raises ValueError if the program does not print JSON."""
    entries = json.loads(call(program, "plugin", "list", "--json"))
    return [
        Plugin(
            id=str(entry.get("id")),
            enabled=bool(entry.get("enabled")),
            has_user_scope=entry.get("scope", "user") == "user",
            folder=str(entry.get("installPath") or ""),
        )
        for entry in fastjson.objects(entries)
    ]


def is_installed() -> bool:
    """From any marketplace. It starts no program."""
    return any(name.startswith(_ID_PREFIX) for name in host.installed_plugins())


def registration(program: str) -> Registration:
    plugins = [plugin for plugin in installed(program) if plugin.id == OUR_ID]
    marketplaces = fastjson.objects(json.loads(call(program, "plugin", "marketplace", "list", "--json")))
    folders = [str(entry.get("installLocation")) for entry in marketplaces if entry.get("name") == _MARKETPLACE]
    return Registration(plugins, folders)


def came_from_a_marketplace(registered: Registration) -> bool:
    """Whether this copy is installed already, by a route that Claude Code keeps up to date."""
    if not registered.plugins:
        return False
    sources = {os.path.realpath(folder) for folder in registered.marketplace_folders}
    if os.path.realpath(plugin_folder.assembled_path()) in sources:
        return False  # `context-md install` registered it

    cached_copies = {os.path.realpath(plugin.folder) for plugin in registered.plugins if plugin.folder}
    this_copy = os.path.realpath(paths.plugin_files())
    return this_copy in sources or this_copy in cached_copies


def register(program: str, folder: str, earlier: Registration) -> None:
    """Install the plugin in `folder`, which is also its own marketplace."""
    # Claude Code keeps its cached copy while the version number is the same, so start afresh.
    unregister(program, earlier)
    call(program, "plugin", "marketplace", "add", folder)
    call(program, "plugin", "install", OUR_ID)


def unregister(program: str, registered: Registration) -> bool:
    """Remove the plugin and its marketplace; say whether either was there."""
    for plugin in registered.plugins:
        if plugin.has_user_scope:
            call(program, "plugin", "uninstall", OUR_ID)
    if registered.marketplace_folders:
        call(program, "plugin", "marketplace", "remove", _MARKETPLACE)
    return bool(registered.plugins or registered.marketplace_folders)


def enable_command(plugin_id: str) -> str:
    return f"claude plugin enable {plugin_id}"


def disable_command(plugin_id: str) -> str:
    return f"claude plugin disable {plugin_id}"


def all_hooks_are_disabled(project: str) -> bool:
    layers = host.settings(project, DISABLE_HOOKS_SETTING)
    if not layers:
        return False
    strongest = layers[-1]
    return bool(strongest.get(DISABLE_HOOKS_SETTING))


def only_managed_hooks_run() -> bool:
    layers = host.managed_settings(MANAGED_HOOKS_SETTING)
    return bool(layers and layers[-1].get(MANAGED_HOOKS_SETTING))


def managed_settings_block_our_hooks() -> bool:
    if not only_managed_hooks_run():
        return False
    for layer in host.managed_settings(_ID_PREFIX):
        enabled = fastjson.mapping(layer.get("enabledPlugins"))
        if any(name.startswith(_ID_PREFIX) and is_on for name, is_on in enabled.items()):
            return False
    return True


def may_answer_prompts_with(plugin: Plugin, words: re.Pattern[bytes]) -> bool:
    """A guess from the plugin's files: one registers a hook on prompts, and one mentions the words."""
    has_prompt_hook = False
    mentions_words = False
    for path in _source_files(plugin.folder):
        content = files.read_bytes(path) or b""
        if path.endswith(".json") and b'"UserPromptSubmit"' in content:
            has_prompt_hook = True
        if not mentions_words and words.search(content):
            mentions_words = True
        if has_prompt_hook and mentions_words:
            return True
    return False


def _source_files(top: str) -> Iterator[str]:
    if not os.path.isabs(top):
        return
    for folder, subfolders, names in islice(os.walk(top), _MAX_FOLDERS):
        subfolders[:] = [name for name in subfolders if name not in _SKIPPED_FOLDERS]
        for name in names:
            path = os.path.join(folder, name)
            if name.endswith(_SOURCE_SUFFIXES) and 0 < files.size(path) < _MAX_FILE_BYTES:
                yield path
