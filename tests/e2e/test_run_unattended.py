"""A run looks after itself. Where a test has something sleep for ten minutes, it would time out if the run waited."""

import json
import os
import shlex
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from contextmd_hooks.core import process_info

from ..issues.helpers import create
from ..support.model import ALLOWED, Reply, bash, call
from ..support.watching import on_a_terminal
from ..support.world import ROOT, wait_for
from .test_context import TASK, every_host
from .test_issues import committing
from .test_run import DONE, QUEUE, current_item, launch, run, statuses

SERVER = "echo $$ >> ../servers; exec sleep 600"
APPROVAL = call("StructuredOutput", approved=True, findings=[])


def is_a_review(request):
    return any(tool["name"] == "StructuredOutput" for tool in request.body["tools"])


def in_background(command, tokens=20_000):
    return call("Bash", tokens, command=command, run_in_background=True)


def timeline(host):
    return host.world.json("runs", "show")["timeline"]


def outcomes(host):
    return [session["outcome"] for session in timeline(host)]


def with_wrapper(host, body):
    """A `claude` that runs these lines, in which $CLAUDE is the real one."""
    return "--claude", host.world.script("wrapper", f"CLAUDE='{host.claude}'\n{body}", host.world.folder)


@every_host
def test_a_server_left_running_at_a_wrap_up_and_at_the_end_holds_nothing_up(host):
    def script(request):
        is_first = len(host.sessions()) == 1
        tokens = 150_000 if is_first else 20_000
        if not request.turn:
            return in_background(SERVER, tokens)
        if request.turn == 1:
            return bash(f"echo {request.session} >> work; sleep 0.5", tokens)
        return Reply("Next: the rest.", tokens) if is_first else DONE

    host.script = script
    summary = run(host, TASK, "--until", 'test "$(wc -l < work)" = 2')
    assert statuses(summary) == [(TASK, "verified")] and outcomes(host) == ["context full", "done"]
    assert not summary["cost_is_estimated"]
    servers = host.world.read("../servers").split()
    assert len(servers) == 2 and not any(process_info.alive(int(pid)) for pid in servers)


def test_a_claude_that_lingers_after_its_result_is_ended(host):
    host.script = lambda request: APPROVAL if is_a_review(request) and not request.turn else DONE
    summary = run(host, TASK, "--review", *with_wrapper(host, '"$CLAUDE" "$@"; sleep 600'))
    assert summary["sessions"] == 1 and "approved" in summary["items"][0]["detail"]


def test_a_background_job_cannot_wake_the_model_to_spoil_verified_work(host):
    replies = [bash("echo good > state"), in_background("sleep 3"), DONE, bash("echo bad > state"), DONE]
    host.script = lambda request: replies[request.turn]
    assert statuses(run(host, TASK, "--until", "grep -q good state")) == [(TASK, "verified")]
    assert host.world.read("state") == "good\n" and len(host.requests) == 3


@pytest.mark.parametrize("late_edit", ["echo bad > state", "echo more > other"])
def test_work_that_changes_after_its_check_is_checked_again(host, late_edit):
    once = f"[ -e ../edited ] || {{ touch ../edited; {late_edit}; }}"
    hook = {"SessionEnd": [{"hooks": [{"type": "command", "command": once}]}]}
    host.world.write(".claude/settings.json", {"hooks": hook}, host.world.home)
    host.script = lambda request: DONE if request.turn else bash("echo good > state")
    assert statuses(run(host, TASK, "--until", "cat state; grep -q good state")) == [(TASK, "verified")]
    assert host.world.read("state") == "good\n"
    first = timeline(host)[0]
    if "bad" in late_edit:
        assert [check["passed"] for check in first["checks"]] == [True, False]
        assert "files changed after the checks had passed" in host.sessions()[1][0].text
    else:
        assert [check["passed"] for check in first["checks"]] == [True, True] and len(host.sessions()) == 1


@pytest.mark.parametrize(("step", "times"), [("true", 2), ("(nohup sleep 600 >/dev/null 2>&1 &)", 3)])
def test_what_changes_during_a_check_is_its_own_writing_unless_something_else_was_running(host, step, times):
    host.script = lambda request: DONE if request.turn else bash(f"touch state; {step}")
    run(host, TASK, "--until", "echo ran >> runs; test -e state")
    assert host.world.read("runs").split() == ["ran"] * times


@every_host
@pytest.mark.parametrize("tokens", [20_000, 150_000])
def test_a_background_subagent_finishes_and_is_a_sign_of_life(host, tokens):
    """Claude Code's limit of ten minutes is lowered to one second here, and the run must lift it."""
    host.world.env |= {"CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS": "1000", "CONTEXTMD_RUN_IDLE_MINUTES": "0.1"}

    def script(request):
        if request.from_subagent:
            return Reply("It is written.") if request.turn else bash("sleep 14; touch report")
        if (host.world.project / "report").exists():
            return DONE
        given = {"description": "Write", "prompt": "Write it", "run_in_background": True}
        return Reply("Waiting.", tokens) if request.turn else call("Agent", tokens, **given)

    host.script = script
    assert statuses(run(host, TASK, "--until", "test -e report")) == [(TASK, "verified")]
    assert "failed" not in outcomes(host)


@pytest.mark.parametrize("hangs", ["tool", "model"])
def test_a_session_with_no_sign_of_life_is_restarted_and_told_why(host, hangs):
    over = threading.Event()

    def script(request):
        if len(host.sessions()) > 1:
            return DONE
        if hangs == "model" and request.turn:
            over.wait(600)
        return bash("sleep 600" if hangs == "tool" else "echo thinking")

    host.script = script
    try:
        run(host, TASK, env={"CONTEXTMD_RUN_IDLE_MINUTES": "0.1"})
    finally:
        over.set()
    assert outcomes(host) == ["failed", "done"] and timeline(host)[0]["cost_is_estimated"]
    assert "no sign of life for 6 s (run.idle_minutes). Its last step was: Bash" in host.sessions()[1][0].text


def test_a_running_check_and_a_wait_to_retry_are_signs_of_life(host):
    replies = [
        Reply("Later", status=429, error="rate_limit_error", headers={"retry-after": "9"}),
        bash("touch a"),
        DONE,
    ]
    host.script = lambda request: replies.pop(0)
    summary = run(host, TASK, "--until", "test -e a && sleep 9", env={"CONTEXTMD_RUN_IDLE_MINUTES": "0.1"})
    assert summary["sessions"] == 1 and "checking the work" in host.world.read(summary["log"])


@pytest.mark.parametrize("step", ["sleep 0.2", "sleep 600"])
def test_the_time_limit_ends_a_run_with_a_handoff(host, step):
    host.script = lambda request: bash(f"echo {request.turn} >> steps; {step}" if request.turn else "sleep 0.5")
    summary = run(host, TASK, "--max-time", "8s", code=1)
    assert summary["status"] == "limit" and "8 s was reached (--max-time)" in summary["message"]
    (handoff,) = host.world.handoffs()
    assert TASK in handoff.read_text() and outcomes(host) == ["stopped"]
    host.script = lambda request: DONE
    assert run(host, TASK)["id"] == summary["id"] and ">> steps" in host.requests[-1].text


@pytest.mark.parametrize("clean", ["git clean -fdx", "git stash -u", "git stash -a", "echo '[' > .planning/queue.json"])
def test_the_list_of_work_and_the_log_survive_the_model(host, clean):
    host.world.write(QUEUE, ["one", "two", "three"])
    host.script = lambda request: bash(clean) if current_item(request) == "one" and not request.turn else DONE
    summary = run(host)
    assert statuses(summary) == [(item, "unverified") for item in ("one", "two", "three")]
    log = host.world.read(summary["log"])
    assert all(log.count(line) == 1 for line in ("session 1: one", f"Bash {clean}", "session 3: three"))


def test_a_finished_item_that_git_brings_back_is_not_done_again(host):
    host.world.commit({QUEUE: ["done long ago", "one", "two", "three"]})
    host.world.cli("queue", "remove", 1)
    host.script = lambda request: DONE if request.turn else bash("git reset --hard")
    assert [task for task, _ in statuses(run(host))] == ["one", "two", "three"] and len(host.sessions()) == 3


@pytest.mark.parametrize("how", ["by command", "by hand"])
def test_the_user_can_still_change_the_queue_of_a_live_run(host, how):
    world = host.world
    world.write(QUEUE, ["one", "two", "three"])

    def script(request):
        if current_item(request) != "one" or request.turn:
            return DONE
        if how == "by hand":
            world.write(QUEUE, ["one", "three", "four"])
            return DONE
        world.cli("queue", "remove", 2), world.cli("queue", "add", "four")
        return bash("git clean -fdx")

    host.script = script
    assert [task for task, _ in statuses(run(host))] == ["one", "three", "four"]


def test_the_model_cannot_take_later_items_off_the_queue(host):
    host.world.write(QUEUE, ["one", "two"])
    host.script = lambda request: DONE if request.turn else bash("context-md queue remove 2")
    assert [task for task, _ in statuses(run(host))] == ["one", "two"]


@pytest.mark.parametrize(("step", "sessions"), [("true", 5), ("echo $((N % 2)) > a; git add a; git commit -qm N", 7)])
def test_sessions_that_fill_their_context_and_reach_no_new_tree_are_set_aside(host, step, sessions):
    def script(request):
        command = step.replace("N", str(len(host.sessions())))
        return Reply("Notes.", 150_000) if request.turn else bash(f"{command}; sleep 0.3", 150_000)

    host.script = script
    summary = run(host, TASK, code=1)
    assert (summary["sessions"], statuses(summary)) == (sessions, [(TASK, "set aside")])
    assert "made no new change to the files" in host.sessions()[-1][0].text


def test_a_retry_is_told_why_with_the_checks_output(host):
    host.script = lambda request: Reply("I think that it works.")
    env = {"CONTEXTMD_EXECUTOR_MAX_TASK_ATTEMPTS": "2"}
    run(host, TASK, "--until", "echo expected $((6 * 7)); echo 1 failed; false", code=1, env=env)
    told = host.sessions()[1][0].text
    assert "without using a tool" in told and "expected 42\n1 failed" in told


def test_sessions_that_run_out_of_turns_with_progress_spend_no_attempt(host):
    host.script = lambda request: DONE if len(host.sessions()) == 4 else bash("echo x >> work")
    limited = (*ALLOWED, "--max-turns", "2")
    run(host, TASK, allowed=limited, env={"CONTEXTMD_EXECUTOR_MAX_TASK_ATTEMPTS": "1"})
    assert outcomes(host) == ["out of turns"] * 3 + ["done"]


def test_the_summary_names_what_was_denied_though_the_work_is_done(host):
    write = call("Write", file_path=str(host.world.project / "a.py"), content="a")
    replies = [write, bash("python -m pytest -q"), bash("git commit -am work"), DONE]
    host.script = lambda request: replies[request.turn]
    shown = host.world.cli("run", TASK, "--", "--permission-mode", "acceptEdits").stdout.rpartition("Needs you")[2]
    assert all(words in shown for words in ("Bash python -m pytest -q", "Bash git commit -am work", "--allowedTools"))


@pytest.mark.parametrize("hook", ["persistent_mode", "session_start_queue"])
def test_a_hook_that_is_killed_costs_one_retry(host, hook):
    world = host.world
    killing = f'case "$*" in *{hook}*) [ "$(ls {world.state} | grep -c -- -)" = 1 ] && kill -9 $$;; esac'
    python = world.script("python", f'{killing}\nexec "{sys.executable}" "$@"', world.folder)
    host.script = lambda request: DONE
    run(host, TASK, env={"CONTEXTMD_PYTHON": str(python)})
    assert outcomes(host) == ["failed", "done"] and "hook" in timeline(host)[0]["reason"]


def test_the_cost_of_killed_sessions_counts_as_an_estimate(host):
    def script(request):
        if len(host.sessions()) == 4:
            return DONE if request.turn else bash("true", 90_000)
        return bash("sleep 0.5; kill -9 $CLAUDE_PID") if request.turn else bash("true", 90_000)

    host.script = script
    summary = run(host, TASK)
    *killed, whole = timeline(host)
    assert [session["cost_is_estimated"] for session in timeline(host)] == [True, True, True, False]
    assert all(session["cost_usd"] == pytest.approx(whole["cost_usd"], rel=0.1) for session in killed)
    assert summary["cost_is_estimated"] and summary["cost_usd"] > 3.5 * whole["cost_usd"]
    assert "(estimated)" in host.world.cli("runs", "list").stdout


@every_host
@pytest.mark.parametrize(
    ("status", "kind", "words", "shown"),
    [
        (400, "invalid_request_error", "You have reached your specified API usage limits.", "API usage limits"),
        (404, "not_found_error", "model: nope", "model"),
        (403, "permission_error", "This organization has been disabled.", "organization has been disabled"),
    ],
)
def test_a_refusal_stops_the_run_at_once_in_the_servers_words(host, status, kind, words, shown):
    host.script = lambda request: Reply(words, status=status, error=kind) if request.turn else bash("true")
    summary = run(host, TASK, code=2)
    assert summary["sessions"] == 1 and shown in summary["message"] and "not logged in" not in summary["message"]


def test_a_400_about_one_conversation_gets_a_fresh_session(host):
    too_large = Reply("messages.1: an image is too large", status=400, error="invalid_request_error")
    host.script = lambda request: DONE if len(host.sessions()) > 1 else too_large if request.turn else bash("true")
    assert run(host, TASK)["sessions"] == 2


def test_with_extra_usage_an_overload_is_a_short_retry(host):
    info = {"status": "rejected", "isUsingOverage": True, "resetsAt": 4_000_000_000, "rateLimitType": "seven_day"}
    event = json.dumps({"type": "rate_limit_event", "rate_limit_info": info})
    replies = [Reply("Overloaded", status=529, error="overloaded_error")]
    host.script = lambda request: replies[0] if len(host.sessions()) == 1 else DONE
    env = {"CLAUDE_CODE_MAX_RETRIES": "0", "CONTEXTMD_RUN_RETRY_SECONDS": "1"}
    summary = run(host, TASK, *with_wrapper(host, f'echo {shlex.quote(event)}; exec "$CLAUDE" "$@"'), env=env)
    assert "retrying in 1 s" in host.world.read(summary["log"]) and outcomes(host) == ["done"]


@pytest.mark.parametrize("in_a_file", [True, False])
def test_the_users_settings_and_our_deny_rules_both_hold(host, in_a_file):
    world = host.world
    create(world)
    theirs = {"env": {"THEIRS": "yes"}, "permissions": {"allow": ["Edit(//**)"], "deny": ["Bash(touch:*)"]}}
    given = world.write("../theirs.json", theirs) if in_a_file else json.dumps(theirs)
    writes = [("Write", {"file_path": str(folder / "x"), "content": "x"}) for folder in (world.project, world.folder)]
    commit = bash("echo $THEIRS > seen; git add -A; git commit -qm work")
    replies = [Reply(tools=writes), bash("touch denied"), commit, DONE]
    host.script = lambda request: replies[request.turn]
    run(host, "--issues", "--merge", allowed=(*ALLOWED, "--settings", given, "--setting-sources", "user"))
    assert (world.folder / "x").exists() and not (world.project / "x").exists()
    assert world.read("seen") == "yes\n" and not (world.project / "denied").exists()


def test_where_side_loading_is_forbidden_the_installed_plugin_is_used(host):
    managed = (*ALLOWED, "--managed-settings", '{"disableSideloadFlags": true}')
    host.script = lambda request: DONE
    assert "context-md install" in run(host, TASK, code=2, allowed=managed)["message"]
    host.install()
    assert run(host, TASK, allowed=managed)["sessions"] == 1


@pytest.mark.parametrize(
    "switch", ["CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_MANTLE", "CLAUDE_CODE_USE_ANTHROPIC_AWS"]
)
@pytest.mark.parametrize("where", ["settings", "environment"])
def test_workers_keep_the_variables_of_the_cloud_that_is_chosen(host, switch, where):
    """The wrapper notes what it was given, and then takes the choice back, so that no cloud is called."""
    world = host.world
    create(world)
    env = {"AWS_SECRET_ACCESS_KEY": "aws", "DEPLOY_SECRET": "other"}
    settings = world.write(".claude/settings.json", {"env": {switch: "1"} if where == "settings" else {}}, world.home)
    if where == "environment":
        env[switch] = "1"
    noting = f'echo "[$AWS_SECRET_ACCESS_KEY][$DEPLOY_SECRET]" > {world.folder}/given'
    wrapper = with_wrapper(host, f'{noting}; rm -f {settings}; unset {switch}; exec "$CLAUDE" "$@"')
    host.script = committing("touch new")
    run(host, "--issues", *wrapper, env=env)
    assert world.read("../given") == "[aws][]\n"


@pytest.mark.parametrize("program", ["caffeinate", "systemd-inhibit"])
@pytest.mark.parametrize("is_killed", [False, True])
def test_the_machine_is_kept_awake_for_as_long_as_the_run_lasts(host, program, is_killed):
    world = host.world
    world.script(f"path/{program}", f'echo $$ "$@" > {world.folder}/awake; exec sleep 600', world.folder)
    go_on = world.folder / "go"
    host.script = lambda request: DONE if request.turn else bash(f"until [ -e {go_on} ]; do sleep 0.1; done")
    with launch(host, TASK) as runner:
        wait_for(lambda: host.requests)
        pid, *arguments = world.read("../awake").split()
        assert process_info.alive(int(pid)) and {"-i", "--what=idle:sleep"} & set(arguments)
        runner.kill() if is_killed else go_on.touch()
    wait_for(lambda: not process_info.alive(int(pid)))


@pytest.mark.parametrize(
    ("typed", "status", "saved"),
    [("\n\n", "verified", True), ("y\nn\n", "verified", False), ("n\n", "unverified", False)],
)
def test_a_person_with_no_check_is_offered_the_likely_one(host, typed, status, saved):
    world = host.world
    world.commit({"tests/test_a.py": "import os\n\ndef test():\n    assert os.path.exists('a')\n"})
    host.script = lambda request: DONE if request.turn else bash("touch a")
    shown = on_a_terminal(world, ROOT / "bin/context-md", "run", TASK, "--", *ALLOWED, typed=typed)
    assert "Check the work with `pytest -q`?" in shown
    assert world.json("runs", "show")["items"][0]["status"] == status
    assert world.json("config", "checks.test")["checks.test"] == ("pytest -q" if saved else "")
    assert os.path.exists(world.project / ".claude/contextmd.json") == saved


def test_the_queue_commands_see_a_queue_that_the_model_has_stashed(host):
    def script(request):
        if not request.turn:
            return bash("git stash -u")
        assert len(host.world.json("queue", "list")) == 3
        host.world.cli("queue", "clear")
        return DONE

    host.world.write(QUEUE, ["one", "two", "three"])
    host.script = script
    assert statuses(run(host)) == [("one", "unverified")]


@every_host
def test_a_server_that_only_its_description_shows_to_be_one_is_not_waited_for(host):
    server = call("Bash", command="sleep 600", description="Start the API server in background", run_in_background=True)
    replies = [server, bash("touch done"), Reply("It is finished.")]
    host.script = lambda request: replies[request.turn]
    assert statuses(run(host, TASK, "--until", "test -e done")) == [(TASK, "verified")]


@pytest.mark.parametrize("name", ["shop.py", "test_shop.py"])
def test_a_wait_is_shown_and_an_idle_listener_is_ended_unless_it_is_a_test(host, name):
    world = host.world
    is_a_test = name.startswith("test")
    listen = "import os, socket, time\nserver = socket.create_server(('127.0.0.1', 0))\n"
    world.commit({name: listen + "while not os.path.exists('../go'): time.sleep(1)\nopen('done', 'w')\n"})
    command = call("Bash", command=f"{sys.executable} {name}", description="Try the shop", run_in_background=True)
    replies = [command, bash("touch other" if is_a_test else "touch done")]
    host.script = lambda request: replies.pop(0) if replies else Reply("All tests pass.")
    # The check passes from the start for the server, so the loop wants a claim of done.
    check = "test -e done" if is_a_test else "true"
    waiting = "waiting up to 24 s (run.idle_minutes) for a background command: Try the shop"

    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, host, TASK, "--until", check, env={"CONTEXTMD_RUN_IDLE_MINUTES": "0.4"})
        wait_for(lambda: any(waiting in log.read_text() for log in world.project.glob(".agent-context/runs/*.log")))
        host.script = lambda request: DONE
        assert f"It is {waiting}." in " ".join(world.cli("runs", "show").stdout.split())
        if is_a_test:
            time.sleep(15)  # longer than a server is left alone
            world.write("../go", "")
        summary = running.result()
    assert statuses(summary) == [(TASK, "verified")] and summary["sessions"] == 1
    assert ("ended as a server" in world.read(summary["log"])) != is_a_test


@pytest.mark.parametrize(("content", "cause"), [(None, "does not exist"), ('{"env": {},}', "trailing comma")])
def test_settings_that_cannot_be_joined_with_our_rules_are_named(host, content, cause):
    create(host.world)
    if content:
        host.world.write("../theirs.json", content)
    assert cause in run(host, "--issues", code=2, allowed=("--settings", "../theirs.json"))["message"]


def test_the_offered_check_gates_issues_and_leaves_the_checkout_fit_to_merge_into(host):
    world = host.world
    world.commit({"Makefile": "test:\n\ttest -e new\n"})
    create(world)
    host.script = committing("touch new")
    on_a_terminal(world, ROOT / "bin/context-md", "run", "--issues", "--merge", "--", *ALLOWED, typed="\n\n")
    (item,) = world.json("runs", "show")["items"]
    assert (item["status"], item["detail"]) == ("verified", "merged")
