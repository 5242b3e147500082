"""What Claude Code needs in order to be logged in."""

from __future__ import annotations

import os

from ..core import switches
from ..core.fastjson import mapping
from . import command_line, host

HOW_TO_LOG_IN = "Run `claude`, then /login; or set ANTHROPIC_API_KEY."

_OWN_VARIABLES = ("ANTHROPIC_*", "CLAUDE_*")
# The switch that sends Claude Code to a cloud, and the variables that hold that cloud's login.
_CLOUD_VARIABLES = {
    "CLAUDE_CODE_USE_BEDROCK": "AWS_*",
    "CLAUDE_CODE_USE_MANTLE": "AWS_*",
    "CLAUDE_CODE_USE_ANTHROPIC_AWS": "AWS_*",
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD": "GOOGLE_*",
    "CLAUDE_CODE_USE_VERTEX": "GOOGLE_*",
    "CLAUDE_CODE_USE_FOUNDRY": "AZURE_*",
}


def variable_patterns(start_dir: str, arguments: list[str]) -> list[str]:
    """Globs for the environment variables that may hold its login. Its settings can choose the cloud too."""
    given = mapping(command_line.settings(arguments, start_dir).get("env"))
    variables = {**os.environ, **host.variables_in_settings(start_dir), **given}
    clouds = [pattern for switch, pattern in _CLOUD_VARIABLES.items() if switches.parse(str(variables.get(switch)))]
    return [*_OWN_VARIABLES, *clouds]
