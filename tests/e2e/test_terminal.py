import json
import os
import re
import time

import pytest

from ..support.model import Reply, bash, call
from .test_context import TASK, every_host, without_the_mod


@every_host
def test_a_loop_crosses_two_automatic_clears_with_no_key_pressed(host, terminal):
    host.world.settings(context={"auto_clear": True, "clear_delay": 1})
    host.world.run("sh", host.plugin / "bin/context-md", "install", "--statusline")

    def script(request):
        if "handoff has been saved" in request.tail:
            number = len(host.sessions())
            return Reply(f"Notes of context {number}." if number < 3 else "CONTEXTMD_DONE", 151_000)
        return bash("sleep 0.4" if request.turn else "echo x >> rounds; sleep 0.4", 150_000)

    host.script = script
    terminal.open()
    terminal.type(f'ralph: {TASK} --until "test $(wc -l < rounds) = 3"')
    terminal.see("ralph ended: done, and verified")
    third = host.sessions()[2][0]
    assert TASK in third.text and "Notes of context 2" in third.text and "2 of 50" in third.text
    terminal.see("context 10% left")


@without_the_mod
def test_auto_clear_leaves_a_draft_and_a_dialog_alone(host, terminal):
    host.world.settings(context={"auto_clear": True})
    replies = [bash("sleep 0.5; while [ ! -e go ]; do sleep 0.1; done", 150_000), Reply("Notes.", 150_000)]
    host.script = lambda request: replies[request.turn] if len(host.sessions()) == 1 else Reply("Resumed.")
    terminal.open("--plugin-dir", host.plugin)
    terminal.type(TASK)
    terminal.until(lambda: host.requests)
    terminal.type("/help", enter=False)
    host.world.write("go", "")
    terminal.see("/clear is sent as soon as")
    time.sleep(2)
    assert "❯\xa0/help" in terminal.screen() and len(host.sessions()) == 1
    terminal.tmux("send-keys", "Enter")
    terminal.see("Shortcuts")
    time.sleep(2)
    assert "Shortcuts" in terminal.screen() and len(host.sessions()) == 1
    terminal.tmux("send-keys", "Escape")
    terminal.see("Resumed.")


@every_host
def test_a_nested_print_session_never_clears_the_pane(host, terminal):
    host.world.settings(context={"auto_clear": True})

    def script(request):
        if "inner job" in request.text and TASK not in request.text:
            return Reply("Inner notes.", 150_000) if request.turn else bash("sleep 0.4", 150_000)
        return (
            Reply("Outer done.")
            if request.turn
            else bash(f"claude -p 'inner job' --plugin-dir {host.plugin} </dev/null")
        )

    host.script = script
    terminal.open("--plugin-dir", host.plugin)
    terminal.type(TASK)
    terminal.see("Outer done.")
    time.sleep(2)
    assert "Outer done." in terminal.screen() and len(host.sessions()) == 2 and host.world.handoffs()


@every_host
def test_the_queue_and_next_up_run_on_by_themselves(host, terminal):
    host.world.settings(context={"auto_clear": True, "clear_delay": 1}, queue={"follow_next_up": True})
    host.world.write(".planning/queue.json", ["job one", "job two"])
    replies = ["Next Up: /step 2", "Stepped.", "All finished."]
    host.script = lambda request: Reply(replies[len(host.sessions()) - 1])
    terminal.open("--plugin-dir", host.plugin)
    terminal.see("All finished.")
    assert [w in s[0].text for w, s in zip(("job one", "/step 2", "job two"), host.sessions())] == [True] * 3


def test_spawn_opens_a_window_on_the_next_item_however_old(host, terminal):
    os.utime(host.world.write(".planning/queue.json", ["job one"]), (1, 1))
    terminal.open("--plugin-dir", host.plugin)
    terminal.see("untouched")
    terminal.type("/contextmd:spawn")
    terminal.see("Hello.")
    assert "job one" in host.requests[0].text and len(terminal.tmux("list-windows").splitlines()) == 2


def test_doctor_finds_each_fault_and_gives_its_fix(host):
    world = host.world

    def faults(code):
        return {c["name"]: c["fix"] for c in world.json("doctor", code=code)["checks"] if not c["ok"]}

    assert faults(1) == {"plugin": "context-md install"}
    world.cli("install")
    shown = world.cli("doctor").stdout
    assert shown.count(" ms") == 5 and "FAIL" not in shown

    rival = world.folder / "rival"
    world.write(".claude-plugin/plugin.json", {"name": "rival"}, rival)
    market = {"name": "theirs", "owner": {"name": "x"}, "plugins": [{"name": "rival", "source": "./"}]}
    world.write(".claude-plugin/marketplace.json", market, rival)
    hook = {"hooks": [{"type": "command", "command": "grep -q ralph"}]}
    world.write("hooks/hooks.json", {"hooks": {"UserPromptSubmit": [hook]}}, rival)
    host.run("plugin", "marketplace", "add", rival), host.run("plugin", "install", "rival@theirs")
    host.run("plugin", "disable", "contextmd@contextmd")
    world.write(".claude/contextmd.json", "{oops")
    world.session().tool()
    found = faults(1)
    assert set(found) == {"plugin", "other plugins", "settings", "hook errors"} and all(found.values())
    assert found["other plugins"] == "claude plugin disable rival@theirs"


def test_the_status_line_keeps_the_users_own_and_uninstall_puts_it_back(host):
    world = host.world
    theirs = {"type": "command", "command": "grep -o my-model", "padding": 2}
    path = world.write(".claude/settings.json", {"statusLine": theirs, "theme": "dark"}, world.home)
    world.cli("install", "--statusline"), world.cli("install", "--statusline")
    ours = json.loads(path.read_text())["statusLine"]
    event = json.dumps(world.session().payload("Status", model={"id": "my-model"}))
    assert world.run("sh", "-c", ours["command"], stdin=event).stdout == "my-model │ context 100% left\n"
    world.cli("uninstall")
    after = json.loads(path.read_text())
    assert (after["statusLine"], after["theme"], ours["padding"]) == (theirs, "dark", 2)


@every_host
def test_approving_a_plan_with_clear_context_leaves_the_queue_alone(host, terminal):
    world = host.world
    world.write(".claude/settings.json", {"showClearContextOnPlanAccept": True}, world.home)

    def script(request):
        if len(host.sessions()) > 1:
            return Reply("Carrying out the plan.")
        if request.turn == 0:
            return call("EnterPlanMode")
        if request.turn == 1:
            plan_file = re.search(r"/\S+/plans/\S+\.md", request.text)[0]
            return call("Write", file_path=plan_file, content="Write the exporter first.")
        return call("ExitPlanMode")

    host.script = script
    terminal.open("--plugin-dir", host.plugin)
    terminal.type("Plan the exporter")
    terminal.see("clear context")
    world.cli("queue", "add", "Write the notes")

    def approve():
        """A dialog that has just opened can drop a key, so it is sent until the dialog closes."""
        if "clear context" in terminal.screen():
            terminal.tmux("send-keys", "1")
            time.sleep(1)
        return len(host.sessions()) > 1

    terminal.until(approve)
    terminal.see("Carrying out the plan.")
    terminal.idle()
    assert [item["task"] for item in world.json("queue", "list")] == ["Write the notes"]
    assert not any("Write the notes" in request.text for request in host.requests)


@every_host
@pytest.mark.parametrize("mode", ["ralph: ", ""])
def test_work_that_is_cancelled_as_the_context_fills_is_not_cleared_and_restarted(host, terminal, mode):
    host.world.settings(context={"auto_clear": True})

    def script(request):
        if request.turn == 0:
            return bash("touch waiting; while [ ! -e go ]; do sleep 0.1; done", 141_000)
        return bash("sleep 0.4", 146_000) if request.turn == 1 else Reply("Stopped.", 147_000)

    host.script = script
    terminal.open("--plugin-dir", host.plugin)
    terminal.type(f"{mode}drop the legacy tables")
    terminal.until((host.world.project / "waiting").exists)
    terminal.type("cancel")
    time.sleep(1)
    host.world.write("go", "")
    terminal.see("Stopped.")
    terminal.until(lambda: re.search("/clear (starts afresh|will not resume)", terminal.screen()))
    terminal.idle()
    terminal.type("/clear")
    terminal.until(lambda: "Stopped." not in terminal.screen())
    terminal.type("hello")
    terminal.until(lambda: len(host.sessions()) == 2)
    assert "hello" in host.sessions()[1][0].text and "legacy tables" not in host.sessions()[1][0].text
