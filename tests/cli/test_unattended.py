import json
import os
import time

import pytest

from contextmd_hooks.session.words import next_up


@pytest.fixture
def claude(world):
    """A program that must not be called."""
    return world.script("claude", "exit 99", world.folder)


def test_a_dry_run_shows_what_would_happen_and_changes_nothing(repo, claude):
    repo.settings(checks={"test": "pytest -q"})
    repo.commit({".planning/queue.json": ["theirs"]})
    repo.write("notes.txt", "x")
    shown = repo.cli("run", "--dry-run", "--claude", claude).stdout
    for words in ("theirs (came with", "main", "notes.txt", "pytest -q", "50 sessions, $100", "-- --permission-mode"):
        assert words in shown
    given = repo.cli("run", "x", "--dry-run", "--json", "--claude", claude, "--", "--permission-mode", "plan").stdout
    assert (json.loads(given)["permission_mode"], json.loads(given)["permissions_given"]) == ("plan", True)
    assert not (repo.project / ".agent-context").exists()


def test_a_check_whose_program_is_missing_is_named_before_any_session(repo, claude):
    for check in ("cd src && make", "./not-yet-written.sh", "CI=1 git status"):
        assert "Warning" not in repo.cli("run", "x", "--until", check, "--dry-run", "--claude", claude).stdout
    shown = repo.cli("run", "x", "--until", "pytets -q", "--claude", claude, code=None).stdout
    assert "pytets is not on PATH" in shown and "cannot be started here" in shown and "command not found" in shown


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--claude", "/no/claude"], "npm install"),
        (["--", "--bare"], "runs no hooks"),
        (["--", "--resume"], "cannot be passed on"),
        (["--mode", "ultraqa"], "needs something to check"),
    ],
)
def test_a_run_that_cannot_work_fails_at_once(world, claude, arguments, cause):
    assert cause in world.cli("run", "x", "--claude", claude, *arguments, code=2).stderr


def test_an_empty_queue_is_all_done(world, claude):
    assert world.json("run", "--claude", claude)["items"] == []


def test_a_run_refuses_a_queue_that_a_pipeline_holds(world, claude):
    queue = world.write(".planning/queue.json", ["first job"])
    session = world.session(pid=os.getpid())
    assert "first job" in session.prompt("/contextmd:loop pipeline").model

    refused = world.json("run", "--claude", claude, code=2)
    assert f"A pipeline loop is already working through {queue}" in refused["message"]
    assert refused["sessions"] == 0
    assert "first job" in queue.read_text()

    session.prompt("cancel")
    assert "Claude Code did not start" in world.json("run", "--claude", claude, code=2)["message"]


@pytest.mark.parametrize(
    ("reply", "command"),
    [
        ("Done.\n\n▶ Next Up\n/gsd:plan-phase 3\n/clear first → fresh context window", "/gsd:plan-phase 3"),
        (
            "---\n## ▶ Next Up\n\n**Phase 2: API** — add `/health`\n\n`/clear` then:\n\n`/gsd-plan-phase 2`\n\n---\n"
            "**Also available:**\n- `/gsd:discuss-phase 2` — gather context\n---\nCONTEXTMD_DONE",
            "/gsd-plan-phase 2",
        ),
        ("**Next Up:** run `/a:b 1` to go on\r\n", "/a:b 1"),
        ("Next up is the `/login` page, I think.", ""),
        ("## Next Up\nEdit /etc/hosts", ""),
        ("## Next Up\n`/a:b`\n\n## Summary\nMore text.", ""),
        ("## Next Up\n`/a:b`\nCONTEXTMD_BLOCKED: I need an answer", ""),
    ],
)
def test_next_up(reply, command):
    assert next_up.command(reply) == command


def test_in_the_terminal_next_up_needs_the_setting_and_does_not_circle(world, session):
    assert session.stop("Next Up: /a:b").silent
    world.settings(queue={"follow_next_up": True})
    for _ in range(3):
        assert "queued /a:b" in session.stop("Next Up: /a:b").user
        session, start = session.clear()
        assert "/a:b" in start.wake
    assert "not queued again" in session.stop("Next Up: /a:b").user


def test_without_tmux_spawn_prints_a_command_that_works(world):
    program = world.script("claude", 'pwd; printf "[%s]" "$@"', world.folder)
    command = world.cli("spawn", "--prompt", "it's $(x);", "--claude", program).stdout.splitlines()[-1]
    assert world.run("sh", "-c", command, cwd="/").stdout == f"{world.project}\n[--][it's $(x);]"
    inside = {"CLAUDE_CODE_SESSION_ID": "x"}
    assert "type it" in world.cli("spawn", "--prompt", 'ralph: x --until "y"', env=inside, code=2).stderr


def status_line(session, used=10, tokens=83_500, window=200_000):
    context = {"context_window_size": window, "current_usage": {"input_tokens": tokens}}
    limits = {"five_hour": {"used_percentage": used, "resets_at": time.time()}, "seven_day": {"used_percentage": 41.2}}
    event = session.payload("Status", context_window=context, rate_limits=limits, model={"id": "x"})
    return session.world.cli("statusline", stdin=json.dumps(event)).stdout


def test_the_status_line(world, session):
    world.write(".planning/queue.json", ["one", "two"])
    session.prompt("ralph: x"), session.stop()
    assert status_line(session) == "context 50% left · ralph 1/50 · queue 2 · 5h 10% used · week 41% used\n"
    assert "doctor" in world.cli("statusline", stdin="nonsense").stdout


def test_the_status_line_records_the_window_for_the_hooks(world):
    session = world.session(window=None)
    status_line(session, window=1_000_000)
    assert session.tool(150_000).silent


def test_at_90_percent_of_a_quota_a_handoff_is_saved_and_the_user_told_once(world):
    session = world.session(pid=os.getpid())
    session.prompt("Build the exporter")
    status_line(session, used=89.9)
    assert session.tool().silent
    status_line(session, used=91)
    outcome = session.tool()
    assert "91% of the five-hour quota" in outcome.user and not outcome.model and world.handoffs()
    status_line(session, used=95)
    assert session.tool().silent and session.stop().silent
