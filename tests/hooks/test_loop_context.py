import pytest

from ..support.loops import state
from ..support.world import both_stop_hooks
from .test_loop import DONE, work

LOOP = 'autopilot: fix the parser --until "test -e ok"'


def assert_all_back(told):
    assert all(words in told for words in ("fix the parser", "1. Specify", "`test -e ok` exits 0", "1 of 50"))


def test_a_loop_is_not_wound_down_and_comes_back_after_compaction(repo):
    session = repo.session()
    session.prompt(LOOP)
    repo.write("app.py", "staged"), repo.git("add", "app.py")
    crossed = session.tool(150_000)
    assert "/clear would carry it over" in crossed.user and not crossed.model
    stop = session.stop(tokens=151_000)
    assert "1/50" in stop.model and "Staged work was committed" in stop.user
    assert "## Loop\n\nautopilot 1/50" in repo.handoffs()[0].read_text()
    assert_all_back(session.compact().model)
    assert "autopilot 2/50" in work(session).user


def test_clear_carries_the_loop_over(world, session):
    session.prompt(LOOP)
    work(session, tokens=150_000)
    following, start = session.clear()
    assert_all_back(start.model)
    assert "fix the parser" in start.wake and state(session, "autopilot")["deactivatedReason"] == "handed_off"
    following.prompt("<task-notification>wake</task-notification>")
    assert "autopilot 2/50" in work(following).user
    world.write("ok", "")
    assert "verified" in work(following).user


def test_clear_with_no_wrap_up_ends_the_loop(session):
    session.prompt(LOOP)
    following, start = session.clear()
    assert start.silent and following.stop().silent
    assert state(session, "autopilot")["deactivatedReason"] == "cleared"


@pytest.mark.parametrize("mid_turn", [True, False])
def test_with_compaction_off_it_pauses_and_says_so(world, mid_turn):
    session = world.session(DISABLE_AUTO_COMPACT="1")
    session.prompt(LOOP)
    assert ("remaining steps" in session.tool(160_000 if mid_turn else 20_000).model) == mid_turn
    stop = session.stop(DONE, 161_000)
    assert "paused, because compaction is off" in stop.user and "/clear" in stop.user and not stop.model
    following, start = session.clear()
    assert_all_back(start.model)
    assert "autopilot 2/50" in work(following).user


def test_a_handoff_on_demand_pauses_the_loop_for_clear(session):
    session.prompt(LOOP)
    session.prompt("handoff")
    stop = session.stop()
    assert "paused" in stop.user and not stop.model
    assert_all_back(session.clear()[1].model)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("crossed_before", [True, False])
def test_a_loop_that_passes_at_the_wrap_up_stop_is_over(world, session, order, crossed_before):
    session.prompt(LOOP)
    session.tool(150_000 if crossed_before else 20_000)
    world.write("ok", "")
    session.replied(DONE, 151_000)
    both = [session.fire("Stop", via=[hook], last_assistant_message=DONE) for hook in both_stop_hooks()[::order]]
    monitor, loop = both[::order]
    assert monitor.silent and "verified by" in loop.user and "/clear" not in loop.user
    assert session.clear()[1].silent


def test_the_monitor_is_back_at_the_stop_after_that(world, session):
    session.prompt('ralph: x --until "true"')
    session.stop(DONE, 150_000)
    session.prompt("one more thing", mid_turn=True)
    assert "/clear" in session.stop("Done.", 150_000).user


def test_a_warning_at_a_loops_stop_rides_on_its_feedback(session):
    session.prompt(LOOP)
    stop = session.stop(tokens=130_000)
    assert len(stop.outputs) == 1 and "22%" in stop.user and "22%" in stop.model and "1/50" in stop.model


def test_a_cancel_after_the_wrap_up_leaves_nothing_to_resume(session):
    session.prompt(LOOP)
    work(session, tokens=150_000)
    session.prompt("/contextmd:cancel")
    assert not session.clear()[1].wake


@pytest.mark.parametrize("options", [{"window": None}, {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}])
def test_with_an_assumed_window_or_nobody_there_a_loop_commits_nothing(repo, options):
    session = repo.session(**options)
    session.prompt(LOOP)
    repo.write("app.py", "staged"), repo.git("add", "app.py")
    assert "1/50" in work(session, tokens=150_000).model
    assert repo.git("status", "--porcelain") == "M  app.py" and len(repo.handoffs()) == 1


def test_esc_and_clear_carry_the_latest_round(repo):
    session = repo.session()
    session.prompt(LOOP)
    work(session, tokens=150_000)
    session.tool(151_000, name="Write", file_path=str(repo.write("new.py", "x")))
    assert "?? new.py" in session.clear()[1].model


def test_a_loop_that_the_user_put_aside_stays_paused_and_commits_nothing(repo):
    session = repo.session()
    session.prompt(LOOP)
    repo.write("app.py", "staged"), repo.git("add", "app.py")
    assert "Staged work" not in session.wrap_up("Leave that; write the docs").user
    following, start = session.clear()
    assert "is paused" in start.user and work(following).silent


def test_esc_then_handoff_takes_the_loop_along(session):
    session.prompt(LOOP)
    session.said([{"type": "text", "text": "[Request interrupted by user]"}])
    session.prompt("handoff")
    assert "/clear" in session.stop().user
    assert_all_back(session.clear()[1].model)


def test_a_discard_outlasts_the_loops_next_stop(session):
    session.prompt(LOOP)
    work(session, tokens=150_000)
    session.prompt("/contextmd:handoff discard")
    work(session, tokens=151_000)
    assert not session.clear()[1].wake
