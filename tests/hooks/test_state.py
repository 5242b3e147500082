"""Sequences of events in which the session's state must not be lost or misread."""

import pytest

from ..support.world import HOOKS
from .test_keywords import state
from .test_loop import DONE, work


def status_of_handoff(world):
    (listed,) = world.json("handoff", "list")
    return listed["status"]


@pytest.mark.parametrize("first_prompt", ["ralph: drop the legacy tables", "Drop the legacy tables"])
@pytest.mark.parametrize("uses_a_tool", [False, True])
def test_work_cancelled_just_before_the_wrap_up_level_does_not_restart(session, first_prompt, uses_a_tool):
    session.prompt(first_prompt)
    session.tool(141_000)
    session.prompt("cancel", mid_turn=True)
    if uses_a_tool:
        assert not session.tool(143_000).model
    session.stop("Stopped.", 144_000)
    assert session.clear()[1].silent


def test_a_wrap_up_whose_stop_crosses_the_warning_level_closes_with_the_notes(session):
    session.prompt("Build the exporter")
    session.tool(120_000)
    session.prompt("handoff")
    assert "Run /clear" in session.stop("Remaining: the tests.", 127_000).user
    assert "Remaining: the tests." in session.clear()[1].model


def test_a_wrap_up_asked_for_just_after_a_rewind_closes(session):
    session.prompt("Build the exporter")
    session.tool(130_000)
    session.prompt("handoff")
    assert "Run /clear" in session.stop("Remaining: the tests.", 40_000).user
    assert "Build the exporter" in session.clear()[1].wake


@pytest.mark.parametrize("uses_a_tool", [False, True])
def test_with_compaction_off_a_loop_that_starts_in_a_full_context_pauses(world, uses_a_tool):
    session = world.session(DISABLE_AUTO_COMPACT="1")
    session.prompt("Build the exporter")
    session.stop("Half done.", 160_000)
    session.prompt("ralph: finish it")
    if uses_a_tool:
        assert "remaining steps" in session.tool(161_000).model
    stop = session.stop(tokens=162_000)
    assert "paused, because compaction is off" in stop.user and not stop.model
    assert "ralph 1/50 carries on" in session.clear()[1].user


@pytest.mark.parametrize("ending", ["discarded", "finished"])
def test_thanks_leaves_a_discarded_or_finished_handoff_as_it_is(world, session, ending):
    if ending == "finished":
        session.wrap_up(notes=DONE)
    else:
        session.wrap_up()
        session.prompt("/contextmd:handoff discard")
    session.prompt("thanks")
    session.stop("You are welcome.", 147_000)
    assert status_of_handoff(world) == ending
    assert world.session().start().silent

    session.prompt("Now port the importer")
    work(session, tokens=148_000)
    assert status_of_handoff(world) == "unfinished"


def test_an_early_handoff_does_not_keep_a_later_loop_from_committing(repo):
    session = repo.session()
    session.prompt("handoff")
    session.stop()
    session.prompt("ralph: fix the parser")
    repo.write("app.py", "staged")
    repo.git("add", "app.py")
    assert "Staged work was committed" in work(session, tokens=150_000).user
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("spelling", ["TRUE", "Yes", "ON", " 1 "])
def test_every_part_reads_the_off_switch_alike(world, spelling):
    off = {"CONTEXTMD_DISABLE": spelling}
    session = world.session(**off)
    session.replied("x", 160_000)
    assert all(session.fire(event, prompt="/contextmd:queue").silent for event in HOOKS)
    assert not world.state.exists()

    payload = f'{{"session_id": "{session.id}", "prompt": "/contextmd:queue"}}'
    assert world.run("detect-handoff", env=off, stdin=payload).stdout == ""
    assert world.cli("statusline", env=off, stdin=payload).stdout == "\n"
    claude = world.script("claude", "exit 99", world.folder)
    assert "silences the hooks" in world.cli("run", "x", "--claude", claude, env=off, code=2).stderr


def test_an_unanswered_item_that_is_handed_off_is_not_also_put_back(world, session):
    world.write(".planning/queue.json", ["Port the parser"])
    session.start()
    session.prompt("handoff")
    following, start = session.clear()
    assert "Port the parser" in start.wake and world.json("queue", "list") == []
    following.fire("SessionEnd", reason="other")
    assert [item["task"] for item in world.json("queue", "list")] == ["Port the parser"]


def test_a_wrap_up_closes_although_a_loop_waits_for_a_subagent(session):
    session.prompt("ralph: fix the parser")
    session.prompt("handoff", mid_turn=True)
    stop = session.stop("Remaining: the tests.", background_tasks=[{"type": "subagent", "status": "running"}])
    assert "Run /clear" in stop.user and state(session)["paused"]
    assert "Remaining: the tests." in session.clear()[1].model


def present_a_plan(session, tokens=20_000):
    session.replied([{"type": "tool_use", "id": "toolu_1", "name": "ExitPlanMode", "input": {"plan": "Do it"}}], tokens)


def test_approving_a_plan_with_clear_context_leaves_the_queue(world, session):
    session.prompt("Plan the exporter")
    world.write(".planning/queue.json", ["Write the notes"])
    present_a_plan(session)
    start = session.clear()[1]
    assert not start.wake and not start.model and "not started" in start.user
    assert [item["task"] for item in world.json("queue", "list")] == ["Write the notes"]


def test_approving_a_plan_with_clear_context_brings_the_handoff_but_starts_no_second_turn(session):
    session.prompt("Plan the exporter")
    session.tool(145_000)
    present_a_plan(session, 146_000)
    start = session.clear()[1]
    assert "Plan the exporter" in start.model and not start.wake
