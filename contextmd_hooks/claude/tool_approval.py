"""Which tools a session may use when nobody is there to approve them, and how to allow more."""

from __future__ import annotations

from ..core.fastjson import mapping
from . import command_line, host

EXAMPLE_ARGUMENTS = "--permission-mode acceptEdits --allowedTools Bash"
_ALLOWING_OPTIONS = ("--allowedTools", "--allowed-tools")


def permission_mode(start_dir: str, arguments: list[str]) -> str:
    """The mode of a session that is started with these arguments. They override the settings."""
    given = _modes_given(arguments)
    if given:
        return given[-1]
    for layer in reversed(host.settings(start_dir, "defaultMode")):
        mode: str | None = mapping(layer.get("permissions")).get("defaultMode")
        if mode:
            return mode
    return "default"


def is_given(arguments: list[str]) -> bool:
    """Whether the arguments choose a permission mode or allow a tool."""
    if _modes_given(arguments):
        return True
    return any(command_line.option_name(word) in _ALLOWING_OPTIONS for word in arguments)


def arguments_to_allow(tools: list[str]) -> str:
    """The arguments for a user to copy, with a narrower choice where there is one."""
    advice = f'--allowedTools "{",".join(tools)}"'
    if "Bash" in tools:
        advice += ', or one command, as in "Bash(git commit:*)"'
    return advice


def _modes_given(arguments: list[str]) -> list[str]:
    modes = command_line.values_of("--permission-mode", arguments)
    if "--dangerously-skip-permissions" in arguments:
        modes.append("bypassPermissions")
    return modes
