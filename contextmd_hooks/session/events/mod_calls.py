"""What only the mod can report. Each function returns what it adds to the mod's view."""

from __future__ import annotations

import os
import time
from collections.abc import Callable

from ...claude import transcript
from ...claude.events import ModCall
from ...core import text
from ..loop import loop_text
from ..state import loop_state, wrap_up
from ..state.records import Opening
from ..state.store import Session
from ..words import commands
from . import compaction, hearing, prompt, user_commands
from .actions import alerts, carrying_on, items, loops

Additions = dict[str, object]

_TRANSCRIPT_SECONDS = 3
_POLL_SECONDS = 0.05


def _view(session: Session, event: ModCall) -> Additions:
    """The bridge comes here only if a clear is due."""
    carrying_on.end_if_the_goal_is_met(session)
    items.confirm_clear(session)
    return {}


def _command(session: Session, event: ModCall) -> Additions:
    """A command that starts a turn is left to the prompt's hook, which is told that turn's id."""
    command = commands.recognise(event.text, session.aliases)
    if command is None or not commands.needs_no_model(command):
        return {}
    heard = hearing.note_prompt(session, event)
    if heard.command is None:
        return {}
    answer = prompt.handle(session, event, heard)
    # The command stays in the conversation, and its answer does not.
    return {"text": f"{answer.block}\n{answer.user}".strip(), "note": text.prompt("command-answered")}


def _queued_command(session: Session, event: ModCall) -> Additions:
    """A command waits for the turn's end, and a loop's turn has none. So a cancel is carried out now."""
    command = commands.recognise(event.text, session.aliases)
    if command is None or not commands.cancels(command) or session.going_loop() is None:
        return {}
    if not _a_command_is_queued(session):
        return {}
    return {"text": user_commands.answer(session, command).block}


def _a_command_is_queued(session: Session) -> bool:
    """The mod goes by a row on the screen, which could be an old one. The transcript is written late."""
    if not os.path.exists(session.transcript):
        return True
    deadline = time.monotonic() + _TRANSCRIPT_SECONDS
    while not transcript.holds_an_unnamed_command(session.transcript):
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True


def _cleared(session: Session, event: ModCall) -> Additions:
    opening = Opening.load(session.opening_file)
    if not opening.goal:
        return {}
    return {"start": {"command": "goal", "args": opening.goal, "otherwise": opening.wake}}


def _held(session: Session, event: ModCall) -> Additions:
    carrying_on.hold(session)
    return {}


def _held_by_a_draft(session: Session, event: ModCall) -> Additions:
    """The draft was there before the countdown, so its writer may have left."""
    if session.state.clearing:
        alerts.leave(session, "Paused, because there is a draft at the prompt. /clear carries on.")
    return _held(session, event)


def _rewound(session: Session, event: ModCall) -> Additions:
    """The active loop is the latest that was started, so any start that was taken back takes it along."""
    undone = [commands.recognise(words, session.aliases) for words in event.taken_back]
    with session.edit() as state:
        wrap_up.apply(state, wrap_up.TAKEN_BACK)
        carrying_on.hold(session)
        session.change_loop(lambda loop: loop_state.apply(loop, loop_state.INTERRUPTED))
        if not any(map(commands.starts_a_loop, undone)):
            return {}
        ended = loops.end(session, loop_state.REWOUND, "a rewind took it back.")
    return {"text": loop_text.summary(ended)} if ended else {}


def _turn_failed(session: Session, event: ModCall) -> Additions:
    return {"text": carrying_on.after_a_failed_turn(session, event.has_another_cause)}


def _compaction_failed(session: Session, event: ModCall) -> Additions:
    return {"text": compaction.stand_in_for_summary(session, event)}


BY_SUBJECT: dict[str, Callable[[Session, ModCall], Additions]] = {
    "view": _view,
    "command": _command,
    "queued command": _queued_command,
    "cleared": _cleared,
    "held": _held,
    "held by a draft": _held_by_a_draft,
    "rewound": _rewound,
    "turn failed": _turn_failed,
    "compaction failed": _compaction_failed,
}
