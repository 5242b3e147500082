"""What Claude Code needs in order to be logged in."""

from __future__ import annotations

from ..core import switches

HOW_TO_LOG_IN = "Run `claude`, then /login; or set ANTHROPIC_API_KEY."

_OWN_VARIABLES = ("ANTHROPIC_*", "CLAUDE_*")
# The switch that sends Claude Code to a cloud, and the variables that hold that cloud's login.
_CLOUD_VARIABLES = {
    "CLAUDE_CODE_USE_BEDROCK": "AWS_*",
    "CLAUDE_CODE_USE_VERTEX": "GOOGLE_*",
    "CLAUDE_CODE_USE_FOUNDRY": "AZURE_*",
}


def variable_patterns() -> list[str]:
    """Globs for the environment variables that may hold its login."""
    clouds = [pattern for switch, pattern in _CLOUD_VARIABLES.items() if switches.is_on(switch)]
    return [*_OWN_VARIABLES, *clouds]
