"""What people do in a terminal, and what the handoff makes of it."""

import re
import time

from ..support.model import Reply, call


def handoff(host, terminal):
    terminal.type("handoff")
    terminal.see("Run /clear")
    return host.world.handoffs()[-1].read_text()


def test_an_instruction_that_was_rewound_is_left_out(host, terminal):
    host.script = lambda request: Reply(f"Answer {len(host.requests)}.")
    terminal.open("--plugin-dir", host.plugin)
    for count, words in enumerate(("build the store", "use mongodb"), 1):
        terminal.type(words), terminal.see(f"Answer {count}."), terminal.idle()
    terminal.type("/rewind"), terminal.see("(current)")
    terminal.tmux("send-keys", "Up")
    terminal.until(lambda: not re.search(r"❯\s+\(current\)", terminal.screen()))
    terminal.tmux("send-keys", "Enter"), terminal.see("Restore conversation")
    terminal.tmux("send-keys", "Enter"), terminal.until(lambda: "❯\xa0use mongodb" in terminal.screen())
    terminal.tmux("send-keys", "C-u")
    terminal.type("use postgres"), terminal.see("Answer 3."), terminal.idle()
    text = handoff(host, terminal)
    assert "> build the store" in text and "> use postgres" in text and "mongodb" not in text


def test_an_approved_plan_is_named(host, terminal):
    def script(request):
        if request.turn == 1:
            return call("Write", file_path=re.search(r"/\S+/plans/\S+\.md", request.tail)[0], content="# The plan")
        return {0: call("EnterPlanMode"), 2: call("ExitPlanMode")}.get(request.turn, Reply("Begun."))

    host.script = script
    terminal.open("--plugin-dir", host.plugin)
    terminal.type("plan the store"), terminal.see("manually approve edits")

    def approved():
        time.sleep(1.5)  # the dialog ignores keys that come too soon
        terminal.tmux("send-keys", "Enter")
        return "Begun." in terminal.screen()

    terminal.until(approved)
    terminal.idle()
    assert re.search(r"> \(Approved the plan in \S+/plans/\S+\.md\)", handoff(host, terminal))
