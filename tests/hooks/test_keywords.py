import pytest

from ..fast import test_keywords as tables
from ..support.loops import state


def test_a_keyword_starts_a_mode(world, session):
    tables.test_what_starts_a_mode(world, session, "끝까지: 고쳐줘", "ralph", "고쳐줘")


def test_a_mention_starts_nothing(session):
    tables.test_what_starts_nothing(session, "how does ralph decide?")


def test_aliases_are_configurable(world, session):
    world.settings(loop={"aliases": {"Go": "autopilot", "bad": "nonsense"}})
    assert session.prompt("eco: x").silent
    assert "no mode" in session.prompt("bad: x").reply
    assert "autopilot started" in session.prompt("go: x").user


def test_a_keyword_cancels(session):
    tables.test_what_cancels(session, "취소")


def test_a_mention_cancels_nothing(session):
    tables.test_what_cancels_nothing(session, "add a cancel button")


def test_our_own_messages_pasted_back_do_nothing(session):
    started = session.prompt('ralph: fix it --until "false"')
    stop = session.stop()
    for pasted in (started.user, started.model, stop.user, stop.model, *started.user.split("\n")):
        assert session.prompt(pasted, mid_turn=True).silent
    assert (state(session)["active"], state(session)["reinforcement_count"]) == (True, 1)


def test_stop_with_no_loop_is_an_ordinary_prompt(session):
    assert session.prompt("stop").silent
    assert "no loop" in session.prompt("/contextmd:cancel").reply


@pytest.mark.parametrize("prompt", ["handoff", "Hand off, please.", "전환"])
def test_handoff_as_the_whole_prompt_wraps_up(session, prompt):
    session.prompt("Build the exporter")
    assert "remaining steps" in session.prompt(prompt).model
    assert "/clear" in session.stop().user
    start = session.clear()[1]
    assert "Build the exporter" in start.wake and "latest instruction" not in start.wake


@pytest.mark.parametrize(("prompt", "tool"), [("Switch to opencode", "opencode"), ("handoff to mytool", "mytool")])
def test_switching_tool_shows_a_command_that_starts_it_on_the_handoff(world, session, prompt, tool):
    session.prompt("ralph: Build the exporter")
    world.script(tool, 'for last; do :; done; set -- $last; cat "$2"', world.folder / "tools")
    world.env["PATH"] += f":{world.folder}/tools"
    shown = world.run("sh", "-c", session.prompt(prompt).reply.splitlines()[-1], cwd="/")
    assert "Build the exporter" in shown.stdout
    assert state(session)["active"] is False


def test_handing_off_to_something_that_is_no_program_reaches_the_model(session):
    session.prompt("ralph: Build the exporter")
    assert not session.prompt("hand off to subagents", mid_turn=True).reply and state(session)["active"]


def test_one_hint_to_delegate_a_broad_search_past_the_warning(session):
    search = "Find all callers across the codebase"
    assert session.prompt(search).silent
    session.tool(130_000)
    assert session.prompt("rename the flag").silent
    assert "subagent" in session.prompt(search).model
    assert session.prompt(search).silent


def test_a_context_limit_passes_straight_through(session):
    tables.test_a_context_limit_passes_straight_through(session, "stop_reason", "context_limit")


def test_a_loop_without_its_colon_is_pointed_out(session):
    assert '"ralph:"' in session.fire("UserPromptSubmit", prompt='ralph fix it --until "false"').user
    assert session.fire("UserPromptSubmit", prompt="ralph is my colleague").silent


def test_a_held_prompt_cancels(session):
    tables.test_a_held_prompt_cancels_only_if_the_user_typed_it_and_left_it(
        session, ["enqueue"], "/contextmd:cancel", ends=True
    )
