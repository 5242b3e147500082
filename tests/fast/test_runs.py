"""The runner's decisions that need no process."""

import pytest

from contextmd_hooks.claude.stream import Stream
from contextmd_hooks.core import clock
from contextmd_hooks.runner import idle_servers
from contextmd_hooks.runner.session_over import Facts, grace
from contextmd_hooks.session.state.loop_state import (
    BACKGROUND_COMMAND,
    ENDED,
    PAUSED_FOR_CONTEXT,
    RUNNING,
    SUBAGENT,
    WAITING,
)
from contextmd_hooks.session.words import background, markers


@pytest.mark.parametrize(
    ("facts", "seconds"),
    [
        (Facts(RUNNING), None),
        (Facts(ENDED, turn_is_over=True), 2),
        (Facts(ENDED, turn_is_over=True, has_background_tasks=True), 0),
        (Facts(PAUSED_FOR_CONTEXT, turn_is_over=True, has_background_tasks=True), 0),
        # The hook has moved the loop, and is still saving the handoff.
        (Facts(PAUSED_FOR_CONTEXT, is_at_a_stop=True, hook_is_working=True), None),
        # Claude Code holds its result back, as for a teammate that is idle.
        (Facts(ENDED, is_at_a_stop=True, has_background_tasks=True), 10),
        (Facts(PAUSED_FOR_CONTEXT, is_at_a_stop=True, agent_is_running=True), None),
        # The agent's report has started another turn.
        (Facts(PAUSED_FOR_CONTEXT), None),
        (Facts(WAITING, BACKGROUND_COMMAND, turn_is_over=True, has_background_tasks=True), None),
        # A hook was killed, or the turn was cut short, with a server running.
        (Facts(RUNNING, turn_is_over=True, has_background_tasks=True), 2),
        (Facts(RUNNING, run_is_stopping=True), None),
        (Facts(RUNNING, run_is_stopping=True, was_halted=True, agent_is_running=True), 2),
        (Facts(WAITING, SUBAGENT, run_is_stopping=True, agent_is_running=True), 2),
    ],
)
def test_when_a_session_is_over(facts, seconds):
    assert grace(facts) == seconds


def reply(reply_id, output_tokens):
    usage = {"input_tokens": 1_000_000, "output_tokens": output_tokens}
    return {"type": "assistant", "message": {"id": reply_id, "model": "claude-haiku-4-5", "usage": usage}}


def test_a_reply_in_several_rows_is_paid_for_once_and_a_result_replaces_the_estimate():
    stream = Stream()
    for row in (reply("a", 1), reply("a", 200_000), reply("a", 1), reply("b", 0)):
        stream.read(row)
    assert stream.cost == pytest.approx(3) and stream.cost_is_estimated
    stream.read({"type": "result", "total_cost_usd": 2.5})
    assert stream.cost == 2.5 and not stream.cost_is_estimated


def test_a_hanging_tools_heartbeat_is_no_sign_of_life():
    stream = Stream(last_sign_of_life=-1000)
    stream.read({"type": "tool_progress", "elapsed_time_seconds": 30})
    assert stream.seconds_without_life > 1000
    stream.read({"type": "system", "subtype": "api_retry", "retry_delay_ms": 3_600_000})
    assert stream.seconds_without_life < -3000


@pytest.mark.parametrize(("overage", "resets_at"), [(False, 99), (True, 0)])
def test_a_spent_quota_is_waited_for_only_without_extra_usage(overage, resets_at):
    stream = Stream()
    info = {"status": "rejected", "resetsAt": 99, "isUsingOverage": overage}
    stream.read({"type": "rate_limit_event", "rate_limit_info": info})
    assert stream.resets_at == resets_at


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Done.\n\nCONTEXTMD_DONE", "Done."),
        ("Two ways.\n\n**CONTEXTMD_BLOCKED:** Which?\n- a\n- b", "Two ways.\n\nWhich?\n- a\n- b"),
        ("Two ways.\n```\nCONTEXTMD_BLOCKED: Which?\n```", "Two ways.\nWhich?"),
        ("Half way.", "Half way."),
    ],
)
def test_a_closing_note_has_no_marker(written, shown):
    assert markers.in_plain_words(written) == shown


@pytest.mark.parametrize(
    ("seconds", "words"), [(0.2, "0 s"), (59.6, "1 min"), (5400, "1 h 30 min"), (3601, "1 h"), (90_000, "1 d 1 h")]
)
def test_a_length_of_time(seconds, words):
    assert clock.length(seconds) == words


@pytest.mark.parametrize(
    ("purpose", "is_a_server"),
    [
        ("Start dev server", True),
        ("Restart the Flask server on port 5000", True),
        ("Start the server to test manually", True),
        ("Launch the Express app for manual testing", True),
        ("Start a test server (port 3000)", True),
        ("Start Spring Boot server", True),
        ("Start staging server", True),
        ("Start building the app", False),
        ("Start load testing the API", False),
        ("Bootstrap the app", False),
        ("Start the server to run the tests", False),
        ("Run the backup on the server", False),
        ("Run the app to make the report", False),
        ("Run the server tests", False),
        ("Start the server and run the migration", False),
        ("Run the import against the staging server", False),
        ("Run the server migration", False),
    ],
)
def test_a_server_is_known_by_its_description_too(purpose, is_a_server):
    assert background.runs_for_ever("go run .", purpose) == is_a_server


@pytest.mark.parametrize(
    ("command", "is_a_server"),
    [
        ("PORT=3000 puma", True),
        ("npx -y http-server -p 8080", True),
        ("python -u app.py", True),
        ("node --inspect .", True),
        ("cd api && .venv/bin/uvicorn main:app", True),
        ("PORT=3000 nohup ./node_modules/.bin/vite", True),
        ("./node_modules/.bin/vite build", False),
        (".venv/bin/pip install uvicorn", False),
        ("cat .venv/bin/uvicorn", False),
        ("node --test .", False),
        ("node --test test/server.js", False),
        ("docker compose up -d && npm test", False),
        ("redis-server --daemonize yes && pytest", False),
        ("cargo build -p json-server", False),
        ("bundle update puma", False),
    ],
)
def test_a_server_is_told_from_work_that_only_sounds_like_one(command, is_a_server):
    assert background.runs_for_ever(command) == is_a_server


def process(pid, parent, command, listens=False, cpu_seconds=1.0):
    return idle_servers.Process(pid, parent, command.split(), cpu_seconds, listens)


SHELL = process(2, 1, "/bin/bash -c source /tmp/test-home")
SERVER = process(3, 2, "node /tests/shop/main.js", listens=True)


@pytest.mark.parametrize(
    ("processes", "only_serve"),
    [
        ([SHELL, SERVER], True),
        ([], False),
        ([SHELL, SERVER, process(4, 2, "sleep 90")], False),
        ([SHELL, process(3, 2, "node node_modules/.bin/mocha", listens=True)], False),
        ([process(2, 1, "python -m pytest"), SERVER], False),
    ],
)
def test_a_server_is_known_by_its_processes(processes, only_serve):
    assert idle_servers.only_serve(processes) == only_serve


def test_a_listener_that_computes_or_starts_processes_is_at_work():
    assert idle_servers.were_idle([SERVER], [SERVER._replace(cpu_seconds=1.02)])
    assert not idle_servers.were_idle([SERVER], [SERVER._replace(cpu_seconds=1.5)])
    assert not idle_servers.were_idle([SERVER], [SERVER._replace(pid=4)])


@pytest.mark.parametrize(
    "command", ["node runTests.js", "java JUnitCore Api", "phpunit", "mvn verify", "node smoke.js", "node test/api.js"]
)
def test_a_test_that_listens_is_no_server(command):
    assert not idle_servers.only_serve([idle_servers.Process(2, 1, command.split(), 0.0, listens=True)])
