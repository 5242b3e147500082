"""What the mod adds besides the clear, in the real Claude Code."""

import json
import time

import pytest

from ..support import watching
from ..support.model import BROKEN_MOD, CURRENT, OLDEST, Reply, bash, call
from ..support.world import copy_plugin
from .test_context import TASK, without_the_mod

IDLE_FLAGS = ".claude/plugins/data/*/idle-step-*"
TOO_LONG = Reply("prompt is too long: 250000 tokens > 200000 maximum", status=400, error="invalid_request_error")


def test_the_mods_own_tests_pass(host):
    done = host.run("plugin", "test", copy_plugin(host.world.folder / "plugin"))
    assert " 0 fail" in done.stdout + done.stderr


# --- The real figure


def warning(host):
    return next(request.tail for request in host.requests if "no need to hurry" in request.tail)


@pytest.mark.parametrize(
    ("flags", "env", "tokens", "limit"),
    [
        (("--settings", '{"autoCompactWindow": 120000}'), {}, 70_000, 87_000),
        (("--settings", '{"autoCompactEnabled": false}'), {}, 140_000, 177_000),
        ((), {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "50"}, 70_000, 90_000),
        ((), {"CLAUDE_CODE_SKIP_PROMPT_HISTORY": "1"}, 130_000, 167_000),
    ],
)
def test_the_figure_is_the_hosts_own(host, flags, env, tokens, limit):
    host.script = lambda request: bash("true", [20_000, tokens][request.turn]) if request.turn < 2 else Reply("Done.")
    host.ask(TASK, *flags, env=env)
    assert f"{tokens // 1000},0" in warning(host) and f"of {limit:,} tokens" in warning(host)


def test_the_figure_follows_a_change_of_model(host, terminal):
    del host.world.env["CLAUDE_CODE_DISABLE_1M_CONTEXT"]
    host.world.env["ANTHROPIC_DEFAULT_HAIKU_MODEL"] = "claude-haiku-4-5"  # it has a window of 200,000
    host.script = lambda request: Reply("Hello.", 130_000)
    terminal.open("--plugin-dir", host.plugin)
    terminal.type("hello")
    terminal.see("Hello.")
    terminal.type("/contextmd:status")
    terminal.see("130,000 of 367,000 tokens")
    assert "% left" not in terminal.screen()

    terminal.type("/model haiku")
    time.sleep(1)
    terminal.tmux("send-keys", "Enter")  # it may ask whether to give up the cached conversation
    terminal.see("context 22% left")


# --- No dead end


@pytest.mark.parametrize("mode", ["", "ralph: "])
def test_the_handoff_takes_the_place_of_a_summary_that_fails(host, terminal, mode):
    raised = watching.notifications(host.world)
    host.world.settings(context={"auto_clear": False})

    def script(request):
        if request.summarising:
            return TOO_LONG
        if "takes the summary's place" not in request.text:
            return bash("echo x >> work; sleep 0.3", [50_000, 60_000, 175_000][min(request.turn, 2)])
        return Reply("Ported.\nCONTEXTMD_DONE") if request.turn else bash("true")

    host.script = script
    terminal.open("--plugin-dir", host.plugin, columns=80)
    terminal.type(mode + TASK)
    terminal.see("Ported.")
    after = host.requests[-1].text
    assert f"> {mode}{TASK}" in after and "?? work" in after and after.count("## Current task") == 1
    assert ("ralph loop" in after) == bool(mode)
    terminal.see("the handoff takes the summary's place")
    assert "Current task" not in terminal.screen()
    terminal.idle()
    assert not [message for message in raised() if "API error" in message]

    terminal.type("handoff")
    terminal.see("Run /clear")
    assert "summary's place" not in host.world.handoffs()[0].read_text(), "it was taken for the user's words"


@pytest.mark.parametrize(
    ("refused", "shown", "next_answer"),
    [
        (Reply("not now", status=400, error="invalid_request_error"), "not now", "Answer 2."),
        (TOO_LONG, "takes the summary's place", "Answer 0."),
    ],
)
def test_a_compact_command_that_fails_replaces_only_a_conversation_that_is_too_long(
    host, terminal, refused, shown, next_answer
):
    host.script = lambda request: refused if request.summarising else Reply(f"Answer {request.turn}.")
    terminal.open("--plugin-dir", host.plugin)
    for turn, words in enumerate(["first", "second"]):
        terminal.type(words)
        terminal.see(f"Answer {turn}.")
    terminal.type("/compact")
    terminal.see(shown)
    terminal.type("third")
    terminal.until(lambda: next_answer in terminal.screen().partition("third")[2])


# --- It feels built in


def test_slash_commands_answer_as_plain_output(host, terminal):
    terminal.open("--plugin-dir", host.plugin, columns=80)
    assert "% left" not in terminal.screen()
    terminal.type("/contextmd:queue add fix the user's __init__.py; *soon*")
    terminal.see("⎿ contextmd: queued as item 1: fix the user's __init__.py; *soon*")
    terminal.see("context 100% left · queue 1")
    terminal.type("/contextmd:queue clear")
    terminal.until(lambda: "queue 1" not in terminal.screen())
    terminal.type("/contextmd:setup")
    terminal.see("What to try next: ralph:")
    terminal.type("/contextmd:resume")
    terminal.see("There is no handoff")
    assert "blocked by hook" not in terminal.screen() and not host.requests
    assert not (host.world.home / ".claude/settings.json").exists()

    terminal.tmux("send-keys", "C-u")
    terminal.type("hello")
    terminal.see("Hello.")
    assert "It asks nothing of you" in host.requests[0].text and "What to try next" not in host.requests[0].text


def test_a_failed_round_shows_the_user_one_line_and_the_model_all(host, terminal):
    host.script = lambda request: [Reply("I think so."), bash("touch done"), Reply("CONTEXTMD_DONE")][request.turn]
    terminal.open("--plugin-dir", host.plugin, columns=80)
    terminal.type('ralph: fix it --until "seq 1001 1030; test -e done"')
    terminal.see("ralph ended: done, and verified")
    failed_round = terminal.screen().partition("I think so.")[2].partition("Ran 1 shell command")[0]
    assert "ralph 1/50" in failed_round and len([line for line in failed_round.split("\n") if line.strip()]) <= 3
    assert "1014\n1015" in host.requests[1].tail


def test_the_line_follows_the_count_while_no_python_runs(host, terminal):
    def script(request):
        step = "true" if request.turn < 3 else "while [ ! -e go ]; do sleep 0.1; done"
        return bash(step, [126_000, 130_000, 136_000, 136_000][request.turn]) if request.turn < 4 else Reply("Done.")

    host.script = script
    terminal.open("--plugin-dir", host.plugin)
    terminal.type(TASK)
    terminal.see("context 19% left")
    host.world.write("go", "")
    terminal.see("Done.")


def test_an_api_error_in_a_loop_raises_a_notification(host, terminal):
    raised = watching.notifications(host.world)
    host.script = lambda request: Reply("no credit", status=400, error="invalid_request_error")
    terminal.open("--plugin-dir", host.plugin)
    terminal.type(f"ralph: {TASK}")
    terminal.until(lambda: any("stopped at an API error" in message for message in raised()))


def rewind_the_last_prompt(terminal):
    terminal.type("/rewind")
    terminal.see("(current)")
    terminal.tmux("send-keys", "Up")
    time.sleep(0.5)
    terminal.tmux("send-keys", "Enter")
    terminal.see("Restore conversation")
    time.sleep(0.5)
    terminal.tmux("send-keys", "Enter")
    terminal.until(lambda: "Restore conversation" not in terminal.screen())
    time.sleep(1)
    terminal.tmux("send-keys", "C-u")


@pytest.mark.parametrize("start", ["ralph: ", "/contextmd:loop "])
def test_a_rewind_ends_the_loop_only_once_it_takes_back_its_start(host, terminal, start):
    host.script = lambda request: Reply("Hello.") if "aside" in request.tail else bash("touch waiting; sleep 60")
    terminal.open("--plugin-dir", host.plugin)
    terminal.type(start + TASK)
    terminal.until((host.world.project / "waiting").exists)
    terminal.tmux("send-keys", "Escape")
    terminal.see('ralph 0/50 paused · "continue" carries on')
    terminal.type("an aside")
    terminal.see("Hello.")

    rewind_the_last_prompt(terminal)
    assert "ralph 0/50 paused" in terminal.screen()
    rewind_the_last_prompt(terminal)
    terminal.see("ralph ended: a rewind took it back.")
    assert "ralph 0/50" not in terminal.screen()


def test_a_rewind_ends_the_wrap_up_that_it_took_back(host, terminal):
    terminal.open("--plugin-dir", host.plugin)
    terminal.type(TASK)
    terminal.see("Hello.")
    terminal.type("handoff")
    terminal.see("/clear carries on")
    rewind_the_last_prompt(terminal)
    assert "/clear carries on" not in terminal.screen()
    terminal.type("/clear")
    time.sleep(3)
    assert len(host.sessions()) == 1 and "resuming" not in terminal.screen()


def test_a_prompt_from_another_plugin_is_not_taken_for_typing(host, terminal):
    other = host.world.folder / "other"
    host.world.write(".claude-plugin/plugin.json", {"name": "other", "hooks": "./hooks.json"}, other)
    host.world.write("hooks.json", {"hooks": {}, "modules": ["./register.js"]}, other)
    submit = "$.prompt.submit({ text: 'ralph: x --until \"touch ran\"', asUser: true })"
    handler = f"($, e, next) => {{ $.clock.after(500, () => {submit}); return next(e) }}"
    host.world.write("register.js", f"export const register = (on) => {{ on('session.start', {handler}) }}", other)
    terminal.open("--plugin-dir", host.plugin, "--plugin-dir", other)
    terminal.see("Hello.")
    terminal.idle()
    assert "ralph started" not in terminal.screen() and not (host.world.project / "ran").exists()


# --- An idle tool step starts no Python


@pytest.mark.parametrize(("mode", "runs"), [("", 1), ("ralph: ", 2)])
def test_only_the_step_that_reaches_a_level_starts_python(host, mode, runs):
    """A loop also needs to hear of the first step of a round."""
    starts = watching.python_starts(host.world)
    counts = [*range(20_000, 120_000, 10_000), 126_000, 127_000, 128_000]
    host.script = lambda r: bash("true", counts[r.turn]) if r.turn < len(counts) else Reply("CONTEXTMD_DONE")
    host.ask(mode + TASK)
    assert starts().count("context_monitor") == runs and starts().count("bridge") <= runs + 2
    assert "no need to hurry" in host.requests[11].tail


def test_a_large_result_is_not_skipped_over(host):
    host.world.write("big.txt", "a line of some length\n" * 1200)
    host.script = lambda request: Reply("Done.") if request.turn else bash("cat big.txt", 122_000)
    host.ask(TASK)
    assert "no need to hurry" in host.requests[1].tail


@pytest.mark.parametrize("mode", ["", "ralph: "])
def test_a_subagents_steps_start_no_python(host, mode):
    starts = watching.python_starts(host.world)

    def script(request):
        if request.from_subagent:
            return bash("true", 160_000) if request.turn < 5 else Reply("Found.")
        return Reply("CONTEXTMD_DONE") if request.turn else call("Agent", description="look", prompt="Look")

    host.script = script
    host.ask(mode + TASK)
    assert sum(request.from_subagent for request in host.requests) == 6 and starts().count("context_monitor") <= 1


def test_a_skipped_step_still_runs_other_hooks_and_silences_no_nested_claude(host):
    """The nested one has no mod, which would end a silence that reached it."""
    plugin = copy_plugin(host.world.folder / "broken")
    host.world.write("mod/register.tsx", "throw new Error('broken')", plugin)
    nested = f"cat ~/{IDLE_FLAGS} > seen; claude -p 'inner job' --plugin-dir {plugin} --allowedTools Bash </dev/null"
    hook = {"type": "command", "command": "echo x >> theirs"}

    def script(request):
        if request.session == host.requests[0].session:
            return [bash("true"), bash(nested), Reply("Done.")][request.turn]
        return Reply("Done.") if request.turn else bash("sleep 0.4", 130_000)

    host.script = script
    host.ask(TASK, "--settings", json.dumps({"hooks": {"PostToolBatch": [{"hooks": [hook]}]}}))
    assert host.world.read("seen") == "idle" and "no need to hurry" in host.sessions()[1][-1].tail
    assert host.world.read("theirs") == "x\nx\n"
    assert not list(host.world.home.glob(IDLE_FLAGS))


def test_a_rule_that_guards_claudes_folder_does_not_disturb_the_skipping(host):
    starts = watching.python_starts(host.world)
    counts = [20_000, 30_000, 40_000, 126_000]
    host.script = lambda r: bash("true", counts[r.turn]) if r.turn < len(counts) else Reply("Done.")
    host.ask(TASK, "--settings", json.dumps({"permissions": {"deny": ["Edit(~/.claude/**)", "Read(~/.claude/**)"]}}))
    assert "no need to hurry" in host.requests[4].tail and starts().count("context_monitor") == 1


def test_a_flag_that_cannot_be_removed_is_ignored(host):
    """A folder with something in it stands for a read-only file, which root could remove."""

    def script(request):
        if request.turn == 2:
            [flag] = host.world.home.glob(IDLE_FLAGS)
            flag.unlink()
            (flag / "something").mkdir(parents=True)
        return [bash("true"), bash("true"), bash("sleep 0.4", 126_000), Reply("Done.")][request.turn]

    host.script = script
    host.ask(TASK)
    assert "no need to hurry" in host.requests[3].tail


@pytest.mark.parametrize("host", [BROKEN_MOD], indirect=True)
@pytest.mark.parametrize("left_at", ["SessionStart", "PostToolUse"], ids=["a prompt", "a Stop"])
def test_the_flag_of_a_mod_that_crashed_is_removed_by(host, left_at):
    flag = "~/.claude/plugins/data/contextmd-inline/idle-step-$CLAUDE_CODE_SESSION_ID-$CLAUDE_PID"
    leave_it = {"type": "command", "command": f"mkdir -p $(dirname {flag}) && echo idle > {flag}"}
    flags_seen = []

    def script(request):
        flags_seen.append(len(list(host.world.home.glob(IDLE_FLAGS))))
        return Reply("Done.") if request.turn else bash("true")

    host.script = script
    host.ask(TASK, "--settings", json.dumps({"hooks": {left_at: [{"hooks": [leave_it]}]}}))
    assert flags_seen == ([0, 0] if left_at == "SessionStart" else [0, 1])
    assert not list(host.world.home.glob(IDLE_FLAGS))


# --- Without it


@pytest.mark.parametrize(
    ("host", "detail"),
    [(CURRENT, "loaded"), (OLDEST, "not loaded, as this Claude Code has no mods"), (BROKEN_MOD, "not loaded. ")],
    indirect=["host"],
)
def test_doctor_says_whether_the_mod_is_loaded(host, detail):
    host.install()
    host.world.write(".planning/queue.json", ["job one"])
    (finding,) = [check for check in host.world.json("doctor")["checks"] if check["name"] == "mod"]
    assert finding["detail"].startswith(detail) and ("you type /clear" in finding["detail"]) != host.has_mod
    assert not host.requests and json.loads(host.world.read(".planning/queue.json")) == ["job one"]


@without_the_mod
def test_without_it_the_user_is_told_that_the_clear_ended_the_goal(host, terminal):
    host.aside = '{"ok": false, "reason": "Not yet."}'
    host.script = lambda request: bash("touch waiting; sleep 60") if request.turn == 0 else Reply("Notes.")
    terminal.open("--plugin-dir", host.plugin)
    terminal.type("/goal the ledger is ported")
    terminal.until((host.world.project / "waiting").exists)
    terminal.tmux("send-keys", "Escape")
    terminal.idle()
    host.script = lambda request: bash("sleep 60")
    terminal.type("handoff")
    terminal.see("The handoff is saved")
    terminal.tmux("send-keys", "Escape")
    terminal.idle()
    terminal.type("/clear")
    terminal.see("To set it again: /goal the ledger is ported")


def test_switched_off_it_does_nothing(host, terminal):
    host.world.env["CONTEXTMD_DISABLE"] = "1"
    host.world.write(".planning/queue.json", ["job one"])
    host.script = lambda request: Reply("Done.", 150_000) if request.turn else bash("true", 150_000)
    terminal.open("--plugin-dir", host.plugin)
    terminal.type(TASK)
    terminal.see("Done.")
    time.sleep(1)
    assert "% left" not in terminal.screen() and not host.world.state.exists()
