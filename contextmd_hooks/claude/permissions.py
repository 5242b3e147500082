"""Claude Code's permission rules: how they are written, and the two ways to give them to a session."""

from __future__ import annotations

import os
import re
from typing import Any

from ..core import fastjson, files

# The settings file, in a project, that is one user's own.
LOCAL_SETTINGS = ".claude/settings.local.json"

_FILE_TOOLS = ("Read", "Edit")


def everything_in(folder: str) -> str:
    """The pattern for all that is in a folder, at any depth."""
    return os.path.join(folder, "**")


def file_rules(patterns: list[str]) -> list[str]:
    """The rules that match the file tools on these absolute paths or patterns."""
    rules = []
    for pattern in patterns:
        path = _path_in_rule(pattern)
        rules += [f"{tool}({path})" for tool in _FILE_TOOLS]
    return rules


def _path_in_rule(pattern: str) -> str:
    """In a rule, an absolute path starts with two slashes, `C:` is written `/c`, and brackets are escaped."""
    path = pattern.replace(os.sep, "/")
    path = re.sub(r"^([A-Za-z]):", lambda drive: "/" + drive[1].lower(), path)
    path = path.replace("[", r"\[").replace("]", r"\]")
    return "/" + path


def add_deny_rules(settings_path: str, rules: list[str]) -> None:
    """Add rules to a settings file, and keep all else that it holds."""
    settings = with_deny_rules(files.read_object(settings_path), rules)
    os.makedirs(os.path.dirname(settings_path), exist_ok=True)
    files.write_atomic(settings_path, fastjson.pretty(settings))


def with_deny_rules(settings: dict[str, Any], rules: list[str]) -> dict[str, Any]:
    permissions = fastjson.mapping(settings.get("permissions"))
    existing = permissions.get("deny") or []
    denied = list(dict.fromkeys([*existing, *rules]))
    return {**settings, "permissions": {**permissions, "deny": denied}}


def deny_arguments(rules: list[str]) -> list[str]:
    """The command-line arguments that start a session with these rules."""
    return ["--settings", fastjson.dumps({"permissions": {"deny": rules}})]
