"""Whether a tool batch or a Stop calls for nothing, which is nearly always. Only otherwise is a handler imported.

These tests may be wrong in one direction only: what they call idle, the decisions must leave alone.
"""

from __future__ import annotations

from ..state import wrap_up
from ..words import markers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state.records import State


def tool_batch(state: State, level: int) -> bool:
    # In a run, the user may have sent a message.
    return _context_is_quiet(state, level) and not state.model_note and not state.run


def stop(state: State, level: int, reply: str, loop_is_going: bool, may_go_on_to_next_item: bool) -> bool:
    if loop_is_going or may_go_on_to_next_item or markers.claims_done(reply):
        return False
    has_no_wrap_up = wrap_up.phase(state) in (wrap_up.NONE, *wrap_up.OVER)
    return has_no_wrap_up and _context_is_quiet(state, level)


def _context_is_quiet(state: State, level: int) -> bool:
    return level <= state.level < wrap_up.FULL and not state.quota_alert
