"""Beginning a loop over a plan, taking it up after a pause, and putting it down."""

from __future__ import annotations

import time

from ....claude.answer import Answer
from ....core import text
from ....core.errors import Error
from ....planning.plans import ledger
from ...loop import loop_text, modes, plan_loop, verdict
from ...state import loop_state
from ...state.records import Loop
from ...state.store import Session
from ...words.options import PlanOptions


def begin(session: Session, loop: Loop, goal: str, options: PlanOptions) -> Answer:
    if modes.done_rule(loop) in (modes.QUEUE, modes.ISSUES):
        raise Error(f"{loop.mode} has a list of its own, so it takes no --plan.", "ralph: --plan FILE")
    loop.plan = ledger.full_path(options.file, session.start_dir)
    try:
        step = plan_loop.begin(session, loop, goal, options)
    except Error as error:
        hint = "If --plan is part of the task, put it in backticks." if goal else ""
        raise Error(error.fact, f"{error.fix} {hint}".strip()) from None
    loop_state.begin_plan_item(loop, step.item)
    told = [f"{loop.progress()}: {text.line(loop.item)}", *step.news]
    return Answer(user="\n".join(told), model=plan_loop.first_description(step))


def take_up_again(session: Session, loop: Loop) -> Answer:
    """It ends the loop if the plan cannot go on. The caller saves the loop."""
    try:
        step = plan_loop.resume(session, loop)
    except Error as error:
        loop_state.end(loop, loop_state.BLOCKED, error.fact, time.time())
        return put_down(session, loop)
    if not step.item:
        message = f"the plan has nothing more to do: {plan_loop.why_nothing_is_left(step)}."
        loop_state.end(loop, loop_state.BLOCKED if step.held_back else loop_state.UNVERIFIED, message, time.time())
        return Answer(user=loop_text.news(step.news)).add(put_down(session, loop))

    if step.item["label"] != loop.item:
        loop_state.record_findings(loop, verdict.starting_point(session, loop), loop.doubts, loop.remarks)
    loop_state.begin_plan_item(loop, step.item)
    return Answer(user=loop_text.news(step.news), model=plan_loop.description(step.item))


def before_a_fresh_context(previous: Session) -> Answer:
    """The user may have worked between the loop's last step and the `/clear`."""
    with previous.lock():
        loop = previous.active_loop()
        if not loop or not loop.planItem or loop_state.status(loop) == loop_state.PAUSED_BY_USER:
            return Answer()
        told = take_up_again(previous, loop).user
        previous.save_loop(loop)
    return Answer(user=told if loop.active else f"contextmd: {loop_text.summary(loop)}\n{told}".strip())


def put_down(session: Session, loop: Loop | None) -> Answer:
    """Call this once a loop has ended."""
    return Answer(user=loop_text.news(plan_loop.end(session, loop) if loop and loop.planItem else []))
