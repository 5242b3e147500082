"""The facts about the context that both decisions rest on, and the steps that both can take."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from ..state import wrap_up


class Context(NamedTuple):
    phase: str = wrap_up.NONE
    # The level that was just measured, and the highest that has been acted on.
    level: int = wrap_up.ROOMY
    known_level: int = wrap_up.ROOMY
    # The window is a guess, and may be five times larger. So work is saved, but never disturbed.
    is_assumed: bool = False
    # A person or a runner can give the work a fresh context.
    can_turn_over: bool = True
    # A loop stops for a fresh context when this one is full. Otherwise it goes on through the compaction.
    loop_needs_fresh_one: bool = False

    @property
    def is_full(self) -> bool:
        """It is full, or was and has not been freed by much."""
        return wrap_up.FULL in (self.level, self.known_level)

    @property
    def loop_is_out_of_room(self) -> bool:
        return self.level == wrap_up.FULL and self.loop_needs_fresh_one and not self.is_assumed

    @property
    def has_just_filled(self) -> bool:
        return self.level == wrap_up.FULL and self.known_level < wrap_up.FULL


class Action(Enum):
    NOTHING = auto()
    # Write or refresh the handoff.
    SAVE = auto()
    # Save, and ask the model to wind down.
    ASK = auto()
    # Save the reply as notes, and ask for notes that the work can go on from.
    ASK_AGAIN = auto()
    # Save, commit what is staged, and update STATE.md.
    CHECKPOINT = auto()
    # A checkpoint that ends the wrap-up. The user is told what `/clear` will do.
    CLOSE = auto()
    # A checkpoint that ends the turn, because the model has not wound down.
    CUT_SHORT = auto()


class Notice(Enum):
    """What is said about the context, besides what the action itself says."""

    NONE = auto()
    WARNING = auto()
    WINDOW_IS_ASSUMED = auto()
    SAVED = auto()
    LOOP_GOES_ON = auto()
    WILL_NOT_RESUME = auto()


class Step(NamedTuple):
    action: Action = Action.NOTHING
    notice: Notice = Notice.NONE
    # For the wrap-up's machine. Empty leaves it in its phase.
    trigger: str = ""
    # A background agent is still changing files, so nothing is committed and `/clear` should wait.
    waits_for_agent: bool = False


def first_notice(context: Context, when_full: Notice = Notice.NONE) -> Notice:
    """What to say about a level that has just been reached. An assumed window is mentioned only once."""
    if context.level <= context.known_level:
        return Notice.NONE
    if context.is_assumed:
        return Notice.WINDOW_IS_ASSUMED if context.known_level == wrap_up.ROOMY else Notice.NONE
    return when_full if context.has_just_filled else Notice.WARNING


def leave_undisturbed(context: Context, when_full: Notice = Notice.NONE) -> Step:
    """Save the handoff once, as the context fills, and change nothing else."""
    action = Action.SAVE if context.has_just_filled else Action.NOTHING
    return Step(action, first_notice(context, when_full))
