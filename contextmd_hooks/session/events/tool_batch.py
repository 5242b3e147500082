"""A batch of tool calls is over: the one place to reach the model in mid-turn."""

from __future__ import annotations

from ...claude.answer import Answer
from ...core import files
from ..context import levels
from ..decisions.tool_batch import Facts, decide
from ..state import wrap_up
from ..state.store import Session
from . import facts
from .actions import handoffs, steps
from .bookkeeping import Reading


def handle(session: Session, reading: Reading) -> Answer:
    if not session.state.run:
        return _about_the_context(session, reading)
    from . import run_link  # slow to load, and only a run needs it

    answer = run_link.take_messages(session)  # first, so that a handoff saved at this step has them
    answer.add(_about_the_context(session, reading))
    return answer.add(run_link.halt_if_asked(session))


def _about_the_context(session: Session, reading: Reading) -> Answer:
    with session.edit() as state:
        step = decide(_gather(session, reading))
        wrap_up.reach_level(state, reading.level, files.size(session.transcript))
        wrap_up.apply(state, step.trigger, session.turn)
        held_note = wrap_up.take_note(state)

    answer = Answer(model=held_note)
    answer.add(steps.carry_out(session, step, reading.usage))
    return answer.add(handoffs.save_at_quota_alert(session))


def _gather(session: Session, reading: Reading) -> Facts:
    return Facts(
        context=facts.context(session, reading),
        loop_is_going=session.going_loop() is not None,
        run_is_nearly_out=session.state.run and levels.is_nearly_out(reading.usage.left, session.settings),
    )
