import time

import pytest

from ..support.model import BROKEN_MOD, CURRENT, OLDEST, Reply, bash, call

TASK = "Port the ledger to the new schema"
every_host = pytest.mark.parametrize("host", [CURRENT, OLDEST, BROKEN_MOD], indirect=True)
without_the_mod = pytest.mark.parametrize("host", [OLDEST, BROKEN_MOD], indirect=True)


@every_host
def test_work_survives_clear_with_no_key_pressed(host, terminal):
    world = host.world
    del world.env["CONTEXTMD_PYTHON"]
    world.settings(context={"auto_clear": False} if host.has_mod else {})
    host.install()

    def script(request):
        if request.session != host.requests[0].session:
            return Reply("Carrying on.")
        if "handoff has been saved" in request.tail:
            return Reply("Remaining: migrate the invoices table.", 146_000)
        # The pause lets the transcript catch up, as a real tool call would.
        return bash(f"echo {request.turn} >> work.txt; sleep 0.4", [60_000, 128_000, 144_000][min(request.turn, 2)])

    host.script = script
    terminal.open()
    terminal.type(TASK)
    terminal.see("Run /clear")
    first = host.sessions()[0]
    assert first[-1].text.count("no need to hurry") == first[-1].text.count("handoff has been saved") == 1
    terminal.see("23% of the context is left")

    terminal.type("/clear")
    terminal.see("Carrying on.")
    (woken,) = host.sessions()[1]
    assert all(words in woken.text for words in (TASK, "migrate the invoices table", "?? work.txt"))
    terminal.see(f"Task: {TASK}")
    terminal.see("contextmd resumes the work")
    assert "Stop hook feedback" not in terminal.screen()
    assert "error" not in world.log()


@every_host
def test_a_queued_slash_command_starts_by_itself(host, terminal):
    host.world.write(".claude/commands/gsd/plan-phase.md", "---\ndescription: Plan\n---\nPlan phase $ARGUMENTS now.")
    host.world.write(".planning/queue.json", "/gsd:plan-phase 3")
    host.script = lambda request: Reply("Planned.") if request.turn else call("Skill", skill="gsd:plan-phase", args="3")
    terminal.open("--plugin-dir", host.plugin)
    terminal.see("Planned.")
    assert "/gsd:plan-phase 3" in host.requests[0].text
    assert "Plan phase 3 now." in host.requests[1].tail
    assert not (host.world.project / ".planning/queue.json").exists()


def test_a_launch_prompt_is_not_preempted_by_the_queue(host, terminal):
    host.world.write(".planning/queue.json", "queued work")
    terminal.open("explain X", "--plugin-dir", host.plugin)
    terminal.see("Hello.")
    terminal.see("started with a prompt")
    assert "queued work" not in host.requests[0].text


def test_print_mode_saves_a_handoff_leaves_the_queue_and_does_not_stop_the_model(host):
    host.world.write(".planning/queue.json", "queued work")
    host.script = lambda request: bash("sleep 0.4", 150_000) if request.turn < 2 else Reply("Finished.", 150_000)
    host.ask(TASK)
    assert "contextmd" not in host.requests[-1].tail and "queued work" not in host.requests[-1].text
    assert TASK in host.world.handoffs()[0].read_text()
    assert host.world.read(".planning/queue.json") == "queued work"


def test_the_handoff_comes_back_after_a_real_compaction(host):
    def script(request):
        if len(host.requests) <= 3:
            return bash("sleep 0.4", [50_000, 100_000, 170_000][request.turn])
        time.sleep(0.3)
        return Reply("A summary that forgets the task.")

    host.script = script
    host.ask(TASK)
    after = host.requests[-1].text
    assert "just before the conversation was compacted" in after and f"> {TASK}" in after


@pytest.mark.parametrize("agent", ["Explore", "Plan", "general-purpose"])
def test_every_subagent_sees_the_instructions_exactly_once(host, agent):
    rules = [f"Rule {number:04} is to keep things tidy and small." for number in range(550)]
    host.world.write("CLAUDE.md", "@AGENTS.md")
    host.world.write("AGENTS.md", "\n".join(rules))

    def script(request):
        if request.turn or request.from_subagent:
            return Reply("Done.")
        return call("Agent", description="look", prompt="Look around", subagent_type=agent)

    host.script = script
    host.ask("Delegate")
    seen = next(request for request in host.requests if request.from_subagent).text
    assert {seen.count(rule) for rule in rules} == {1}
