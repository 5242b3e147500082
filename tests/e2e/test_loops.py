import json
import time

import pytest

from ..support.model import BROKEN_MOD, CURRENT, Reply, bash, call
from .test_context import every_host


def loops(world):
    return [
        json.loads(path.read_text())
        for path in sorted(world.state.glob("*/*-state.json"), key=lambda p: p.stat().st_mtime)
    ]


@every_host
@pytest.mark.parametrize("prompt", ["ralph: make it pass", "/contextmd:loop make it pass"])
def test_a_false_claim_is_sent_back_and_the_true_one_ends_the_loop(host, prompt):
    host.world.settings(checks={"test": "cat result.txt"})
    replies = [Reply("CONTEXTMD_DONE"), bash("touch result.txt"), Reply("Now it is.\nCONTEXTMD_DONE")]
    host.script = lambda request: replies[request.turn]
    host.ask(prompt)
    assert len(host.requests) == 3
    assert "result.txt: No such file" in host.requests[1].tail
    assert loops(host.world)[0]["deactivatedReason"] == "verified"


def test_a_working_loop_is_continued_exactly_50_times(host):
    host.script = lambda request: Reply("More to do.") if request.turn % 2 else bash(f"echo {request.turn} > n")
    host.ask("ralph: never finish")
    assert host.requests[-1].text.count("ralph loop goes on") == 50
    assert "(50/50)" in host.requests[-1].text
    assert loops(host.world)[0]["deactivatedReason"] == "max_reinforcements_exceeded"


def test_an_idle_loop_ends_by_our_rule_before_the_hosts(host):
    host.ask("ralph: never start")
    assert len(host.requests) == 3
    assert loops(host.world)[0]["deactivatedReason"] == "idle"


def test_a_background_subagent_is_waited_for_at_no_cost(host):
    def script(request):
        if request.from_subagent:
            time.sleep(2)
            return Reply("The subagent's finding.")
        if not request.turn:
            return call("Agent", description="look", prompt="Look", subagent_type="Explore", run_in_background=True)
        return Reply("CONTEXTMD_DONE" if "subagent's finding" in request.text else "Waiting.")

    host.script = script
    host.ask("ultrawork: look around")
    (loop,) = loops(host.world)
    assert (loop["deactivatedReason"], loop["reinforcement_count"]) == ("unverified", 0)


def test_a_loop_crosses_a_compaction_and_a_clear(host, terminal):
    # The check is slow so that round two's count, which is written late, is in the transcript before its Stop ends.
    check = "sleep 0.4; test -e ok"
    steps = [
        *(bash("sleep 0.4", 50_000), Reply("Round one.", 60_000), bash("sleep 0.4", 170_000)),
        *(bash("sleep 0.4", 30_000), Reply("Round two.", 150_000), bash("touch waiting; sleep 60", 151_000)),
        *(bash("touch ok"), Reply("Round three.")),
    ]
    working = []
    host.world.settings(context={"auto_clear": False})

    def script(request):
        if request.summarising:
            return Reply("<summary>A summary that forgets everything.</summary>")
        working.append(request)
        return steps[len(working) - 1]

    host.script = script
    terminal.open("--plugin-dir", host.plugin)
    terminal.type(f'autopilot: port the ledger --until "{check}"')
    terminal.until((host.world.project / "waiting").exists)
    terminal.see("autopilot 2/50")
    terminal.tmux("send-keys", "Escape")
    terminal.idle()
    terminal.type("/clear")
    terminal.see("autopilot ended: done, and verified")
    assert "problem" not in terminal.screen()
    for request, count in ((working[3], 1), (working[6], 2)):
        assert all(w in request.text for w in ("port the ledger", "1. Specify", f"`{check}`", f"{count} of 50"))
    assert "forgets everything" in working[3].text and len(host.sessions()) == 2


@every_host
def test_after_esc_a_prompt_is_not_dragged_back_but_a_mid_turn_one_changes_nothing(host, terminal):
    def script(request):
        if "what time" in request.tail:
            return Reply("It is noon.")
        if "use tabs" in request.tail:
            return Reply("Tabs it is.")
        if "has started a ralph loop" in request.tail and request.turn:
            return Reply("CONTEXTMD_DONE")
        return bash("touch second; sleep 60" if request.turn else "touch first; while [ ! -e go ]; do sleep 0.1; done")

    host.script = script
    terminal.open("--plugin-dir", host.plugin)
    terminal.type("ralph: port the ledger")
    terminal.until((host.world.project / "first").exists)
    terminal.type("use tabs")
    time.sleep(1)
    host.world.write("go", "")
    terminal.until((host.world.project / "second").exists)
    terminal.see("ralph 1/50")
    terminal.tmux("send-keys", "Escape")
    terminal.idle()
    terminal.type("what time is it")
    terminal.see("It is noon.")
    terminal.see("is paused")
    terminal.idle()
    assert "what time" in host.requests[-1].tail
    terminal.type("continue")
    terminal.see("ralph ended")


@pytest.mark.parametrize("host", [CURRENT, BROKEN_MOD], indirect=True)
@pytest.mark.parametrize(
    ("words", "check"),
    [
        ("/contextmd:cancel", "false"),
        *((words, "touch checking; sleep 300") for words in ("stop", "/contextmd:cancel")),
    ],
)
def test_a_cancel_that_claude_code_holds_back_still_ends_the_loop(host, terminal, words, check):
    host.script = lambda request: Reply("A round.") if request.turn % 2 else bash("date +%N >> work; sleep 0.5")
    terminal.open("--plugin-dir", host.plugin)
    terminal.type(f'ralph: port the ledger --until "{check}"')
    terminal.until((host.world.project / ("work" if check == "false" else "checking")).exists)
    terminal.type(words)
    terminal.see("is cancelled")
    terminal.idle()
    assert host.world.json("loop", "status") == []


def test_the_checks_follow_the_session_into_a_worktree(host):
    steps = [
        Reply(tools=[("EnterWorktree", {"name": "aside"})]),
        bash("touch broken"),
        Reply("CONTEXTMD_DONE"),
        bash("rm broken"),
        Reply("CONTEXTMD_DONE"),
    ]
    host.script = lambda request: steps[request.turn]
    host.ask("ralph: refactor it", "--allowedTools", "EnterWorktree", env={"CONTEXTMD_CHECKS_TEST": "test ! -e broken"})
    assert len(host.requests) == 5 and "exited 1 in " in host.requests[3].tail and "aside" in host.requests[3].tail
