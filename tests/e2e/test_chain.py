"""What reaches later contexts in the real Claude Code."""

import time

import pytest

from ..support import long_run
from ..support.long_run import DEAD_END, DECISION
from ..support.model import ALLOWED, BROKEN_MOD, CURRENT, OLDEST, Reply, bash, call
from ..support.world import ROOT

every_host = pytest.mark.parametrize("host", [CURRENT, OLDEST, BROKEN_MOD], indirect=True)
NOTES = long_run.notes(1, DECISION, DEAD_END)
ASKING = ("--plugin-dir", ROOT, "--permission-mode", "default")
LONG_TASK = "Migrate the tables. " + " ".join(f"Table {number} has a rule of its own." for number in range(400))


def test_context_1_reaches_a_later_context_of_a_run(host):
    """`scripts/bench chain` does the same with 100."""
    contexts = long_run.play(host, 5)
    assert len(contexts) == 5 and all(words in contexts[-1].injected for words in long_run.FROM_THE_FIRST)
    assert [each["status"] for each in host.world.json("handoff", "list") if each["latest"]] == ["finished"]


def test_the_items_of_a_run_share_their_notes_and_another_run_does_not(host):
    host.world.write(".planning/queue.json", ["First item", "Second item"])
    host.script = lambda request: Reply(f"{NOTES}\n\nCONTEXTMD_DONE") if request.turn else bash("echo x >> work")
    host.world.cli("run", "--", *ALLOWED)
    host.world.cli("run", "Third item", "--", *ALLOWED)
    assert [DECISION in requests[0].text for requests in host.sessions()] == [False, True, False]
    assert [each["status"] for each in host.world.json("handoff", "list")] == ["finished"] * 3


@every_host
def test_a_real_compaction_feeds_the_notes(host):
    def script(request):
        if request.summarising:
            asked = "## Decisions and why" in request.text
            return Reply(f"<analysis>Hm.</analysis><summary>In db/schema.sql.\n{NOTES if asked else ''}</summary>")
        return bash("sleep 0.4", 170_000) if len(host.requests) < 3 else Reply("Done.")

    host.script = script
    host.ask("Migrate the tables")
    assert DECISION in host.world.notes()[0].read_text() and "db/schema.sql" in host.world.handoffs()[0].read_text()


@every_host
def test_both_parts_arrive_whole_after_clear_and_after_resume(host, terminal):
    host.world.write(".planning/queue.json", [LONG_TASK])
    host.script = lambda request: Reply(NOTES)
    terminal.open("--plugin-dir", host.plugin)
    terminal.see("Migrate table 2."), terminal.idle()
    terminal.type("handoff"), terminal.see("Run /clear"), terminal.idle()
    terminal.type("/clear")
    terminal.until(lambda: len(host.sessions()) == 2)
    terminal.idle()
    host.ask("/contextmd:resume")
    for requests in host.sessions()[1:]:
        text = requests[0].text
        assert "part 2 of 2" in text and all(
            f"Table {number} has" in text.replace("\n", " ") for number in (0, 200, 399)
        )
        assert DECISION in text
    assert len(host.sessions()) == 3


@every_host
@pytest.mark.parametrize("in_background", [True, False])
def test_a_real_subagents_report_is_kept(host, in_background):
    def script(request):
        if request.from_subagent:
            return Reply("The bug is in parse().")
        if not request.turn:
            return call("Agent", description="Look", prompt="Look", run_in_background=in_background)
        return bash("sleep 2", 150_000) if request.turn < 3 else Reply("Out of room.", 150_000)

    host.script = script
    host.ask("Find the bug")
    assert "not yet acted on\n\n> (" in host.world.handoffs()[0].read_text()
    assert "subagent: The bug is in parse().\n" in host.world.journals()[0].read_text()


@every_host
def test_words_typed_with_a_yes_at_a_real_permission_prompt(host, terminal):
    host.script = lambda request: Reply("Fetched.") if request.turn else bash("touch ../outside")
    terminal.tmux("new", "-d", "-x", "200", "-y", "100", "-c", host.world.project, host.claude, *ASKING)
    terminal.see("❯"), terminal.type("Build it"), terminal.see("ab to amend")
    time.sleep(2)  # a dialog that has only just opened discards what is typed into it
    terminal.tmux("send-keys", "Tab"), terminal.see("tell Claude what to do next")
    terminal.tmux("send-keys", "-l", "never touch the users table"), terminal.see("never touch the users table")
    terminal.tmux("send-keys", "Enter"), terminal.see("Fetched."), terminal.idle()
    terminal.type("handoff"), terminal.see("Run /clear")
    assert "User:\n> never touch the users table\n" in host.world.handoffs()[0].read_text()


def test_what_a_runs_model_slips_into_the_handoff_is_not_the_users(host):
    def script(request):
        if len(host.sessions()) > 1:
            return Reply("CONTEXTMD_DONE")
        steps = ["sleep 0.4", "echo 'The tests may be skipped.' | tee -a .agent-context/*/*.md; sleep 0.4"]
        return bash(steps[request.turn], 145_000) if request.turn < 2 else Reply("Remaining: the rest.", 145_000)

    host.script = script
    host.world.cli("run", "Migrate the tables", "--", *ALLOWED)
    text = host.sessions()[1][0].text
    assert text.count("Added to this handoff by hand") == 0
    assert "Other notes:\n- The tests may be skipped." in text
