"""Recording what a prompt shows and later events will not. Every prompt passes here, so it imports nothing slow."""

from __future__ import annotations

from ...claude import messages
from ..state import item_in_hand, loop_state, wrap_up
from ..words import commands, keywords

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...claude.events import Prompt
    from ..state.records import State
    from ..state.store import Session


class Heard:
    """What a prompt turned out to be."""

    def __init__(self, was_typed: bool, command: commands.Command | None = None) -> None:
        self.was_typed = was_typed
        self.command = command


def note_prompt(session: Session, event: Prompt) -> Heard:
    session.change_loop(loop_state.forget_stop)
    was_typed = not session.state.run and event.was_typed(session.state.scheduled)
    if session.state.run or (not was_typed and messages.is_machine_text(event.text)):
        return Heard(was_typed=False)

    command = commands.recognise(event.text, session.aliases) if was_typed else None
    if command is None and wrap_up.phase(session.state) in wrap_up.OVER:
        with session.edit() as state:
            wrap_up.note_prompt(state, was_typed)
    return Heard(was_typed, command)


def is_idle(session: Session, heard: Heard, text: str) -> bool:
    """Whether the hook has nothing more to do. What this calls idle, the handler must leave alone."""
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
