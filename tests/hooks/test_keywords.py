import json

import pytest

from contextmd_hooks.session.words import keywords

from ..support.world import ROOT


def state(session, mode="ralph"):
    path = session.folder / f"{mode}-state.json"
    return json.loads(path.read_text()) if path.exists() else None


@pytest.mark.parametrize(
    ("prompt", "mode", "task"),
    [
        ("ralph: fix it", "ralph", "fix it"),
        ("  RALPH:fix the error: see log", "ralph", "fix the error: see log"),
        ("Autopilot:\nbuild it", "autopilot", "build it"),
        ("eco: tidy", "ecomode", "tidy"),
        ("ULW: tidy", "ultrawork", "tidy"),
        ("끝까지: 고쳐줘", "ralph", "고쳐줘"),
        ("ultrapilot： build", "ultrapilot", "build"),
        ("/contextmd:loop fix it", "ralph", "fix it"),
        ("/contextmd:loop eco fix it", "ecomode", "fix it"),
    ],
)
def test_what_starts_a_mode(world, session, prompt, mode, task):
    outcome = session.prompt(prompt)
    assert f"{mode} started" in outcome.user and "/contextmd:cancel" in outcome.user and task in outcome.model
    stored = state(session, mode)
    assert (stored["active"], stored["task"], stored["reinforcement_count"]) == (True, task, 0)
    assert stored["projectDir"] == str(world.project) and stored["startedAt"].endswith("Z")


@pytest.mark.parametrize(
    "prompt",
    [
        *("how does ralph decide?", "Ralph from billing wants a CSV", "open ralph-notes.md", "add an end to end test"),
        *("ralph::new() panics", "ralph:", "ralph:  \n ", "ralph:\n  enabled: true", "autopilot:\r\n\tlevel: 2"),
        *("pipeline: fix the CI", "swarm: add a node", "please ralph: go", "ralph://open", "switch to main"),
        "<task-notification>\nralph: x\n</task-notification>",
    ],
)
def test_what_starts_nothing(session, prompt):
    assert session.prompt(prompt).silent
    assert not list(session.folder.glob("*-state.json"))


def test_aliases_are_configurable(world, session):
    world.settings(loop={"aliases": {"Go": "autopilot", "bad": "nonsense"}})
    assert session.prompt("eco: x").silent
    assert "no mode" in session.prompt("bad: x").reply
    assert "autopilot started" in session.prompt("go: x").user


def test_every_mode_has_its_file():
    assert {path.stem for path in (ROOT / "contextmd_hooks/prompts/modes").iterdir()} == set(keywords.MODES)


@pytest.mark.parametrize(
    ("request_text", "task", "until"),
    [
        ('fix it --until "pytest -q"', "fix it", "pytest -q"),
        ("fix it --until='a \"b\"'", "fix it", 'a "b"'),
        ('fix it --until "echo \\"a\\" | grep a"', "fix it", 'echo "a" | grep a'),
        ("fix it —until “make test”", "fix it", "make test"),
        ("fix it --until ./check.sh", "fix it", "./check.sh"),
        ('--until "make" fix it', "fix it", "make"),
        ('fix it --until "make"\nDetails.', "fix it\nDetails.", "make"),
        ('fix how git log --until "yesterday" is parsed', None, ""),
        ('fix this:\n$ tool --until "rm x"\nfailed', None, ""),
        ("make it accept --until yesterday", None, ""),
        ('speed up git log --until="2 weeks ago"', None, ""),
        ('document `tool --until "x"`', None, ""),
    ],
)
def test_until_counts_only_where_it_is_an_option(request_text, task, until):
    assert keywords.split_until(request_text) == (task or request_text, until)


@pytest.mark.parametrize(
    "prompt",
    [
        *(
            "cancelomc",
            "ok STOPOMC, and then let's see what's left",
            "cancel",
            "Stop!",
            "please abort.",
            "취소",
            "중지",
        ),
        *(
            "ralph cancel",
            "Stop the loop, please",
            "cancel eco",
            "/contextmd:cancel",
            "ralph: stop",
            "/contextmd:loop cancel",
        ),
    ],
)
def test_what_cancels(session, prompt):
    session.prompt("ralph: fix it")
    outcome = session.prompt(prompt, mid_turn=True)
    assert "cancelled" in outcome.user + outcome.reply
    assert state(session)["active"] is False and state(session)["cancelledAt"]
    assert session.stop().silent


@pytest.mark.parametrize(
    "prompt",
    [
        *("add a cancel button", "stop the dev server", "see docs/stop-handoff.md", "don't stop", "stop?", "`stop`"),
        *('what does "cancelomc" do', "run `cancelomc`", "see\n```\nstopomc\n```", "open cancelomc.md", "> cancelomc"),
        *("<task-notification>cancelomc</task-notification>", "handoff to the backend team is next"),
    ],
)
def test_what_cancels_nothing(session, prompt):
    session.prompt("ralph: fix it")
    assert session.prompt(prompt, mid_turn=True).silent
    assert "ralph 1/50" in session.stop().user
    assert not session.world.handoffs()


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


@pytest.mark.parametrize("field", ["stop_reason", "reason"])
@pytest.mark.parametrize(
    "reason", ["context_limit", "context_window", "TOKEN_LIMIT", "hit max_tokens", "compaction", "context_exhausted"]
)
def test_a_context_limit_passes_straight_through(session, field, reason):
    session.prompt("ralph: fix it")
    assert session.fire("UserPromptSubmit", prompt="cancel", **{field: reason}).silent
    assert session.fire("Stop", **{field: reason}).silent
    assert (state(session)["active"], state(session)["reinforcement_count"]) == (True, 0)


def test_a_loop_without_its_colon_is_pointed_out(session):
    assert '"ralph:"' in session.fire("UserPromptSubmit", prompt='ralph fix it --until "false"').user
    assert session.fire("UserPromptSubmit", prompt="ralph is my colleague").silent


@pytest.mark.parametrize(("prompt", "meant"), [("ok, keep going", True), ("Thanks. Now continue", True), ("ok", False)])
def test_continue_as_people_say_it(prompt, meant):
    assert keywords.is_continue(prompt) == meant


@pytest.mark.parametrize(
    ("operations", "content", "ends"),
    [
        (["enqueue"], "/contextmd:cancel", True),
        (["enqueue", "popAll"], "/contextmd:cancel", False),
        (["enqueue"], "stop using tabs", False),
        (["enqueue"], "<task-notification>cancelomc</task-notification>", False),
    ],
)
def test_a_held_prompt_cancels_only_if_the_user_typed_it_and_left_it(session, operations, content, ends):
    session.fire("UserPromptSubmit", prompt="ralph: port it")
    for operation in operations:
        session.row("queue-operation", operation=operation, content=content)
    session.fire("Stop", last_assistant_message="A round.")
    assert state(session)["active"] != ends
