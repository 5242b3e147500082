"""What is decided at a Stop and at a tool batch."""

from itertools import product

import pytest

from contextmd_hooks.session.decisions import stop, tool_batch
from contextmd_hooks.session.decisions.context import Action, Context, Notice, Step
from contextmd_hooks.session.decisions.stop import Clear, LoopStep
from contextmd_hooks.session.events import idle
from contextmd_hooks.session.loop.endings import Ending, Evidence, Round
from contextmd_hooks.session.state import item_in_hand, loop_state, wrap_up
from contextmd_hooks.session.state.records import Loop, State
from contextmd_hooks.session.state.wrap_up import FULL, ROOMY, WARNING

NOW = 1_800_000_000.0
DONE = "All is done.\n\nCONTEXTMD_DONE"
NEXT_UP = "## Next Up\n\n`/gsd:plan-phase 3`"
VERIFIED = Ending(loop_state.VERIFIED, "done.")
YES_OR_NO = (False, True)
LEVELS = (ROOMY, WARNING, FULL)
EVERY_CONTEXT = [
    Context(*facts) for facts in product(wrap_up.TRANSITIONS, LEVELS, LEVELS, YES_OR_NO, YES_OR_NO, YES_OR_NO)
]
GOING_IN_CIRCLES = {"failuresSeen": ["a", "b"], "sameFailures": 4}
JUST_FULL = Context(level=FULL, known_level=WARNING)


def in_a_loop(context=None, round_=None, reply="", loop=None, **facts):
    running = Loop(active=True, maxReinforcements=10, **(loop or {}))
    evidence = Evidence(running, NOW, reply, **facts.pop("evidence", {}))
    return stop.Facts(context or Context(), reply, loop_state.RUNNING, evidence, round_, **facts)


def every_last_decision(context):
    """The decision at each kind of Stop in this context, where the automatic clear is on."""
    for reply, agent_is_running in product(["Some steps remain.", DONE, "CONTEXTMD_BLOCKED: no key"], YES_OR_NO):
        facts = {"reply": reply, "agent_is_running": agent_is_running, "can_clear_itself": True}
        yield stop.decide(stop.Facts(context, **facts))
        yield stop.decide(in_a_loop(context, evidence={"interrupted": True}, **facts))
        yield stop.decide(in_a_loop(context, evidence={"cancel_is_held": True}, **facts))
        if agent_is_running:
            yield stop.decide(in_a_loop(context, **facts))
        for round_ in (Round(), Round(VERIFIED)):
            yield stop.decide(in_a_loop(context, round_, **facts))


def test_every_stop_closes_a_wrap_up_that_was_asked_for():
    for context in EVERY_CONTEXT:
        if context.phase == wrap_up.ASKED:
            for decision in every_last_decision(context):
                assert wrap_up.after(context.phase, decision.step.trigger) != wrap_up.ASKED, (context, decision)
                assert decision.step.action is not Action.NOTHING and decision.loop is not LoopStep.SEND_BACK


def test_no_decision_resumes_or_commits_work_that_is_over():
    for context in EVERY_CONTEXT:
        if context.phase in wrap_up.OVER:
            decisions = list(every_last_decision(context))
            steps = [tool_batch.decide(tool_batch.Facts(context, is_going)) for is_going in YES_OR_NO]
            assert all(decision.clear is not Clear.TO_RESUME for decision in decisions)
            for step in steps + [decision.step for decision in decisions]:
                assert wrap_up.after(context.phase, step.trigger) in wrap_up.OVER
                assert step.action in (Action.NOTHING, Action.SAVE)


def test_an_assumed_window_never_disturbs_the_work():
    for context in EVERY_CONTEXT:
        if context.is_assumed and context.phase == wrap_up.NONE:
            steps = [tool_batch.decide(tool_batch.Facts(context, is_going)) for is_going in YES_OR_NO]
            for step in steps + [decision.step for decision in every_last_decision(context)]:
                assert step.action in (Action.NOTHING, Action.SAVE), context


def test_what_a_hook_calls_idle_the_decisions_leave_alone():
    idle_stops = 0
    for context, reply in product(EVERY_CONTEXT, ["Some steps remain.", DONE]):
        state = State(phase=context.phase, level=context.known_level)
        state.wrap, state.pending, state.discarded = wrap_up._OLD_FIELDS[context.phase]
        if idle.tool_batch(state, context.level):
            assert all(tool_batch.decide(tool_batch.Facts(context, is_going)) == Step() for is_going in YES_OR_NO)
        if idle.stop(state, context.level, reply, loop_is_going=False, may_go_on_to_next_item=False):
            idle_stops += 1
            assert stop.decide(stop.Facts(context, reply)) == stop.Decision(acts_on_level=True)
    assert idle_stops


@pytest.mark.parametrize(
    ("context", "loop_is_going", "step"),
    [
        (Context(), False, Step()),
        (Context(level=WARNING), False, Step(notice=Notice.WARNING)),
        (Context(level=WARNING, known_level=WARNING), False, Step()),
        (JUST_FULL, False, Step(Action.ASK, trigger=wrap_up.FILLED)),
        (JUST_FULL._replace(can_turn_over=False), False, Step(Action.SAVE, Notice.SAVED)),
        (Context(wrap_up.ASKED, FULL, FULL), False, Step()),
        (Context(wrap_up.SUPERSEDED, FULL, FULL), False, Step()),
        (JUST_FULL, True, Step(Action.SAVE, Notice.LOOP_GOES_ON, wrap_up.LOOP_FILLED)),
        (JUST_FULL._replace(loop_needs_fresh_one=True), True, Step(Action.ASK, trigger=wrap_up.FILLED)),
        # The loop began after the level was passed.
        (
            Context(wrap_up.SUPERSEDED, FULL, FULL, loop_needs_fresh_one=True),
            True,
            Step(Action.ASK, trigger=wrap_up.FILLED),
        ),
    ],
)
def test_a_tool_batch(context, loop_is_going, step):
    assert tool_batch.decide(tool_batch.Facts(context, loop_is_going)) == step


def test_a_run_that_ignores_the_request_to_wind_down_is_cut_short():
    facts = tool_batch.Facts(Context(wrap_up.ASKED, FULL, FULL), loop_is_going=True, run_is_nearly_out=True)
    assert tool_batch.decide(facts).action is Action.CUT_SHORT


@pytest.mark.parametrize(
    ("context", "reply", "action", "phase"),
    [
        (Context(), "", Action.NOTHING, wrap_up.NONE),
        (Context(), DONE, Action.NOTHING, wrap_up.FINISHED),
        (JUST_FULL, "", Action.CLOSE, wrap_up.READY),
        (JUST_FULL, DONE, Action.CLOSE, wrap_up.FINISHED),
        (Context(wrap_up.ASKED, WARNING), "", Action.CLOSE, wrap_up.READY),
        (Context(wrap_up.ASKED), DONE, Action.CLOSE, wrap_up.FINISHED),
        (Context(wrap_up.READY, FULL, FULL), DONE, Action.SAVE, wrap_up.FINISHED),
        (Context(wrap_up.SUPERSEDED, FULL, FULL), "", Action.SAVE, wrap_up.SUPERSEDED),
    ],
)
def test_a_stop_with_no_loop(context, reply, action, phase):
    step = stop.decide(stop.Facts(context, reply)).step
    assert (step.action, wrap_up.after(context.phase, step.trigger)) == (action, phase)


@pytest.mark.parametrize(
    ("facts", "loop_step"),
    [
        (in_a_loop(), LoopStep.CHECK),
        (in_a_loop(is_exhausted=True), LoopStep.NOTHING),
        (in_a_loop(agent_is_running=True), LoopStep.WAIT),
        (in_a_loop(evidence={"interrupted": True}), LoopStep.PAUSE_FOR_USER),
        (in_a_loop(round_=Round()), LoopStep.SEND_BACK),
        (in_a_loop(JUST_FULL, Round()), LoopStep.SEND_BACK),
        (in_a_loop(round_=Round(), command_is_running=True), LoopStep.SEND_BACK),
        (in_a_loop(round_=Round(used_a_tool=False), command_is_running=True), LoopStep.WAIT_FOR_COMMAND),
        (in_a_loop(round_=Round(VERIFIED, used_a_tool=False), command_is_running=True), LoopStep.END),
        (
            in_a_loop(None, Round(failure_key="a"), "", GOING_IN_CIRCLES, command_is_running=True),
            LoopStep.WAIT_FOR_COMMAND,
        ),
        (
            in_a_loop(Context(wrap_up.ASKED), Round(used_a_tool=False), command_is_running=True),
            LoopStep.PAUSE_FOR_CONTEXT,
        ),
        (in_a_loop(JUST_FULL._replace(loop_needs_fresh_one=True), Round()), LoopStep.PAUSE_FOR_CONTEXT),
        (in_a_loop(Context(wrap_up.ASKED), Round()), LoopStep.PAUSE_FOR_CONTEXT),
    ],
)
def test_a_stop_in_a_loop(facts, loop_step):
    assert stop.decide(facts).loop is loop_step


@pytest.mark.parametrize(
    ("facts", "reason"),
    [
        (in_a_loop(loop={"lastActivityAt": "2020-01-01T00:00:00Z"}), loop_state.STALE),
        (in_a_loop(evidence={"until_was_not_typed": True}), loop_state.NOT_TYPED),
        (in_a_loop(evidence={"cancel_is_held": True}), loop_state.CANCELLED),
        (in_a_loop(round_=Round(), evidence={"cancel_is_held": True}), loop_state.CANCELLED),
        (in_a_loop(round_=Round(), reply="CONTEXTMD_BLOCKED: no key"), loop_state.BLOCKED),
        (in_a_loop(round_=Round(used_a_tool=False), loop={"idleStops": 1}), None),
        (in_a_loop(round_=Round(used_a_tool=False), loop={"idleStops": 2}), loop_state.IDLE),
        (in_a_loop(round_=Round(failure_key="a"), loop=GOING_IN_CIRCLES), loop_state.NO_PROGRESS),
        (in_a_loop(round_=Round(failure_key="new"), loop=GOING_IN_CIRCLES), None),
        (in_a_loop(round_=Round(VERIFIED), reply="CONTEXTMD_BLOCKED: no spec"), loop_state.BLOCKED),
        (in_a_loop(round_=Round(), loop={"reinforcement_count": 9}), None),
        (in_a_loop(round_=Round(), loop={"reinforcement_count": 10}), loop_state.OUT_OF_ROUNDS),
        # Work that is done is not called unfinished because it took the last round.
        (in_a_loop(round_=Round(VERIFIED), loop={"reinforcement_count": 10}), loop_state.VERIFIED),
    ],
)
def test_why_a_loop_ends(facts, reason):
    ending = stop.decide(facts).ending
    assert (ending and ending.reason) == reason


@pytest.mark.parametrize("phase", wrap_up.RESUMABLE)
def test_a_loops_success_ends_a_pending_wrap_up(phase):
    decision = stop.decide(in_a_loop(Context(phase, FULL, FULL), Round(VERIFIED), can_clear_itself=True))
    assert wrap_up.after(phase, decision.step.trigger) == wrap_up.FINISHED and decision.clear is Clear.NO


def test_a_claim_that_the_checks_refuse_does_not_finish_the_work():
    decision = stop.decide(in_a_loop(Context(wrap_up.ASKED), Round(failure_key="a"), DONE))
    assert wrap_up.after(wrap_up.ASKED, decision.step.trigger) == wrap_up.READY


@pytest.mark.parametrize(
    ("context", "facts", "clear"),
    [
        (JUST_FULL, {}, Clear.TO_RESUME),
        (JUST_FULL, {"agent_is_running": True}, Clear.NO),
        (Context(), {"item_stage": item_in_hand.WORKING}, Clear.FOR_NEXT_ITEM),
        (Context(), {"item_stage": item_in_hand.WORKING, "reply": "Which database?"}, Clear.NO),
        (Context(), {"item_stage": item_in_hand.WORKING, "has_background_work": True}, Clear.NO),
        (Context(), {"item_stage": item_in_hand.JOINED}, Clear.NO),
        (Context(), {"follows_next_up": True, "reply": NEXT_UP}, Clear.FOR_NEXT_ITEM),
        (Context(wrap_up.DECLINED), {"follows_next_up": True, "reply": NEXT_UP}, Clear.NO),
    ],
)
def test_when_clear_is_sent_for_the_user(context, facts, clear):
    assert stop.decide(stop.Facts(context, can_clear_itself=True, **facts)).clear is clear
    assert stop.decide(stop.Facts(context, **facts)).clear is Clear.NO


WITH_THE_MOD = {"can_clear_itself": True, "counts_down": True}
ASKED = Context(wrap_up.ASKED, FULL, FULL)
BY_US = {"paused_by": wrap_up.BY_CONTEXTMD}
ON_AN_ITEM = {"item_stage": item_in_hand.WORKING}


@pytest.mark.parametrize(
    ("context", "facts", "clear", "needs_the_user"),
    [
        (ASKED, BY_US, Clear.TO_RESUME, False),
        (ASKED, {**BY_US, **ON_AN_ITEM}, Clear.TO_RESUME, False),
        (ASKED, {**BY_US, "reply": "Which database?"}, Clear.NO, True),
        (ASKED, {**BY_US, "reply": "CONTEXTMD_BLOCKED: no key"}, Clear.NO, True),
        (ASKED, {**BY_US, "reply": DONE}, Clear.NO, False),
        (ASKED, {**BY_US, "reply": "It is ported.\n\n## Next steps\nNone."}, Clear.NO, False),
        (ASKED, {**BY_US, "reply": "## Next steps\n- None of the tests run yet"}, Clear.TO_RESUME, False),
        (Context(), {**ON_AN_ITEM, "command_is_running": True}, Clear.NO, False),
        (Context(), {**ON_AN_ITEM, "has_background_work": True}, Clear.NO, False),
        (Context(), {**ON_AN_ITEM, "has_background_work": True, "reply": DONE}, Clear.FOR_NEXT_ITEM, False),
        (Context(wrap_up.FINISHED), {**ON_AN_ITEM, "has_background_work": True}, Clear.FOR_NEXT_ITEM, False),
        (Context(), {**ON_AN_ITEM, "agent_is_running": True, "reply": DONE}, Clear.NO, False),
        (ASKED, {**BY_US, "agent_is_running": True}, Clear.NO, False),
        (ASKED, {"paused_by": wrap_up.BY_THE_USER}, Clear.NO, False),
        (Context(wrap_up.READY, FULL, FULL), {"loop_status": loop_state.PAUSED_FOR_CONTEXT}, Clear.TO_RESUME, False),
        (JUST_FULL, {}, Clear.NO, False),
        (JUST_FULL, ON_AN_ITEM, Clear.FOR_NEXT_ITEM, False),
        (JUST_FULL, {**ON_AN_ITEM, "reply": "Which database?"}, Clear.NO, True),
        (JUST_FULL, {"reply": "Which database?"}, Clear.NO, False),
        (ASKED, {**BY_US, **ON_AN_ITEM, "reply": "## Next steps\nNone."}, Clear.FOR_NEXT_ITEM, False),
        (Context(wrap_up.READY, FULL, FULL), ON_AN_ITEM, Clear.FOR_NEXT_ITEM, False),
        (Context(), {**ON_AN_ITEM, "reply": DONE}, Clear.FOR_NEXT_ITEM, False),
        (Context(), {**ON_AN_ITEM, "reply": "Which database?"}, Clear.NO, True),
        (Context(), {"reply": "Which database?"}, Clear.NO, False),
    ],
)
def test_when_the_mod_counts_down(context, facts, clear, needs_the_user):
    decision = stop.decide(stop.Facts(context, **WITH_THE_MOD, **facts))
    assert (decision.clear, decision.needs_the_user) == (clear, needs_the_user)


@pytest.mark.parametrize(
    ("reply", "paused_by", "step", "clear"),
    [
        ("Notes.", wrap_up.BY_CONTEXTMD, LoopStep.PAUSE_FOR_CONTEXT, Clear.TO_RESUME),
        ("Shall I go on?", wrap_up.BY_CONTEXTMD, LoopStep.SEND_BACK, Clear.NO),
        (DONE, wrap_up.BY_CONTEXTMD, LoopStep.SEND_BACK, Clear.NO),
        ("Shall I go on?", wrap_up.BY_THE_USER, LoopStep.PAUSE_FOR_CONTEXT, Clear.NO),
    ],
)
def test_a_loop_at_a_wrap_up_with_the_mod(reply, paused_by, step, clear):
    decision = stop.decide(in_a_loop(ASKED, Round(), reply, paused_by=paused_by, **WITH_THE_MOD))
    assert (decision.loop, decision.clear) == (step, clear)
