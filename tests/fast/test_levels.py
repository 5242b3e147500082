"""Where the levels of a context lie. tests/hooks plays a row of each table through the real hooks."""

import pytest


@pytest.mark.parametrize(
    ("model", "env", "stops"),
    [
        ("claude-opus-5[1m]", {}, False),
        ("claude-haiku-4-5", {}, True),
        ("claude-sonnet-4-5", {}, True),
        ("claude-opus-5", {"CLAUDE_CODE_DISABLE_1M_CONTEXT": "1"}, True),
        ("local-model", {"CLAUDE_CODE_MAX_CONTEXT_TOKENS": "400000"}, False),
    ],
)
def test_the_window_follows_from_the_model_and_environment(world, model, env, stops):
    session = world.session(window=None, **env)
    session.start(model=model)
    outcome = session.tool(150_000)
    assert "CONTEXTMD_DONE" in outcome.model if stops else outcome.silent


@pytest.mark.parametrize(
    ("window", "env", "host_settings", "limit"),
    [
        (200_000, {}, {}, 167_000),
        (1_000_000, {}, {}, 967_000),
        (1_000_000, {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "300000"}, {}, 267_000),
        (1_000_000, {}, {"autoCompactWindow": 300_000}, 267_000),
        (200_000, {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "50"}, {}, 90_000),
        (200_000, {"DISABLE_AUTO_COMPACT": "1"}, {}, 177_000),
        (200_000, {}, {"autoCompactEnabled": False}, 177_000),
        (1_000_000, {"CONTEXTMD_CONTEXT_MAX_TOKENS": "250k"}, {}, 250_000),
        (1_000_000, {"CONTEXTMD_CONTEXT_WINDOW": "200000"}, {}, 167_000),
    ],
)
def test_left_is_measured_against_the_compaction_point(world, window, env, host_settings, limit):
    world.write(".claude/settings.json", host_settings, world.home)
    assert f"20% of the context is left ({limit * 4 // 5:,} of {limit:,}" in (
        world.session(window=window, **env).tool(limit * 4 // 5).user
    )


def own(name, window):
    return {"modelSettings": {name: {"autoCompactWindow": window}}}


@pytest.mark.parametrize(
    ("version", "model", "env", "host_settings", "limit"),
    [
        ("2.1.339", "claude-opus-5-6", {}, {}, 367_000),
        ("2.1.337", "claude-opus-5-6", {}, {}, 967_000),
        ("2.1.358", "claude-opus-4-6[1m]", {}, {}, 967_000),
        ("2.1.358", "gateway[1m]", {}, {}, 967_000),
        ("2.1.358", "claude-opus-5-6", {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "50"}, {}, 490_000),
        ("2.1.358", "claude-opus-5-6", {}, {"autoCompactWindow": 1_000_000}, 967_000),
        ("2.1.358", "claude-opus-5-6", {}, own("claude-opus-5-6", 500_000), 467_000),
        ("2.1.358", "us.anthropic.claude-opus-5-6-v1:0", {}, own("claude-opus-5-6", 500_000), 467_000),
        ("2.1.358", "claude-opus-5-6", {}, own("opus", 500_000), 467_000),
        ("2.1.358", "claude-opus-5-6", {}, own("claude-opus-5", 500_000), 367_000),
        ("2.1.358", "claude-opus-5-6", {}, {"autoCompactWindow": 600_000, **own("claude-opus-5-6", "auto")}, 367_000),
    ],
)
def test_the_auto_window_and_each_models_own(world, version, model, env, host_settings, limit):
    world.write(".claude/settings.json", host_settings, world.home)
    session = world.session(window=1_000_000, **env)
    session.replied("x", limit * 4 // 5, version=version)
    assert f"of {limit:,}" in session.fire("PostToolBatch", model=model).user


@pytest.mark.parametrize("metadata", [{"postTokens": 9_000}, {}])
@pytest.mark.parametrize("event_between", [True, False])
def test_levels_rearm_after_a_compaction_boundary(session, metadata, event_between):
    session.tool(160_000)
    session.row("system", subtype="compact_boundary", compactMetadata=metadata)
    if event_between:
        assert session.fire("PostToolBatch").silent
    assert "22%" in session.tool(130_000).user
