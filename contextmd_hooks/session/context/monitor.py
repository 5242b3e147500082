"""Deciding when a context level has been crossed. Nearly always, it has not."""

from __future__ import annotations

import time

from ...claude import transcript
from ...core import fastjson, files
from . import usage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...claude.protocol import Event
    from ..state.store import Session
    from .usage import Usage

WARN, WRAP_UP = 1, 2
# A rewind or a change of model frees context with no compaction. The margin keeps an
# overestimated batch from re-arming a level.
_REARM_MARGIN = 15


def observe(session: Session, event: Event) -> None:
    """Remember what this event shows and later ones will not."""
    window = fastjson.count(fastjson.mapping(event.data.get("context_window")).get("context_window_size"))
    replied = event.name not in ("StopFailure", "PreCompact")
    finished_item = event.name == "Stop" and session.state.item
    if (window and window != session.state.window) or (replied and session.state.item_unanswered) or finished_item:
        with session.edit() as state:
            state.window = window or state.window
            if finished_item:
                state.item_finished = time.time()
            if replied and state.item_unanswered:
                state.item_unanswered = False
                files.remove(session.receipt)
    calls = fastjson.objects(event.data.get("tool_calls"))
    if event.data.get("session_crons") or any("prompt" in fastjson.mapping(c.get("tool_input")) for c in calls):
        from ..words import scheduled_prompts

        scheduled_prompts.remember(session, event)
    if isinstance(model := event.data.get("model"), str) and model:
        session.state.model = model


def current(session: Session, extra: int = 0) -> Usage:
    return usage.measure(session.transcript, session.settings, session.start_dir, session.state, extra=extra)


def batch_tokens(event: Event) -> int:
    calls = fastjson.objects(event.data.get("tool_calls")) or [event.data]
    return usage.estimate_tokens([call.get("tool_response") for call in calls])


def crossing(session: Session, now: Usage) -> tuple[int, int] | None:
    """The old and the new level if this call is the one that crossed a level, else None."""
    settings = session.settings
    warn_at, wrap_up_at = settings["context.warn_at"], settings["context.wrap_up_at"]
    if session.state.level and (
        now.left > min(max(warn_at, wrap_up_at) + _REARM_MARGIN, 99)
        or transcript.compacted_since(session.transcript, session.state.level_offset)
    ):
        rearm(session)
    level = WRAP_UP if now.left <= wrap_up_at else WARN if now.left <= warn_at else 0
    if level <= session.state.level:
        return None
    with session.edit() as state:
        before = state.level
        if level <= before:
            return None
        state.level, state.level_offset = level, files.size(session.transcript)
    return before, level


def rearm(session: Session) -> None:
    with session.edit() as state:
        state.level, state.wrap, state.pending, state.model_note = 0, "", False, ""
        state.hinted = state.discarded = False


def may_turn_over(session: Session) -> bool:
    """Whether a finished turn can lead on to another item without the user."""
    return bool(session.settings["queue.follow_next_up"] or session.settings["context.auto_clear"])


def take_note(session: Session) -> str:
    """What was held back for the model, once."""
    if not session.state.model_note:
        return ""
    with session.edit() as state:
        note, state.model_note = state.model_note, ""
    return note
