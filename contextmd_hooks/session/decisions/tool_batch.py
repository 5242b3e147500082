"""The decision at every tool batch, with a loop or without."""

from __future__ import annotations

from typing import NamedTuple

from ..state import wrap_up
from .context import Action, Context, Notice, Step, leave_undisturbed


class Facts(NamedTuple):
    context: Context
    loop_is_going: bool = False
    # Under `run`, the model has used up most of the room that it was given to wind down in.
    run_is_nearly_out: bool = False


def decide(facts: Facts) -> Step:
    context = facts.context
    if not context.is_full or context.is_assumed:
        return leave_undisturbed(context)
    if facts.run_is_nearly_out and not context.has_just_filled:
        return Step(Action.CUT_SHORT)
    if context.phase in wrap_up.OVER:
        return leave_undisturbed(context, Notice.WILL_NOT_RESUME)
    if not context.can_turn_over:
        return leave_undisturbed(context, Notice.LOOP_GOES_ON if facts.loop_is_going else Notice.SAVED)
    if context.phase == wrap_up.ASKED:
        return Step()
    if facts.loop_is_going:
        return _full_in_a_loop(context)
    # Once the user has chosen to work on in a full context, the model is not asked again.
    if context.has_just_filled or context.phase in (wrap_up.NONE, wrap_up.SAVED):
        return Step(Action.ASK, trigger=wrap_up.FILLED)
    return Step()


def _full_in_a_loop(context: Context) -> Step:
    if context.loop_is_out_of_room:
        return Step(Action.ASK, trigger=wrap_up.FILLED)
    if context.level < wrap_up.FULL:  # a rewind has made some room
        return Step()
    if context.phase in wrap_up.RESUMABLE:
        return leave_undisturbed(context, Notice.LOOP_GOES_ON)
    return Step(Action.SAVE, Notice.LOOP_GOES_ON, wrap_up.LOOP_FILLED)
