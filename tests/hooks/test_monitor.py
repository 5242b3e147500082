import json

import pytest

from ..fast import test_levels as tables
from ..support.world import commands


def test_each_level_fires_once(session):
    assert session.tool(125_000).silent
    warning = session.tool(126_000)
    assert "25%" in warning.user and "25%" in warning.model and "CONTEXTMD_DONE" not in warning.model
    assert session.tool(141_000).silent
    wrap_up = session.tool(142_000)
    assert "15%" in wrap_up.user and "CONTEXTMD_DONE" in wrap_up.model
    assert len(session.world.handoffs()) == 1
    assert session.tool(150_000).silent


def test_a_warning_at_stop_costs_no_turn_and_reaches_the_model_with_the_next_prompt(session):
    stop = session.stop(tokens=130_000)
    assert "22%" in stop.user and not stop.model
    assert "22%" in session.prompt("go on").model
    assert session.prompt("and on").silent


def test_a_large_window_is_silent(world):
    assert world.session(window=1_000_000).tool(176_000).silent


def test_more_tokens_than_a_small_window_holds_mean_a_large_one(world):
    session = world.session(window=None)
    assert session.tool(350_000).silent
    assert "967,000" in session.tool(750_000).user


def test_an_assumed_window_saves_a_handoff_but_disturbs_nothing(repo):
    repo.commit({".planning/STATE.md": "# State\n"})
    repo.write("app.py", "staged\n")
    repo.git("add", "app.py")
    session = repo.session(window=None)
    outcome = session.tool(150_000)
    assert "assumed" in outcome.user and "context.window" in outcome.user and not outcome.model
    assert len(repo.handoffs()) == 1
    assert session.tool(155_000).silent and session.stop(tokens=156_000).silent
    assert repo.git("status", "--porcelain") == "M  app.py"


def test_an_assumed_window_is_mentioned_once_across_both_levels(world):
    session = world.session(window=None)
    assert "assumed" in session.tool(130_000).user
    assert session.tool(150_000).silent
    assert len(world.handoffs()) == 1


def test_a_window_seen_before_is_remembered_even_across_clear(session):
    session.start()
    session.tool()
    session.window = None
    following, _ = session.clear()
    assert "CONTEXTMD_DONE" in following.tool(150_000).model


def test_the_window_follows_from_the_model_and_environment(world):
    tables.test_the_window_follows_from_the_model_and_environment(
        world, "claude-opus-5", {"CLAUDE_CODE_DISABLE_1M_CONTEXT": "1"}, stops=True
    )


def test_left_is_measured_against_the_compaction_point(world):
    tables.test_left_is_measured_against_the_compaction_point(
        world, 1_000_000, {}, {"autoCompactWindow": 300_000}, 267_000
    )


def test_the_auto_window(world):
    tables.test_the_auto_window_and_each_models_own(world, "2.1.339", "claude-opus-5-6", {}, {}, 367_000)


@pytest.mark.parametrize(
    ("trigger", "tokens", "told"), [("auto", 275_000, True), ("manual", 275_000, False), ("auto", 700_000, False)]
)
def test_a_compaction_that_comes_much_too_soon_is_reported_once(world, trigger, tokens, told):
    session = world.session(window=1_000_000)
    session.tool(tokens), session.fire("PreCompact", trigger=trigger)
    assert ("context.max_tokens 270000" in session.start("compact").user) == told
    assert not session.start("compact").user


def test_error_rows_sidechains_and_other_rows_are_passed_over(session):
    session.replied("real", 150_000)
    session.replied("subagent", 9_000, isSidechain=True)
    session.replied("API Error", {"input_tokens": 0, "output_tokens": 0}, isApiErrorMessage=True)
    session.said('about "usage"', toolUseResult={"usage": {"input_tokens": 5}})
    assert "150,000 of" in session.fire("PostToolBatch").user


def test_iterations_count_as_the_last_message(world):
    steps = [("message", 90_000), ("advisor_message", 92_000), ("message", 91_000)]
    session = world.session(CONTEXTMD_CONTEXT_WARN_AT="50")
    session.replied("x", {"input_tokens": 181_000, "iterations": [{"type": t, "input_tokens": n} for t, n in steps]})
    assert "91,000 of" in session.fire("PostToolBatch").user


def test_levels_rearm_after_a_compaction_boundary(session):
    tables.test_levels_rearm_after_a_compaction_boundary(session, {"postTokens": 9_000}, event_between=True)


def test_the_old_count_is_not_trusted_while_the_compaction_is_still_unwritten(session):
    session.tool(160_000)
    session.start("compact")
    assert session.fire("PostToolBatch").silent


def test_a_subagents_event_is_silent_and_leaves_the_parents_warning(session):
    session.replied("x", 130_000)
    assert session.fire("PostToolBatch", agent_id="a1").silent
    assert "22%" in session.fire("PostToolBatch").user


def test_the_batch_in_hand_counts(session):
    assert "CONTEXTMD_DONE" in session.tool(124_000, name="Read", result="word " * 20_000).model


def test_an_overestimated_batch_does_not_fire_a_level_twice(session):
    assert session.tool(120_000, result="x" * 30_000).user
    assert session.tool(123_000).silent and session.tool(127_000).silent


def test_images_and_unseen_file_copies_are_not_counted_by_size(session):
    session.replied("x", 100_000)
    for response in ([{"type": "image", "source": {"data": "A" * 900_000}}], {"originalFile": "x" * 900_000}):
        assert session.fire("PostToolUse", via=commands("PostToolBatch"), tool_response=response).silent
    assert session.fire("PostToolUse", via=commands("PostToolBatch"), tool_response={"stdout": "x" * 120_000}).user


def test_with_no_usage_the_size_is_used_and_called_estimated(world, session):
    session.said("x" * 560 * 1024)
    assert "20% of the context is left (estimated" in session.fire("PostToolBatch").user
    world.write(".planning/config.json", {"context_monitor": {"max_transcript_kb": 2000}, "theirs": 1})
    other = world.session()
    other.transcript = session.transcript
    assert other.fire("PostToolBatch").silent


def test_a_missing_transcript_is_not_waited_for(session):
    assert session.fire("PostToolBatch").silent and session.fire("Stop").silent


def test_a_huge_transcript_that_ends_in_a_large_result_and_half_a_line(session):
    session.said("The original request")
    with session.transcript.open("r+b") as file:
        file.truncate(200 * 1024 * 1024)
        file.seek(0, 2)
        file.write(b"\n")
    session.replied("x", 150_000)
    session.said([{"type": "tool_result", "content": "y" * 3_000_000}])
    with session.transcript.open("a") as file:
        file.write(json.dumps({"type": "assistant", "message": {"usage": {"input_tokens": 1}}})[:-5])
    assert "150,000 of" in session.fire("PostToolBatch").user
    assert "The original request" in session.world.handoffs()[0].read_text()
