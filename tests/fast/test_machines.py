"""The tables of the wrap-up, the loop and the item in hand."""

import ast
import re

import pytest

from contextmd_hooks.core import clock
from contextmd_hooks.session.state import item_in_hand, loop_state, records, wrap_up
from contextmd_hooks.session.state.records import Loop, State

from ..support.world import ROOT

NOW = 1_800_000_000.0
MACHINES = {wrap_up: wrap_up.NONE, loop_state: loop_state.RUNNING, item_in_hand: item_in_hand.DELIVERED}


def state_after(*triggers):
    state = State()
    for trigger in triggers:
        wrap_up.apply(state, trigger, "turn 1")
    return state


def loop_after(*triggers):
    loop = Loop(mode="ralph")
    loop_state.start(loop, NOW, "turn 1", 0)
    for trigger in triggers:
        loop_state.apply(loop, trigger)
    return loop


@pytest.mark.parametrize("machine", MACHINES)
def test_every_transition_leads_to_a_row_of_its_table(machine):
    assert {target for row in machine.TRANSITIONS.values() for target in row.values()} <= machine.TRANSITIONS.keys()


@pytest.mark.parametrize("phase", wrap_up.TRANSITIONS)
def test_handoff_and_cancel_work_from_every_phase(phase):
    assert wrap_up.after(phase, wrap_up.REQUESTED) == wrap_up.ASKED
    assert wrap_up.after(phase, wrap_up.CANCELLED) == wrap_up.DECLINED


@pytest.mark.parametrize("phase", wrap_up.OVER)
def test_only_the_users_request_makes_work_that_is_over_resumable(phase):
    triggers = [trigger for trigger, target in wrap_up.TRANSITIONS[phase].items() if target in wrap_up.RESUMABLE]
    assert triggers == [wrap_up.REQUESTED]


@pytest.mark.parametrize("trigger", [wrap_up.REQUESTED, wrap_up.LOOP_FILLED, wrap_up.CLOSED])
def test_done_ends_a_pending_wrap_up(trigger):
    assert wrap_up.is_resumable(state_after(trigger))
    assert wrap_up.phase(state_after(trigger, wrap_up.DONE)) == wrap_up.FINISHED


@pytest.mark.parametrize("trigger", [wrap_up.COMPACTED, wrap_up.REWOUND])
def test_freed_context_starts_the_levels_afresh(trigger):
    state = state_after(wrap_up.CLOSED)
    wrap_up.reach_level(state, wrap_up.FULL, 100)
    wrap_up.apply(state, trigger)
    assert (wrap_up.phase(state), state.level) == (wrap_up.NONE, wrap_up.ROOMY)


@pytest.mark.parametrize("ending", [wrap_up.DONE, wrap_up.CANCELLED])
def test_work_that_is_over_reopens_only_with_a_prompt_and_then_a_tool_call(ending):
    state = state_after(ending)
    wrap_up.note_tool_batch(state)
    wrap_up.note_prompt(state, was_typed=True)
    assert wrap_up.phase(state) in wrap_up.OVER
    wrap_up.note_tool_batch(state)
    assert wrap_up.phase(state) == wrap_up.NONE


@pytest.mark.parametrize(("turn", "phase"), [("turn 1", wrap_up.ASKED), ("turn 2", wrap_up.SUPERSEDED)])
def test_typing_ends_a_wrap_up_only_in_a_new_turn(turn, phase):
    state = state_after(wrap_up.FILLED)
    wrap_up.note_typing(state, turn, says_continue=False, loop_goes_on=False)
    assert wrap_up.phase(state) == phase


def test_leaving_ready_withdraws_the_automatic_clear():
    state = state_after(wrap_up.CLOSED)
    wrap_up.set_clear_ticket(state, "ticket")
    wrap_up.apply(state, wrap_up.CANCELLED)
    assert not state.clearing


@pytest.mark.parametrize(
    ("stored", "phase"),
    [
        ({}, wrap_up.NONE),
        ({"wrap": "asked", "pending": True}, wrap_up.ASKED),
        ({"pending": True, "level": 2}, wrap_up.SAVED),
        ({"wrap": "closed", "pending": True}, wrap_up.READY),
        ({"wrap": "closed"}, wrap_up.SUPERSEDED),
        ({"level": 2}, wrap_up.SUPERSEDED),
        ({"wrap": "closed", "discarded": True}, wrap_up.DECLINED),
        # Release 0.1.0 keeps a phase that it does not know, while it changes the fields that it does.
        ({"phase": "ready", "wrap": "closed", "discarded": True}, wrap_up.DECLINED),
    ],
)
def test_the_phase_is_derived_from_what_the_first_release_stored(stored, phase):
    assert wrap_up.phase(State(**stored)) == phase


def test_an_ended_loop_keeps_its_first_reason():
    loop = loop_after()
    loop_state.end(loop, loop_state.CANCELLED, "cancelled.", NOW)
    loop_state.end(loop, loop_state.VERIFIED, "done.", NOW)
    loop_state.take_up_again(loop, 0)
    assert (loop.active, loop.deactivatedReason, loop.cancelledAt) == (False, "cancelled", clock.stamp(NOW))


@pytest.mark.parametrize(
    ("pause", "status"),
    [(loop_state.CONTEXT_FULL, loop_state.RUNNING), (loop_state.INTERRUPTED, loop_state.PAUSED_BY_USER)],
)
def test_a_clear_restarts_a_loop_unless_the_user_paused_it(pause, status):
    assert loop_state.status(loop_state.carried_over(loop_after(pause), NOW)) == status


@pytest.mark.parametrize("pause", [loop_state.INTERRUPTED, loop_state.SESSION_CLOSED, loop_state.CONTEXT_FULL])
def test_work_does_not_restart_a_paused_loop_but_continue_does(pause):
    assert not loop_after(pause, loop_state.WORKED).is_going
    assert loop_after(pause, loop_state.CONTINUED).is_going


def test_a_loop_goes_stale_after_two_hours_unless_it_waits_out_a_rate_limit():
    loop = loop_after()
    assert not loop_state.is_stale(loop, NOW + 7000)
    assert loop_state.is_stale(loop, NOW + 7400)
    loop_state.wait(loop, loop_state.RATE_LIMIT)
    assert not loop_state.is_stale(loop, NOW + 7400)


@pytest.mark.parametrize(
    ("triggers", "stage"),
    [
        ([], item_in_hand.DELIVERED),
        ([item_in_hand.REPLIED], item_in_hand.WORKING),
        ([item_in_hand.TYPED], item_in_hand.DELIVERED_JOINED),
        ([item_in_hand.TYPED, item_in_hand.REPLIED], item_in_hand.JOINED),
        ([item_in_hand.REPLIED, item_in_hand.TYPED], item_in_hand.JOINED),
        ([item_in_hand.REPLIED, item_in_hand.DROPPED], item_in_hand.NONE),
    ],
)
def test_an_items_stage_survives_a_fresh_context(triggers, stage):
    state = State()
    item_in_hand.deliver(state, "Port the parser")
    for trigger in triggers:
        item_in_hand.apply(state, trigger)
    following = State()
    item_in_hand.carry_over(state, following)
    assert item_in_hand.stage(state) == item_in_hand.stage(following) == stage


def test_typing_long_after_an_item_is_other_work():
    state = State()
    item_in_hand.deliver(state, "Port the parser")
    item_in_hand.note_stop(state, NOW)
    item_in_hand.note_typing(state, NOW + item_in_hand.FRESH_SECONDS + 1)
    assert item_in_hand.stage(state) == item_in_hand.NONE


def fields_by_machine():
    """records.py lists each machine's fields under its file's name."""
    with open(records.__file__, encoding="utf-8") as file:
        sections = re.findall(r"# --- (\w+\.py)\n(.*?)(?=# ---|\nclass |@property)", file.read(), re.DOTALL)
    return {name: set(re.findall(r"(?m)^    (\w+)(?::.*)? = ", body)) for name, body in sections}


def assigned_attributes(path):
    """Those of any object but `self`."""
    nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    targets = [node for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)]
    return {target.attr for target in targets if ast.unparse(target.value) != "self"}


def test_only_its_machine_assigns_a_field():
    owned = fields_by_machine()
    assert owned.keys() == {"wrap_up.py", "loop_state.py", "item_in_hand.py"}
    for path in (ROOT / "contextmd_hooks").rglob("*.py"):
        if re.search(r"\b(Session|State|Loop)\b", path.read_text(encoding="utf-8")):
            allowed = owned.get(path.name, set())
            assert not assigned_attributes(path) & set().union(*owned.values()) - allowed, path
