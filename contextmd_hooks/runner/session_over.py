"""Whether a session has nothing more to do, though Claude Code is still running. It does no I/O.

Claude Code waits for background commands after its result, and lets them wake the model.
While a background agent runs, it holds the result back.
"""

from __future__ import annotations

from typing import NamedTuple

from ..session.state import loop_state

# For Claude Code to exit by itself, or for a turn to begin that is about to.
SHORT_GRACE_SECONDS = 2.0
# With no result yet, the Stop hooks of other plugins may be at work.
_LONG_GRACE_SECONDS = 10.0


class Facts(NamedTuple):
    loop_status: str
    waiting_for: str = ""
    # The loop has answered a Stop, and nothing has happened since.
    is_at_a_stop: bool = False
    hook_is_working: bool = False
    turn_is_over: bool = False
    agent_is_running: bool = False
    has_background_tasks: bool = False
    run_is_stopping: bool = False
    was_halted: bool = False


def grace(facts: Facts) -> float | None:
    """The seconds for which these facts must hold before the session is ended. None if it must go on."""
    if facts.hook_is_working:
        return None
    is_waiting = facts.waiting_for in (loop_state.SUBAGENT, loop_state.BACKGROUND_COMMAND)
    if facts.run_is_stopping and (facts.was_halted or is_waiting):
        return SHORT_GRACE_SECONDS
    if facts.agent_is_running and facts.loop_status != loop_state.ENDED:
        return None
    if facts.loop_status in (loop_state.RUNNING, loop_state.WAITING):
        return SHORT_GRACE_SECONDS if facts.turn_is_over and not is_waiting else None
    if facts.turn_is_over:
        return 0.0 if facts.has_background_tasks else SHORT_GRACE_SECONDS
    return _LONG_GRACE_SECONDS if facts.is_at_a_stop else None
