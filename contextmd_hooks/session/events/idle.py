"""Whether a hook has nothing to do, which is nearly always. Only if it has does it import a handler.

These tests may be wrong in one direction only: what they call idle, the decisions must leave alone.
"""

from __future__ import annotations

from ..state import item_in_hand, wrap_up
from ..words import keywords, markers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state.records import State
    from ..state.store import Session
    from .bookkeeping import Heard


def tool_batch(state: State, level: int) -> bool:
    return _context_is_quiet(state, level) and not state.model_note


def stop(state: State, level: int, reply: str, loop_is_going: bool, may_go_on_to_next_item: bool) -> bool:
    if loop_is_going or may_go_on_to_next_item or markers.claims_done(reply):
        return False
    has_no_wrap_up = wrap_up.phase(state) in (wrap_up.NONE, *wrap_up.OVER)
    return has_no_wrap_up and _context_is_quiet(state, level)


def _context_is_quiet(state: State, level: int) -> bool:
    return level <= state.level < wrap_up.FULL and not state.quota_alert


def prompt(session: Session, heard: Heard, text: str) -> bool:
    if heard.command or session.active_loop():
        return False
    if not heard.was_typed:
        return True
    state = session.state
    if wrap_up.phase(state) in (*wrap_up.RESUMABLE, wrap_up.DECLINED) or state.clearing or state.model_note:
        return False
    if item_in_hand.stage(state) != item_in_hand.NONE:
        return False
    return not deserves_hint(state, text) and not keywords.lacks_colon(text)


def deserves_hint(state: State, text: str) -> bool:
    """Past the warning, the first prompt that asks for a broad search gets a hint to delegate it."""
    return state.level > wrap_up.ROOMY and not state.hinted and keywords.asks_broad_search(text)
