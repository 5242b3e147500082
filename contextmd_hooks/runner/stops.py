"""The reasons to end a run or a session that can show both during a session and after it."""

from __future__ import annotations

import os

from ..claude import headless, login, plugins, tool_approval
from ..claude.stream import Stream
from ..core import clock, log
from .run import Run, Stop


def logged_out(stream: Stream) -> Stop:
    cause = f" ({stream.error})" if stream.error else ""
    return Stop.error(f"Claude Code is not logged in{cause}. {login.HOW_TO_LOG_IN}")


def denied(stream: Stream) -> Stop:
    return Stop("denied", f"The run is getting nowhere. {denial_advice(stream)}")


def denial_advice(stream: Stream) -> str:
    tools = stream.denied_tools
    arguments = tool_approval.arguments_to_allow(tools)
    return f"Claude Code denied {' and '.join(tools)}. To allow that, add: -- {arguments}"


def lifeless(run: Run, silent_seconds: float, last_action: str) -> str:
    """Why a session that has been silent for this long is ended. Empty if it is not."""
    limit = run.settings["run.idle_minutes"] * 60
    if silent_seconds < limit:
        return ""
    reason = f"the session gave no sign of life for {clock.length(limit)} (run.idle_minutes)."
    return f"{reason} Its last step was: {last_action}" if last_action else reason


def how_to_get_hooks(run: Run, start_dir: str) -> str:
    """Empty if nothing is known to keep them from firing."""
    fix = headless.how_to_turn_hooks_on(start_dir)
    if not fix and run.uses_installed_plugin and not plugins.is_installed():
        return f"With {plugins.NO_SIDELOADING_SETTING} on, the plugin must be installed. Run: context-md install"
    return fix


def no_hooks(fix: str) -> Stop:
    return Stop.error(f"contextmd's hooks did not fire, so nothing would check the work. {fix or _where_to_look()}")


def _where_to_look() -> str:
    if os.path.exists(log.path()):
        return f"Look in {log.path()}, or run: context-md doctor"
    return "Run: context-md doctor"
