"""Which prompts start and cancel a loop. tests/hooks plays a row of each table through the real hooks."""

import pytest

from contextmd_hooks.session.words import keywords

from ..support.loops import state
from ..support.world import ROOT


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


@pytest.mark.parametrize("field", ["stop_reason", "reason"])
@pytest.mark.parametrize(
    "reason", ["context_limit", "context_window", "TOKEN_LIMIT", "hit max_tokens", "compaction", "context_exhausted"]
)
def test_a_context_limit_passes_straight_through(session, field, reason):
    session.prompt("ralph: fix it")
    assert session.fire("UserPromptSubmit", prompt="cancel", **{field: reason}).silent
    assert session.fire("Stop", **{field: reason}).silent
    assert (state(session)["active"], state(session)["reinforcement_count"]) == (True, 0)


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


@pytest.mark.parametrize("number", ["0", "-1", "2.5", "three", "99999", ""])
def test_a_bad_number_starts_nothing(session, number):
    assert "whole number" in session.prompt(f'ralph: fix it --max-iterations {number} --until "false"').reply
    assert state(session) is None
