"""What the library makes of the mod's facts, and what it answers."""

import json
import os
import time

import pytest

from ..support.in_process import InProcessSessionWithMod, without_processes

IDLE = {"is_idle": True}


@pytest.fixture
def session(world):
    session = InProcessSessionWithMod(world, os.getpid(), 200_000, {})
    with without_processes({**world.env, **session.env}):
        session.start()
        yield session


@pytest.mark.parametrize(
    ("settings", "below"),
    [({}, 125_250), ({"warn_at": 5}, 141_950), ({"max_tokens": 100_000}, 75_000), ({"window": 100_000}, 50_250)],
)
def test_the_library_next_runs_at_the_next_level(world, session, settings, below):
    world.settings(context=settings)
    assert session.ask()["skip"]["below"] == below
    assert session.tool(below - 1).silent and "is left" in session.tool(below).user


def test_a_window_that_is_set_too_large_does_not_move_the_reported_point(world, session):
    world.settings(context={"window": 1_000_000})
    assert session.ask()["limit"] == 167_000


@pytest.mark.parametrize(
    ("origin", "prompt", "starts"),
    [
        ("composer", "ralph: x", True),
        ("plugin", "ralph: x", False),
        ("scheduled-trigger", "ralph: x", False),
        ("sdk", "ralph: x", True),
    ],
)
def test_only_a_typed_prompt_starts_a_loop(session, origin, prompt, starts):
    assert ("ralph started" in session.fire("UserPromptSubmit", prompt=prompt, facts={"origin": origin}).user) == starts


def test_typed_words_count_even_if_the_model_has_scheduled_the_same(session):
    session.prompt("ralph: x")
    session.tool(name="ScheduleWakeup", prompt="cancel")
    assert "cancelled" not in session.fire("UserPromptSubmit", prompt="cancel").user
    assert "cancelled" in session.fire("UserPromptSubmit", prompt="cancel", facts={"origin": "composer"}).user


@pytest.mark.parametrize(
    "words", ["handoff", "handoff a note", "loop fix it", "queue --global next", "resume", "issue x"]
)
def test_a_command_that_can_start_a_turn_is_left_to_the_hook(world, session, words):
    assert "text" not in session.ask("command", prompt=f"/contextmd:{words}")
    assert not world.handoffs() and session.ask()["line"] == ""


@pytest.mark.parametrize(
    "words",
    [
        "cancel",
        "status",
        "loop status",
        "loop stop",
        "queue",
        "queue next steps",
        "handoff discard",
        "handoff search x",
    ],
)
def test_the_other_commands_are_answered_at_once(session, words):
    assert session.ask("command", prompt=f"/contextmd:{words}")["text"]


def test_another_plugin_cannot_queue_work_by_running_the_command(world, session):
    assert "text" not in session.ask("command", prompt="/contextmd:queue add x", facts={"origin": "plugin"})
    assert not (world.project / ".planning").exists()


def test_an_old_cancel_that_is_drawn_again_cancels_nothing(session, monkeypatch):
    monkeypatch.setattr("contextmd_hooks.session.events.mod_calls._TRANSCRIPT_SECONDS", 0)
    session.prompt("ralph: x")
    assert "text" not in session.ask("queued command", prompt="/contextmd:cancel")
    session.row("queue-operation", operation="enqueue")
    assert "text" not in session.ask("queued command", prompt="/contextmd:status")
    assert "is cancelled" in session.ask("queued command", prompt="/contextmd:cancel")["text"]


def test_a_countdown_does_not_outlive_a_killed_process(session):
    session.wrap_up()
    assert "clear" in session.ask()
    session.start("resume")
    assert session.ask(facts=IDLE)["line"] == "context {left}% left · /clear carries on"


def test_work_that_was_held_stays_held_when_a_background_task_starts_another_turn(session):
    session.wrap_up()
    session.ask("held")
    session.prompt("<task-notification>The server has stopped.</task-notification>")
    session.stop("Noted.", 147_000)
    assert "clear" not in session.ask()


def test_a_later_question_withdraws_the_countdown(session):
    session.wrap_up()
    session.prompt("<task-notification>The server has stopped.</task-notification>")
    session.stop("Shall I restart it?", 147_000)
    view = session.ask()
    assert "clear" not in view and view["alert"] == "Claude asks: Shall I restart it?" and "alert" not in session.ask()


def test_the_notes_stay_on_show_after_a_background_task_has_added_a_turn(session):
    session.wrap_up(notes="Remaining: the tests.")
    session.prompt("<task-notification>The build has ended.</task-notification>")
    session.stop("It has built.", 147_000)
    assert session.clear()[1].user.endswith("Claude's last notes:\nRemaining: the tests.\n\nIt has built.")


@pytest.mark.parametrize("mode", ["", "ralph: "])
def test_the_countdown_returns_once_the_question_is_answered(session, mode):
    session.wrap_up(f"{mode}Build the exporter", "Shall I drop the table?")
    if mode:
        session.stop("Shall I drop the table?", 146_000)
    assert session.ask(facts=IDLE)["line"].endswith("answer, or /clear")
    told = session.prompt("yes, drop it").user
    assert "afresh" not in told and ('say "cancel"' in told) == bool(mode)
    assert "afresh" not in session.prompt("and its index", mid_turn=True).user
    assert "finish the step in hand" in session.tool(147_000).model
    session.stop("Remaining: the tests.", 148_000)
    assert "clear" in session.ask()
    resumed = session.clear()[1].model
    assert "yes, drop it" in resumed and ("ralph loop" in resumed) == bool(mode)


@pytest.mark.parametrize("mode", ["", "ralph: "])
def test_a_clear_still_resumes_the_work_after_an_answer_and_esc(session, mode):
    session.wrap_up(f"{mode}Build the exporter", "Shall I drop the table?")
    if mode:
        session.stop("Shall I drop the table?", 146_000)
    session.prompt("yes, drop it")
    session.ask("held")
    start = session.clear()[1]
    assert start.wake and "yes, drop it" in start.model and ("ralph loop" in start.model) == bool(mode)


def test_an_answer_that_leads_to_no_step_starts_no_countdown(session):
    session.wrap_up(notes="Shall I drop the table?")
    session.prompt("No, I will do the rest myself")
    assert "Run /clear" in session.stop("I have stopped.", 147_000).user and "clear" not in session.ask()


def test_notes_with_no_next_step_stay_finished_when_a_background_task_adds_a_turn(session):
    assert "finished" in session.wrap_up(notes="**Next steps:** None").user
    session.prompt("<task-notification>The server has stopped.</task-notification>")
    session.stop("Noted.", 147_000)
    assert "clear" not in session.ask()


def after_the_first_of(world, session, items):
    world.write(".planning/queue.json", items)
    session, _ = session.clear()
    session.tool(20_000)
    return session, session.stop("The report is written.", 21_000)


@pytest.mark.parametrize("content", ["[]", '["job tw'])
def test_nothing_is_cleared_if_the_queue_is_emptied_or_broken_during_the_countdown(world, session, content):
    session, _ = after_the_first_of(world, session, ["job one", "job two"])
    assert "clear" in session.ask(facts=IDLE)
    world.write(".planning/queue.json", content)
    view = session.ask(facts=IDLE)
    assert "clear" not in view and "no queued item would start" in view["alert"]


def test_an_api_error_in_a_later_turn_withdraws_the_countdown(world, session):
    session, _ = after_the_first_of(world, session, ["job one", "job two"])
    session.prompt("<task-notification>The agent found a bug.</task-notification>")
    view = session.ask("turn failed", error="API Error: 429")
    assert "clear" not in view and "API error" in view["alert"]


def test_the_next_item_starts_however_long_a_dialog_put_off_the_clear(world, session, monkeypatch):
    session, _ = after_the_first_of(world, session, ["job one", "job two"])
    an_hour_later = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: an_hour_later)
    assert "clear" in session.ask(facts=IDLE)
    assert "job two" in session.clear()[1].wake


def test_the_user_is_notified_if_the_next_item_is_theirs_to_type(world, session):
    world.write(".claude/commands/deploy.md", "---\ndisable-model-invocation: true\n---\nDeploy it.")
    session, stop = after_the_first_of(world, session, ["job one", "/deploy"])
    view = session.ask(facts=IDLE)
    assert "clear" not in view and "only you can run" in view["alert"] and "/clear shows it" in stop.user
    assert session.clear()[1].user.endswith("Type:\n/deploy")


def test_a_draft_is_notified_once(session):
    session.prompt("Build the exporter")
    session.tool(150_000)
    session.stop("Remaining: the invoices.", 150_000)
    assert "there is a draft" in session.ask("held by a draft")["alert"]
    assert "alert" not in session.ask("held by a draft")


@pytest.mark.parametrize(
    ("error", "clears"),
    [
        ("", True),
        ("Prompt is too long", True),
        ("API Error: The model has reached its context window limit.", True),
        ("API Error: 429", False),
    ],
)
def test_only_a_turn_that_failed_for_lack_of_room_is_carried_on(session, error, clears):
    session.extra_env["DISABLE_AUTO_COMPACT"] = "1"
    session.prompt("Build the exporter")
    session.tool(156_000)
    view = session.ask("turn failed", error=error)
    assert ("clear" in view, "alert" in view) == (clears, not clears)


def test_an_api_error_is_notified_only_in_work_that_goes_on_by_itself(session):
    session.prompt("Build the exporter")
    assert "alert" not in session.ask("turn failed")
    session.wrap_up(task="")
    assert "API error" in session.clear()[0].ask("turn failed")["alert"]


def test_nothing_is_cleared_unasked_if_nothing_would_start(world, session):
    world.settings(queue={"auto_start": False})
    assert "Run /clear" in session.wrap_up().user and "clear" not in session.ask()


def test_a_goal_that_is_set_again_does_not_replace_the_task(world, session):
    goal = {"type": "goal_status", "met": False, "condition": "all tests pass"}
    session.row("attachment", attachment=goal)
    assert session.wrap_up("Build the exporter for the whole ledger").halted
    session, start = session.clear()
    assert not start.wake and session.ask("cleared")["start"]["args"] == "all tests pass"
    session.row("attachment", attachment=goal)
    session.wrap_up(task="")
    assert "Task: Build the exporter" in session.clear()[1].user


def test_the_last_notes_cannot_steer_the_terminal_or_show_a_secret(session):
    token = "ghp_" + "a1B2" * 9
    session.wrap_up(notes=f"\x1b]0;title\x07Next:\n  - use {token}")
    shown = session.clear()[1].user
    assert "Next:\n  - use" in shown and "\x1b" not in shown and token not in shown
    assert token not in (session.folder / "session.json").read_text()


@pytest.mark.parametrize(
    ("trigger", "error", "tokens", "rescued"),
    [
        ("auto", "overloaded", 90_000, True),
        ("manual", "Prompt is too long", 90_000, True),
        ("manual", "overloaded", 160_000, False),
        ("manual", "overloaded", 90_000, False),
    ],
)
def test_which_failed_compactions_the_handoff_stands_in_for(session, trigger, error, tokens, rescued):
    session.prompt("Build the exporter")
    session.tool(tokens)
    text = session.ask("compaction failed", trigger=trigger, error=error)["text"]
    assert ("Build the exporter" in text) == bool(text) == rescued


def test_facts_of_the_wrong_type_are_left_unused(session):
    facts = json.loads('{"tokens": "many", "window": [], "has_terminal": 1, "origin": {}, "started_at_ms": null}')
    session.prompt("Build the exporter")
    session.replied("Done.", 130_000)
    assert "22% of the context is left" in session.fire("Stop", facts=facts).user
