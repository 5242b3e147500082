"""What the mod is to show and do until it next asks. `View` in mod/library.ts describes the same fields."""

from __future__ import annotations

from ...claude import events
from ..context import levels, usage
from ..state import item_in_hand, loop_state, wrap_up
from . import glance, idle

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state.records import Loop, State
    from ..state.store import Session

# A loop that hears of no tool batch for two hours ends as stale.
_LOOP_HEARTBEAT_SECONDS = 600
_GAP = " · "


def describe(session: Session) -> dict[str, object]:
    measured = usage.of_session(session)
    loop = session.latest_loop()
    view: dict[str, object] = {"line": "", "limit": measured.limit, "left": measured.percent_left}
    if _may_skip_steps(session.state, loop):
        view["skip"] = _steps_to_skip(session, measured)
    if loop and loop.active:
        view["heartbeat_seconds"] = _LOOP_HEARTBEAT_SECONDS
    if session.mod_has_terminal:
        view |= _for_the_terminal(session, measured, loop if loop and loop.active else None)
    return view


def _may_skip_steps(state: State, loop: Loop | None) -> bool:
    """Whether the hook need not even run for a batch that stays at the present level."""
    if state.prompted or item_in_hand.stage(state) in item_in_hand.UNANSWERED:
        return False
    if loop and loop_state.awaits_a_tool_batch(loop):
        return False
    return idle.tool_batch(state, state.level)


def _steps_to_skip(session: Session, measured: usage.Usage) -> dict[str, object]:
    return {
        "below": levels.tokens_at_next(session.state.level, measured.limit, session.settings),
        "compacts_at": session.mod.compacts_at if session.mod else None,
        "except": list(events.SCHEDULING_TOOLS),
    }


def _for_the_terminal(session: Session, measured: usage.Usage, loop: Loop | None) -> dict[str, object]:
    is_idle = bool(session.mod and session.mod.is_idle)
    ticket = session.state.clearing if session.counts_down else ""
    # A running loop's turn never ends by itself, so an idle session means that the user pressed Esc.
    was_interrupted = is_idle and loop_state.status(loop) == loop_state.RUNNING
    is_paused = bool(loop and loop.paused and not ticket) or was_interrupted
    parts = glance.loop_and_queue(loop, is_paused, session.project)

    view: dict[str, object] = {}
    if ticket:
        view["clear"] = {"ticket": ticket, "seconds": session.settings["context.clear_delay"]}
        parts += ["clearing in {seconds} s", "Esc holds"] if is_idle else ["waiting to clear"]
    elif is_idle:
        parts += _how_to_go_on(session, is_paused)

    is_filling = levels.level(measured.left, session.settings) > wrap_up.ROOMY or session.state.level > wrap_up.ROOMY
    if parts or is_filling:
        view["line"] = _GAP.join(["context {left}% left", *parts])
    if session.state.alert:
        from .actions import alerts  # slow to load, and rarely needed

        view["alert"] = alerts.take(session)
    return view


def _how_to_go_on(session: Session, loop_is_paused: bool) -> list[str]:
    loop_awaits_room = loop_state.status(session.active_loop()) == loop_state.PAUSED_FOR_CONTEXT
    if loop_is_paused and not loop_awaits_room:
        return ['"continue" carries on']
    if session.state.paused_by == wrap_up.BY_A_QUESTION:
        return ["answer, or /clear"]
    if wrap_up.is_resumable(session.state):
        return ["/clear carries on"]
    if session.state.item or session.state.followed:
        from ..queue import auto_start  # slow to load, and few sessions have an item

        if auto_start.would_start_after_clear(session):
            return ["/clear starts the next"]
    return []
