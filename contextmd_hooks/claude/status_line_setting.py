"""Putting our status line into Claude Code's settings, and taking it out again."""

from __future__ import annotations

import os
import shlex

from ..core import command_lock, fastjson, files, paths

_KEY = "statusLine"


def add(launcher_path: str) -> None:
    """The user's own status line is saved, so that ours can show it too and `remove` can put it back."""
    os.makedirs(paths.claude_dir(), exist_ok=True)
    with command_lock.held(command_lock.file_for(_settings_file())):
        settings = files.read_object(_settings_file())
        current = settings.get(_KEY)
        if not _is_ours(current):
            _save_previous(current)

        # Its other fields, such as the padding, are kept.
        ours = {"type": "command", "command": f"{shlex.quote(launcher_path)} statusline"}
        settings[_KEY] = fastjson.mapping(current) | ours
        files.write_atomic(_settings_file(), fastjson.pretty(settings))


def remove() -> None:
    """Put back the earlier status line, unless the user has since chosen another."""
    if not os.path.exists(_settings_file()):
        return
    with command_lock.held(command_lock.file_for(_settings_file())):
        settings = files.read_object(_settings_file())
        if _is_ours(settings.get(_KEY)):
            previous = files.read_object(paths.saved_status_line()).get("previous")
            if previous is None:
                del settings[_KEY]
            else:
                settings[_KEY] = previous
            files.write_atomic(_settings_file(), fastjson.pretty(settings))
        files.remove(paths.saved_status_line())


def _settings_file() -> str:
    return os.path.join(paths.claude_dir(), "settings.json")


def _is_ours(status_line: object) -> bool:
    command = str(fastjson.mapping(status_line).get("command"))
    unquoted = command.replace("'", "")
    return unquoted.endswith("context-md statusline")


def _save_previous(status_line: object) -> None:
    files.remove(paths.saved_status_line())
    if status_line is not None:
        files.write_atomic(paths.saved_status_line(), fastjson.pretty({"version": 1, "previous": status_line}))
