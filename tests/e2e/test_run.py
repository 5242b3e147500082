import json
import os
import re
import signal
import subprocess

import pytest

from contextmd_hooks.core import process_info

from ..support.model import ALLOWED, Reply, bash, call
from ..support.watching import on_a_terminal
from ..support.world import ROOT, copy_plugin, wait_for
from .test_context import TASK, every_host

DONE = Reply("Finished.\nCONTEXTMD_DONE")
QUEUE = ".planning/queue.json"


def run(host, *args, code=0, allowed=ALLOWED, **options):
    return json.loads(host.world.cli("run", *args, "--json", "--", *allowed, code=code, **options).stdout)


def launch(host, *args, **options):
    argv = [ROOT / "bin/context-md", "run", *args, "--", *ALLOWED]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **options}
    return subprocess.Popen(argv, cwd=host.world.project, env=host.world.env, **options)


def statuses(summary):
    return [(item["task"], item["status"]) for item in summary["items"]]


def current_item(request):
    return request.text.rpartition("Task: ")[2].split("\n")[0]


def test_a_task_that_needs_ten_full_contexts(host):
    del host.world.env["CLAUDE_CODE_DISABLE_1M_CONTEXT"]
    start = host.world.git("rev-parse", "HEAD")

    def script(request):
        number = len(host.sessions())
        if "handoff has been saved" in request.tail:
            notes = f"Notes of context {number}: the next table is number {number + 1}."
            return Reply(notes if number < 10 else DONE.text, 176_000)
        return bash("sleep 0.3" if request.turn else f"echo {number} >> tables; sleep 0.3", 175_000)

    host.script = script
    summary = run(host, TASK, "--until", 'test "$(wc -l < tables)" -ge 10')
    assert (summary["sessions"], statuses(summary)) == (10, [(TASK, "verified")])
    assert not any(request.summarising for request in host.requests)
    tenth = host.sessions()[9][0]
    assert TASK in tenth.text and "Notes of context 9" in tenth.text and "0 of 50" in tenth.text
    assert summary["start_commit"] == start and start[:12] in summary["review_command"] and summary["cost_usd"] > 0
    assert "Bash echo 10" in host.world.read(summary["log"])


@every_host
@pytest.mark.parametrize("tokens", [[143_000, 150_000, 160_000, 163_000], [100_000, 168_000, 169_000]])
def test_a_model_that_ignores_the_wrap_up_is_stopped_before_a_compaction(host, tokens):
    def script(request):
        return bash("sleep 0.4", tokens[min(request.turn, len(tokens) - 1)]) if len(host.sessions()) == 1 else DONE

    host.script = script
    assert statuses(run(host, TASK)) == [(TASK, "unverified")]
    assert len(host.sessions()) == 2 and not any(request.summarising for request in host.requests)
    assert "Bash: sleep 0.4" in host.sessions()[1][0].text


def test_a_queue_survives_a_429_and_a_kill_of_the_session_and_of_the_runner(host):
    world = host.world
    world.write(QUEUE, ["job one", "job two", "job three"])
    world.settings(run={"retry_seconds": 1}, executor={"max_task_attempts": 2})
    world.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    limited = []

    def script(request):
        item = current_item(request).split()[1]
        if item == "one" and len(limited) < 3:
            limited.append(request)
            return Reply("Slow down", status=429, error="rate_limit_error")
        if item != "one" and not (world.project / f"{item}.pid").exists():
            return bash(f"sleep 0.5; echo $CLAUDE_PID > {item}.pid; sleep 60")
        return DONE if request.turn else bash(f"echo {item} >> done")

    def session_pid(item):
        return int(wait_for(lambda: (world.project / f"{item}.pid").exists() and world.read(f"{item}.pid")))

    host.script = script
    with launch(host) as runner:
        os.kill(session_pid("two"), signal.SIGKILL)
        orphan = session_pid("three")
        assert "already working" in world.cli("run", "other", code=2).stderr
        assert "`context-md run` is working" in world.session().start().user
        runner.kill()
        shown = runner.stdout.read().decode()
    assert "retrying in 1 s" in shown and shown.count("failed") == 1 and "killed by signal 9" in shown
    wait_for(lambda: not process_info.alive(orphan))
    assert json.loads(world.read(QUEUE)) == ["job three"]

    summary = run(host)
    assert statuses(summary) == [(f"job {item}", "unverified") for item in ("one", "two", "three")]
    assert world.read("done").split() == ["one", "two", "three"] and not (world.project / QUEUE).exists()
    assert "> three.pid" in host.sessions()[-1][0].text


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_carries_on(host, number):
    waiting = host.world.project / "waiting"
    host.script = lambda request: DONE if waiting.exists() else bash("sleep 0.5; touch waiting; sleep 60")
    with launch(host, TASK) as runner:
        wait_for(waiting.exists)
        runner.send_signal(number)
        assert "same command carries on" in runner.stdout.read().decode()
    assert runner.returncode == 128 + number
    (handoff,) = host.world.handoffs()
    handoff.write_text(handoff.read_text().replace("## Where the rest is", "Do not wait.\n\n## Where the rest is"))
    assert run(host, TASK)["status"] == "done"
    assert "touch waiting" in host.requests[-1].text and "Do not wait." in host.requests[-1].text
    assert "Do not wait." in handoff.read_text()


def test_a_failing_item_is_set_aside_and_holds_up_the_rest(host):
    host.world.write(QUEUE, ["hopeless", "easy"])
    host.world.settings(run={"on_exit": 'echo "$CONTEXTMD_RUN_STATUS" >> ../told; test -s "$CONTEXTMD_RUN_SUMMARY"'})
    host.script = lambda request: DONE if current_item(request) == "easy" else Reply("Hmm.")
    shown = host.world.cli("run", "--", *ALLOWED, code=1).stdout
    assert "warning: attempt 3 of 5" in shown and "warning: attempt 2" not in shown and "--keep-going" in shown
    assert len(host.sessions()) == 5 and "on_exit failed" not in shown

    summary = run(host, "--keep-going", code=1, env={"CONTEXTMD_EXECUTOR_MAX_TASK_ATTEMPTS": "1"})
    assert statuses(summary) == [("easy", "unverified"), ("hopeless", "set aside")]
    assert json.loads(host.world.read(QUEUE)) == ["hopeless"]
    assert host.world.read("../told").split() == ["failed", "failed"]


def test_a_queued_prompt_is_passed_unchanged_and_its_until_is_never_run(host):
    prompts = ['ralph: x --until "touch y"', "--version", "cancel"]
    host.world.write(QUEUE, prompts)
    host.script = lambda request: DONE
    assert statuses(run(host, "--until", "true")) == [(prompt, "unverified") for prompt in prompts]
    for prompt, (request,) in zip(prompts, host.sessions()):
        assert prompt in [block["text"].strip() for block in request.blocks]
    assert not (host.world.project / "y").exists()


@pytest.mark.parametrize(
    ("named", "ran", "message"),
    [
        (["/step 2", ""], 2, "2 of 2 items done"),
        (["/step 1"] * 9, 4, "keeps being named"),
        (["/nonsense"], 1, "no command /nonsense"),
        (["/deploy"], 1, "may not invoke"),
    ],
)
def test_next_up_is_followed_within_reason(host, named, ran, message):
    host.world.write(".claude/commands/step.md", "Do step $ARGUMENTS.")
    host.world.write(".claude/commands/deploy.md", "---\ndisable-model-invocation: true\n---\nDeploy.")
    host.world.write(QUEUE, ["unrelated"])

    def script(request):
        command = named[len(host.sessions()) - 1] if "Do step" in request.text else ""
        return Reply(f"## ▶ Next Up\n\n`{command}`\n\n`/clear` first") if command else DONE

    host.script = script
    summary = run(host, "/step 1", code=0 if "2 of 2" in message else 1)
    assert message in json.dumps(summary)
    assert len([s for s in host.sessions() if "Do step" in s[0].text]) == ran
    assert json.loads(host.world.read(QUEUE))[-1] == "unrelated"


@every_host
@pytest.mark.parametrize("gives_up", [True, False])
def test_denied_tools_stop_the_run_and_are_named(host, gives_up):
    host.script = lambda request: Reply("I cannot.") if request.turn and gives_up else bash("npm install left-pad")
    summary = run(host, TASK, code=1, allowed=())
    assert summary["status"] == "denied" and '--allowedTools "Bash"' in summary["message"]
    assert summary["sessions"] == 1


def test_hooks_that_do_not_fire_stop_the_run(host):
    host.world.write(".claude/settings.json", {"disableAllHooks": True}, host.world.home)
    host.script = lambda request: DONE
    assert "disableAllHooks" in run(host, TASK, code=2)["message"]


def test_with_the_plugin_installed_too_the_hooks_fire_once(host):
    host.run("plugin", "marketplace", "add", copy_plugin(host.world.folder / "plugin"))
    host.run("plugin", "install", "contextmd@contextmd")
    host.script = lambda request: DONE if request.turn else Reply("Working.")
    run(host, TASK)
    assert host.requests[-1].text.count("loop goes on") == host.requests[-1].text.count("Nobody is watching") == 1


@pytest.mark.parametrize("key", [None, "refused"])
def test_a_logged_out_claude_fails_at_once(host, key):
    if not key:
        del host.world.env["ANTHROPIC_API_KEY"]
    host.script = lambda request: Reply("Bad key", status=401, error="authentication_error")
    summary = run(host, TASK, code=2)
    assert "/login" in summary["message"] and summary["sessions"] == 1


def test_an_option_that_claude_rejects_is_not_retried(host):
    summary = run(host, TASK, code=2, allowed=["--no-such-option"])
    assert "--no-such-option" in summary["message"] and summary["sessions"] == 1


@pytest.mark.parametrize(("limit", "value"), [("--max-sessions", "2"), ("--max-cost", "0.05")])
def test_the_limits_end_a_run(host, limit, value):
    host.script = lambda request: Reply("Notes.", 150_000) if limit == "--max-sessions" else bash("true", 90_000)
    summary = run(host, TASK, limit, value, code=1)
    assert summary["status"] == "limit" and limit in summary["message"]
    assert statuses(summary) == [(TASK, "unfinished")] and summary["sessions"] <= 2


def test_loop_cancel_ends_a_run(host):
    host.script = lambda request: Reply("Ok.") if request.turn else bash("context-md loop cancel")
    assert run(host, TASK, code=1)["status"] == "cancelled"


def test_on_a_terminal_there_is_a_live_panel(host):
    host.script = lambda request: DONE if request.turn else bash("sleep 1 # [bold]", 83_500)
    seen = on_a_terminal(host.world, ROOT / "bin/context-md", "run", TASK, "--", *ALLOWED)
    assert all(words in seen for words in ("session 1  context", "██████████░", "Bash sleep 1 # [bold]", "$0."))
    assert "1 of 1 item done" in seen


def test_slips_in_typing_a_run_are_named(host):
    assert "inside TASK" in host.world.cli("run", 'ralph: fix it --until "false"', code=2).stderr
    assert "lone --" in host.world.cli("run", "fix it", "--permission-mode", "acceptEdits", code=2).stderr
    summary = run(host, "fix it", "--until", "pytset -q", code=1, env={"CONTEXTMD_EXECUTOR_MAX_TASK_ATTEMPTS": "1"})
    assert "pytset: command not found" in summary["items"][0]["detail"]


def test_a_retry_inside_claude_code_is_shown_and_a_blocked_item_names_its_denial(host):
    steps = [
        Reply("Slow down", status=429, error="rate_limit_error"),
        call("Write", file_path=str(host.world.project / "a"), content="a"),
        bash("npm install left-pad"),
    ]
    host.script = lambda request: steps.pop(0) if steps else Reply("CONTEXTMD_BLOCKED: I may not install it")
    summary = run(host, TASK, code=1, allowed=("--permission-mode", "acceptEdits"))
    assert '--allowedTools "Bash"' in summary["items"][0]["detail"]
    assert re.search(r"(?m)^\S+ Claude Code is retrying", host.world.read(summary["log"]))
