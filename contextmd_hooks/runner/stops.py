"""The reasons to end a run that can show both during a session and after it."""

from __future__ import annotations

import os

from ..claude import headless, login, tool_approval
from ..claude.stream import Stream
from ..core import log
from .run import Stop


def logged_out(stream: Stream) -> Stop:
    cause = f" ({stream.error})" if stream.error else ""
    return Stop.error(f"Claude Code is not logged in{cause}. {login.HOW_TO_LOG_IN}")


def denied(stream: Stream) -> Stop:
    return Stop("denied", f"The run is getting nowhere. {denial_advice(stream)}")


def denial_advice(stream: Stream) -> str:
    tools = list(stream.denied)
    arguments = tool_approval.arguments_to_allow(tools)
    return f"Claude Code denied {' and '.join(tools)}. To allow that, add: -- {arguments}"


def no_hooks(start_dir: str) -> Stop:
    fix = headless.how_to_turn_hooks_on(start_dir) or _where_to_look()
    return Stop.error(f"contextmd's hooks did not fire, so nothing would check the work. {fix}")


def _where_to_look() -> str:
    if os.path.exists(log.path()):
        return f"Look in {log.path()}, or run: context-md doctor"
    return "Run: context-md doctor"
