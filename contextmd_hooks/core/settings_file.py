"""Changing a settings file, which only commands do."""

from __future__ import annotations

import os
from typing import Any

from . import command_lock, fastjson, files, paths, settings
from .errors import Error, NewerFormat


def store(path: str, key: str, value: Any) -> None:
    """Set one key in a settings file, or remove it if `value` is None. Other keys are kept."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with command_lock.held(_lock_file(path)):
        values = files.read_object(path)
        if fastjson.count(values.get("version")) > settings.VERSION:
            raise NewerFormat(path)
        _replace_key(values, key, value, path)
        files.write_atomic(path, fastjson.pretty(values))


def _lock_file(path: str) -> str:
    """In the project's git folder if it has one, because in Claude Code's sandbox the state folder is read-only."""
    project = os.path.dirname(os.path.dirname(path))
    git_folder = paths.common_git_dir(project)
    if not os.path.isdir(git_folder):
        return command_lock.file_for(path)
    folder = os.path.join(git_folder, "contextmd")
    os.makedirs(folder, exist_ok=True)
    return os.path.join(folder, "settings.lock")


def _replace_key(values: dict[str, Any], key: str, value: Any, path: str) -> None:
    values.pop(key, None)  # the file may have it in the flat form
    section_name, _, name = key.rpartition(".")
    section = values.setdefault(section_name, {}) if section_name else values
    if not isinstance(section, dict):
        raise Error(f'"{section_name}" in {path} must be a JSON object.')

    if value is None:
        section.pop(name, None)
    else:
        section[name] = value
    if section_name and not section:
        del values[section_name]
