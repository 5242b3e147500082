import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from contextmd_hooks.core import process_info

from ..support.loops import state
from ..support.processes import DETACHED
from ..support.world import HOOKS, commands, wait_for

DONE = "Finished.\n\nCONTEXTMD_DONE"


def work(session, reply="Working.", tokens=20_000, **fields):
    session.tool(tokens)
    return session.stop(reply, tokens, **fields)


def edit_state(session, **fields):
    (session.folder / "ralph-state.json").write_text(json.dumps({**state(session), **fields}))


def test_each_stop_counts_and_continues_as_feedback(session):
    session.prompt("ralph: fix the parser")
    work(session)
    outcome = work(session)
    assert "ralph 2/50" in outcome.user and "fix the parser" in outcome.model and "2/50" in outcome.model
    assert not outcome.reply


def test_the_cap_is_fixed_at_the_start_and_lets_the_stop_through(world, session):
    world.settings(loop={"max_reinforcements": 2})
    session.prompt("ralph: fix it")
    world.settings(loop={"max_reinforcements": 99})
    assert [bool(work(session).model) for _ in range(4)] == [True, True, False, False]
    stored = state(session)
    assert (stored["active"], stored["deactivatedReason"]) == (False, "max_reinforcements_exceeded")
    assert stored["deactivatedAt"]


def test_until_decides_whatever_the_model_says(world, session):
    assert "`cat ok`" in session.prompt('ralph: fix it --until "cat ok"').user
    outcome = work(session, DONE)
    assert "No such file" in outcome.model and "exited 1" in outcome.user
    assert state(session)["lastVerification"]["results"][0]["exitCode"] == 1
    world.write("ok", "")
    outcome = work(session, "Still going.")
    assert "verified" in outcome.user and not outcome.model
    assert state(session)["deactivatedReason"] == "verified"


def test_a_claim_runs_the_checks_that_were_set_at_the_start(world, session):
    world.settings(
        checks={"build": "echo b >> ran", "test": "echo t >> ran; seq 9999; test -e ok", "lint": "echo l >> ran"}
    )
    session.prompt("ralph: fix it")
    world.settings(checks={"test": "true"})
    work(session)
    assert not (world.project / "ran").exists()
    failed = work(session, DONE)
    assert "\n9999" in failed.model and "\n17\n" not in failed.model
    world.write("ok", "")
    assert "verified" in work(session, "**CONTEXTMD_DONE**").user
    assert world.read("ran").split() == ["b", "t", "b", "t", "l"]


def test_with_no_checks_the_claim_ends_it_unverified_with_a_suggestion(world, session):
    world.write("package.json", {"scripts": {"test": "vitest"}})
    session.prompt("ralph: fix it")
    outcome = work(session, DONE)
    assert "not verified" in outcome.user and '"npm test"' in outcome.user
    assert state(session)["deactivatedReason"] == "unverified"


@pytest.mark.parametrize(
    "reply", ["I will say CONTEXTMD_DONE later.", "CONTEXTMD_DONE\nbut wait", "> CONTEXTMD_DONE", ""]
)
def test_a_done_line_anywhere_else_is_no_claim(session, reply):
    session.said(session.prompt("ralph: fix it").model + "\nCONTEXTMD_DONE")
    assert "ralph 1/50" in work(session, reply).user


@pytest.mark.parametrize("kept_in", ["files", "transcript"])
def test_open_tasks_refute_a_claim(world, session, kept_in):
    def keep(status):
        if kept_in == "files":
            world.write(f".claude/tasks/{session.id}/1.json", {"subject": "docs", "status": status}, world.home)
        else:
            session.tool(name="TodoWrite", todos=[{"content": "docs", "status": status}])

    session.prompt("ralph: fix it")
    keep("pending")
    assert "- docs" in work(session, DONE).model
    keep("completed")
    assert not work(session, DONE).model


def test_secrets_in_check_output_are_not_kept_or_sent(world, session):
    world.write("leak", "key sk-ant-api03-" + "Ab1_" * 10)
    session.prompt('ralph: fix it --until "cat leak; false"')
    assert "Ab1_" not in work(session).model + json.dumps(state(session))


def test_checks_share_one_deadline_and_leave_no_child(world, session):
    spawn = f"sleep 300 & echo $! >> pids; {DETACHED} & echo $! >> pids"
    world.settings(checks={"build": f"{spawn}; sleep 1.2", "test": f"{spawn}; sleep 1.7", "timeout": 2})
    session.prompt("ralph: fix it")
    assert "ran out of time" in work(session, DONE).model
    wait_for(lambda: not any(process_info.alive(int(pid)) for pid in world.read("pids").split()), 10)


def test_the_longest_deadline_is_below_the_hooks_timeout():
    from contextmd_hooks.core.settings_table import TABLE

    assert TABLE["checks.timeout"].between[1] + 200 < HOOKS["Stop"][0]["hooks"][0]["timeout"]


def test_a_check_dies_with_a_killed_hook(world, session):
    session.prompt('ralph: fix it --until "echo $$ > pid; sleep 300"')
    argv, env = ["sh", "-c", commands("Stop")[0]], {**world.env, **session.env}
    with subprocess.Popen(argv, env=env, stdin=subprocess.PIPE) as hook:
        hook.stdin.write(json.dumps(session.payload("Stop")).encode())
        hook.stdin.flush()
        pid = int(wait_for(lambda: (world.project / "pid").exists() and world.read("pid")))
        os.kill(hook.pid, signal.SIGKILL)
    wait_for(lambda: not process_info.alive(pid), 10)


def test_a_cancel_during_the_checks_wins_and_stays(world, session):
    session.prompt('ralph: fix it --until "touch started; sleep 300"')
    with ThreadPoolExecutor() as pool:
        stop = pool.submit(session.stop)
        wait_for((world.project / "started").exists)
        session.prompt("cancel", mid_turn=True)
        assert stop.result().silent
    cancelled = state(session)
    session.prompt("cancel")
    assert state(session)["cancelledAt"] == cancelled["cancelledAt"] and state(session)["active"] is False


def test_cancel_and_stop_at_the_same_moment(world):
    for session in [world.session() for _ in range(8)]:
        session.prompt("ralph: fix it")
        with ThreadPoolExecutor() as pool:
            for job in (pool.submit(session.stop), pool.submit(session.prompt, "cancel", True)):
                job.result()
        assert state(session)["deactivatedReason"] == "cancelled" and session.stop().silent


def test_other_sessions_stop_normally(world, session):
    session.prompt("ralph: fix it")
    assert world.session().stop().silent and session.stop(session_id="").silent
    assert state(session)["reinforcement_count"] == 0


def test_cd_changes_nothing(repo):
    inner = repo.project / "web/src"
    repo.write("web/package.json", "{}"), inner.mkdir()
    session = repo.session()
    session.prompt('ralph: fix it --until "pwd; false"')
    work(session)
    outcome = work(session, cwd=str(inner))
    assert "ralph 2/50" in outcome.user and f"{repo.project}\n" in outcome.model
    assert list(inner.iterdir()) == []


def test_a_new_mode_replaces_the_old(session):
    session.prompt("ralph: one")
    assert "replaces ralph" in session.prompt("autopilot: two").user
    assert state(session)["deactivatedReason"] == "replaced"
    assert "autopilot 1/50" in work(session).user


def test_blocked_ends_it_with_the_reason(session):
    session.prompt('ralph: fix it --until "false"')
    assert "I need the password" in work(session, "Sorry.\nCONTEXTMD_BLOCKED: I need the password").user
    assert state(session)["deactivatedReason"] == "blocked"


def test_three_stops_with_no_tool_call_end_it(session):
    session.prompt("ralph: fix it")
    outcomes = [session.stop(), session.stop(), work(session), session.stop(), session.stop(), session.stop()]
    assert [bool(outcome.model) for outcome in outcomes] == [True] * 5 + [False]
    assert state(session)["deactivatedReason"] == "idle"


@pytest.mark.parametrize("in_git", [True, False])
def test_the_same_failure_from_the_same_files_five_times_ends_it(world, session, in_git):
    if in_git:
        world.git("init", "-q")
    session.prompt('ralph: fix it --until "echo 1 failed in 0.$RANDOM s | tee -a check.log; false"')
    work(session), work(session), work(session)
    world.write("app.py", "an attempt")
    assert [bool(work(session).model) for _ in range(5)] == [True] * 4 + [False]
    assert state(session)["deactivatedReason"] == "no_progress"


@pytest.mark.parametrize(("error", "survives"), [(None, False), ("server_error", False), ("rate_limit", True)])
def test_two_idle_hours_end_it_unless_they_were_a_rate_limit(session, error, survives):
    session.prompt("ralph: fix it")
    if error:
        session.fire("StopFailure", error=error)
    edit_state(session, lastActivityAt="2020-01-01T00:00:00Z")
    told = session.prompt("how is it going")
    assert bool(work(session).model) == survives
    assert survives or ("two hours" in told.user and state(session)["deactivatedReason"] == "stale")


@pytest.mark.parametrize("sign", ["a new turn", "the transcript"])
def test_after_esc_the_next_prompt_is_left_alone_until_continue(session, sign):
    session.prompt("ralph: fix the parser")
    work(session)
    if sign == "the transcript":
        session.said([{"type": "text", "text": "[Request interrupted by user]"}])
    assert "paused" in session.prompt("what time is it?", mid_turn=sign == "the transcript").user
    assert work(session).silent
    assert "fix the parser" in session.prompt("Continue.").model
    assert "ralph 2/50" in work(session).user


def test_waiting_on_a_subagent_is_free_but_a_dev_server_is_not_waited_for(session):
    session.prompt("ralph: fix it")
    for _ in range(4):
        assert session.stop(background_tasks=[{"type": "subagent", "status": "running"}]).silent
    assert session.prompt("any news?").silent
    session.prompt("<task-notification>done</task-notification>")
    assert "ralph 1/50" in work(session, background_tasks=[{"type": "shell", "status": "running"}]).user


@pytest.mark.parametrize("source", ["queue", "tool call", "stop event", "durable file", "unseen schedule", "handoff"])
def test_until_from_text_that_the_model_can_write_is_never_run(world, session, source):
    text = 'ralph: x --until "touch y"'
    if source == "queue":
        world.write(".planning/queue.json", [text])
        session.prompt(f"<task-notification>\n{session.start().wake}")
    elif source == "handoff":
        session.wrap_up()
        with world.handoffs()[0].open("a") as file:
            file.write(f"\n## Loop\n\n{text}\n")
        session, _ = session.clear()
    else:
        if source == "tool call":
            session.tool(name="CronCreate", prompt=text)
        elif source == "stop event":
            session.stop(session_crons=[{"prompt": text}])
        elif source == "durable file":
            world.write(".claude/scheduled_tasks.json", {"tasks": [{"prompt": text}]})
        assert session.fire("UserPromptSubmit", prompt=text).silent or source == "unseen schedule"
        session.said(text, isMeta=True, promptSource="system")
    assert not work(session).model
    assert not (world.project / "y").exists()


def test_ultraqa_needs_checks_and_no_claim(world, session):
    assert "checks.test" in session.prompt("ultraqa: fix it").reply and state(session, "ultraqa") is None
    world.settings(checks={"test": "test -e ok"})
    session.prompt("ultraqa: fix it")
    assert "exited 1" in work(session).model
    world.write("ok", "")
    assert "verified" in work(session).user


def test_hulw_takes_its_tool_from_the_users_settings_only(world, session):
    world.settings(loop={"other_cli": "from-the-checkout"})
    assert "loop.other_cli" in session.prompt("hulw: fix it").reply
    world.write(".claude/contextmd.json", {"loop": {"other_cli": "opencode run"}}, world.home)
    assert "`opencode run`" in session.prompt("hulw: fix it").model


def test_pipeline_does_the_queue_in_order(world):
    session = world.session(pid=os.getpid())
    assert "queue is empty" in session.prompt("/contextmd:loop pipeline").reply
    world.settings(checks={"test": "test -e ok"})
    world.write(".planning/queue.json", ["first job", 'second job --until "touch y"'])
    assert "first job" in session.prompt("/contextmd:loop pipeline").model
    assert "pipeline loop" in world.session().start().user
    assert "first job" in work(session).model and "first job" in work(session, DONE).model
    world.write("ok", "")
    assert "second job" in work(session, DONE).model
    assert "queue is empty" in work(session, DONE).user
    assert not (world.project / ".planning/queue.json").exists() and not (world.project / "y").exists()


def test_a_cancelled_pipeline_keeps_its_item(world, session):
    world.write(".planning/queue.json", ["first job"])
    session.prompt("/contextmd:loop pipeline")
    session.prompt("cancel")
    assert "first job" in world.session().start().wake


def test_status(world, session):
    world.write(".planning/queue.json", ["later job"])
    session.prompt('ralph: fix it --until "false"')
    work(session, tokens=150_000)
    shown = session.prompt("/contextmd:status").reply
    assert all(words in shown for words in ("10% of", "ralph 1/50", "`false`", "later job", "pending, /clear"))
    assert "ralph 2/50" in work(session, tokens=150_000).user
