"""The mod clears and resumes by itself: installed from a marketplace, in a terminal that is not known to be tmux."""

import time

import pytest

from ..support import watching
from ..support.model import Reply, bash, call
from .test_context import TASK

FULL = 150_000
WAITING = "touch waiting; while [ ! -e go ]; do sleep 0.1; done"


class User:
    def __init__(self, host, terminal):
        self.host, self.terminal, self.world = host, terminal, host.world
        host.install()
        self.notifications = watching.notifications(self.world)

    def starts(self, prompt, script, **context):
        self.world.settings(context={"clear_delay": 1, **context})
        self.host.script = script
        self.terminal.open(columns=80, hide_tmux=True)
        if prompt:
            self.terminal.type(prompt)

    def is_notified(self, words):
        self.terminal.until(lambda: any(words in message for message in self.notifications()))

    def is_not_cleared(self, contexts=1, seconds=3):
        time.sleep(seconds)
        assert len(self.host.sessions()) == contexts and "clearing in" not in self.terminal.screen()


@pytest.fixture
def user(host, terminal):
    yield User(host, terminal)
    assert "error" not in host.world.log()


def is_asked(request):
    return "handoff has been saved" in request.tail


def one_wrap_up(host, notes="Remaining: the invoices.", step="echo x >> work"):
    def script(request):
        if len(host.sessions()) > 1:
            return Reply("Resumed.")
        return Reply(notes, FULL) if request.turn else bash(step, FULL)

    return script


def test_one_prompt_crosses_ten_contexts(host, terminal, user):
    def script(request):
        number = len(host.sessions())
        if number == 11:
            return Reply("All ported.\nCONTEXTMD_DONE")
        if is_asked(request):
            return Reply(f"## Decisions and why\n- Chose plan {number}.\n## Next steps\n- Part {number + 1}.", FULL)
        return bash(f"echo {number} >> work", [20_000, 130_000, FULL][request.turn])

    user.starts(TASK, script)
    terminal.until(lambda: len(host.sessions()) > 5)
    terminal.see("All ported.")
    last = host.sessions()[10][0].text
    assert all(words in last for words in (TASK, "Chose plan 1.", "Part 11."))
    terminal.see("Claude's last notes: ## Decisions and why - Chose plan 10. ## Next steps - Part 11.")
    terminal.see("contextmd resumes the work")
    user.is_not_cleared(contexts=11)


def test_a_checked_loop_crosses_ten_contexts(host, terminal, user):
    def script(request):
        if len(host.sessions()) == 11:
            return Reply("CONTEXTMD_DONE") if request.turn else bash("touch done")
        return Reply("More remains.", FULL) if is_asked(request) else bash("echo x >> work", FULL)

    user.starts(f'ralph: {TASK} --until "test -e done"', script)
    terminal.until(lambda: len(host.sessions()) > 5)
    terminal.see("ralph ended: done, and verified")
    assert "10 of 50" in host.sessions()[10][0].text
    user.is_notified("ralph ended: done, and verified")
    assert len(user.notifications()) == 1


def test_a_queue_of_three_runs_through_however_each_item_ends(host, terminal, user):
    """The first needs a wrap-up, the second crosses the level with its answer, and the third claims done."""
    host.world.write(".planning/queue.json", ["job one", "job two", "job three"])

    def script(request):
        number = len(host.sessions())
        if number == 1:
            return Reply("Half of it.", FULL) if request.turn else bash("echo x >> work", FULL)
        return {2: Reply("One is done.\nCONTEXTMD_DONE"), 3: Reply("Two is done.", FULL), 4: Reply("The end.")}[number]

    user.starts("", script)
    terminal.see("The end.")
    jobs = ["job one", "job one", "job two", "job three"]
    assert [job in requests[0].text for job, requests in zip(jobs, host.sessions())] == [True] * 4
    terminal.see("Claude's last notes: Two is done.")
    user.is_not_cleared(contexts=4)
    assert "queue" not in terminal.screen().partition("The end.")[2]


def test_the_countdown_takes_ten_seconds_unless_it_is_set(host, terminal, user):
    host.script = one_wrap_up(host)
    terminal.open(columns=80, hide_tmux=True)
    terminal.type(TASK)
    terminal.see("context 10% left · clearing in 10 s · Esc holds")
    terminal.see("clearing in 2 s")
    assert len(host.sessions()) == 1
    terminal.see("Resumed.")


@pytest.mark.parametrize("keys", [["Escape"], ["h", "m"], ["PageUp"]])
def test_a_key_holds_the_countdown_and_the_line_says_how_to_go_on(host, terminal, user, keys):
    user.starts(TASK, one_wrap_up(host), clear_delay=4)
    terminal.see("clearing in")
    terminal.tmux("send-keys", *keys)
    terminal.see("context 10% left · /clear carries on")
    terminal.tmux("send-keys", "C-u")
    user.is_not_cleared(seconds=5)
    assert not user.notifications()
    terminal.type("/clear")
    terminal.see("Resumed.")


@pytest.mark.parametrize("key", ["C-o", "C-r", "!"])
def test_so_does_a_key_that_opens_another_view(host, terminal, user, key):
    user.starts(TASK, one_wrap_up(host), clear_delay=3)
    terminal.see("clearing in")
    terminal.tmux("send-keys", key)
    user.is_not_cleared(seconds=5)


def test_never_under_a_draft(host, terminal, user):
    user.starts(TASK, one_wrap_up(host, step=WAITING), clear_delay=0)
    terminal.until((host.world.project / "waiting").exists)
    terminal.type("and also", enter=False)
    host.world.write("go", "")
    user.is_notified("there is a draft")
    user.is_not_cleared()
    assert "❯\xa0and also" in terminal.screen() and "/clear carries on" in terminal.screen()


def test_never_under_a_dialog(host, terminal, user):
    user.starts(TASK, one_wrap_up(host, step=WAITING))
    terminal.until((host.world.project / "waiting").exists)
    terminal.type("/status")
    terminal.see("Session ID")
    host.world.write("go", "")
    terminal.until(lambda: len(host.requests) == 2)
    time.sleep(5)
    assert len(host.sessions()) == 1 and "Session ID" in terminal.screen()
    terminal.tmux("send-keys", "Escape")
    terminal.see("Resumed.")


def test_never_while_a_background_agent_runs(host, terminal, user):
    def script(request):
        if request.from_subagent:
            return Reply("The report.") if request.turn else bash(WAITING)
        if len(host.sessions()) > 1:
            return Reply("Resumed.")
        if request.turn == 0:
            return call("Agent", FULL, description="look", prompt="Look", run_in_background=True)
        return Reply("Remaining: the invoices.", FULL)

    user.starts(TASK, script)
    terminal.see("/clear is sent once the subagent has reported")
    user.is_not_cleared()
    host.world.write("go", "")
    terminal.see("Resumed.")
    assert "The report." in host.sessions()[1][0].text


def test_never_while_a_teammate_works(host, terminal, user):
    """A Stop lists an idle teammate as running too, so only the session's status tells the two apart."""
    host.world.env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = "1"
    teammate = ("Agent", {"description": "look", "prompt": "Look", "name": "scout"})

    def script(request):
        if request.from_subagent:
            return Reply("The report.") if request.turn else bash(WAITING)
        if len(host.sessions()) > 1:
            return Reply("Resumed.")
        return Reply("Remaining: the invoices.", FULL) if request.turn else Reply(tools=[teammate], tokens=FULL)

    user.starts(TASK, script)
    terminal.see("waiting to clear")
    user.is_not_cleared()
    host.world.write("go", "")
    terminal.see("Resumed.")
    assert "The report." in host.sessions()[1][0].text


@pytest.mark.parametrize("notes", ["Shall I drop the old table?", "Which table?\n\n1. The old one\n2. The new one"])
def test_never_after_a_question(host, terminal, user, notes):
    user.starts(TASK, one_wrap_up(host, notes))
    user.is_notified(f"Claude asks: {notes.splitlines()[0]}")
    user.is_not_cleared()


def test_never_after_a_queued_items_question(host, terminal, user):
    host.world.write(".planning/queue.json", ["job one", "job two"])
    user.starts("", lambda request: Reply("Which file do you mean?"))
    user.is_notified("Claude asks: Which file")
    user.is_not_cleared()
    terminal.see("queue 1 · /clear starts the next")


def test_never_after_a_claim_of_done(host, terminal, user):
    user.starts(TASK, one_wrap_up(host, "All ported.\nCONTEXTMD_DONE"))
    terminal.see("this task will not restart")
    user.is_not_cleared()


def test_never_after_an_answer_that_merely_crossed_the_level(host, terminal, user):
    user.starts("Explain the ledger", lambda request: Reply("It keeps accounts.", FULL))
    terminal.see("context 10% left · /clear carries on")
    user.is_not_cleared()
    assert not user.notifications()


def test_never_after_the_user_asked_for_the_handoff(host, terminal, user):
    user.starts("handoff", lambda request: Reply("Remaining: the invoices."))
    terminal.see("/clear carries on")
    user.is_not_cleared()


def test_never_when_it_is_switched_off(host, terminal, user):
    user.starts(TASK, one_wrap_up(host), auto_clear=False)
    user.is_notified("The context is full. /clear carries on.")
    user.is_not_cleared()


def test_never_without_a_transcript_for_the_handoff_to_draw_on(host, terminal, user):
    host.world.env["CLAUDE_CODE_SKIP_PROMPT_HISTORY"] = "1"
    user.starts(TASK, one_wrap_up(host))
    user.is_notified("keeps no transcript")
    user.is_not_cleared()


def test_never_under_print(host, user):
    host.world.settings(context={"auto_clear": True, "clear_delay": 0})
    host.script = lambda request: Reply("More remains.", FULL) if request.turn else bash("echo x >> work", FULL)
    assert host.run("-p", TASK, "--allowedTools", "Bash").stdout == "More remains.\n"
    assert len(host.sessions()) == 1 and not is_asked(host.requests[-1])


@pytest.mark.parametrize("reply", ["Shall I go on?", "CONTEXTMD_DONE"])
def test_a_loop_answers_a_question_or_a_false_claim_before_it_clears(host, terminal, user, reply):
    replies = [
        bash("echo x >> work", FULL),
        Reply(reply, FULL),
        bash("ls", FULL),
        Reply("The check still fails.", FULL),
    ]

    def script(request):
        if len(host.sessions()) == 1:
            return replies[request.turn]
        return Reply("CONTEXTMD_DONE") if request.turn else bash("touch done")

    user.starts(f'ralph: {TASK} --until "test -e done"', script)
    terminal.see("ralph ended: done, and verified")
    assert "Nobody is there to answer" in host.requests[2].tail
    assert "The check still fails." in host.sessions()[1][0].text


def test_a_loop_that_asks_again_waits_for_the_user(host, terminal, user):
    user.starts(f'ralph: {TASK} --until "test -e done"', one_wrap_up(host, "Shall I drop the table?"))
    user.is_notified("Claude asks: Shall I drop the table?")
    terminal.see("ralph 2/50 paused · answer, or /clear")
    user.is_not_cleared()


def in_the_background(command, tokens=20_000):
    return call("Bash", tokens, command=command, run_in_background=True)


def test_a_question_still_holds_after_a_background_command_has_reported(host, terminal, user):
    replies = [in_the_background(WAITING, FULL), Reply("Shall I drop the table?", FULL), Reply("It has ended.", FULL)]
    user.starts(TASK, lambda request: replies[request.turn])
    user.is_notified("Claude asks")
    host.world.write("go", "")
    terminal.see("It has ended.")
    user.is_not_cleared()


def test_an_item_waits_for_its_background_tests_but_not_for_a_server(host, terminal, user):
    host.world.write(".planning/queue.json", ["job one", "job two", "job three"])
    server = host.world.script("npm", "sleep 30", host.world.folder / "path")
    contexts = [
        [in_the_background("touch waiting; sleep 6"), Reply("I will wait for the tests."), Reply("They pass.")],
        [in_the_background(f"{server.name} run dev"), Reply("It is served.")],
        [Reply("The end.")],
    ]
    user.starts("", lambda request: contexts[len(host.sessions()) - 1][request.turn])
    terminal.see("The end.")
    assert [len(requests) for requests in host.sessions()] == [3, 2, 1]


def test_the_queue_goes_on_after_a_wrap_up_that_was_held(host, terminal, user):
    host.world.write(".planning/queue.json", ["job one", "job two"])
    user.starts("", one_wrap_up(host), clear_delay=3)
    terminal.see("clearing in")
    terminal.tmux("send-keys", "Escape")
    terminal.see("/clear carries on")
    terminal.type("/clear")
    terminal.until(lambda: len(host.sessions()) == 3)
    assert "job two" in host.sessions()[2][0].text


@pytest.mark.parametrize("mode", ["", "ralph: "])
def test_a_step_that_overshoots_with_compaction_off_is_carried_on(host, terminal, user, mode):
    host.world.env["DISABLE_AUTO_COMPACT"] = "1"

    def script(request):
        if len(host.sessions()) > 1:
            return Reply("Resumed.\nCONTEXTMD_DONE")
        return bash("echo x >> work; sleep 0.3", [100_000, 180_000][request.turn])

    user.starts(mode + TASK, script)
    terminal.see("Resumed.")
    assert ("ralph loop" in host.sessions()[1][0].text) == bool(mode)


@pytest.mark.parametrize("compaction_is_off", ["", "1"])
def test_an_api_error_in_a_wrap_up_is_notified_and_clears_nothing(host, terminal, user, compaction_is_off):
    host.world.env["DISABLE_AUTO_COMPACT"] = compaction_is_off
    refused = Reply("no credit", status=400, error="invalid_request_error")
    user.starts(TASK, lambda request: refused if request.turn else bash("echo x >> work", 156_000))
    user.is_notified("The work has stopped at an API error.")
    user.is_not_cleared()


@pytest.mark.parametrize(("working_contexts", "contexts"), [(0, 3), (1, 4)])
def test_it_stops_after_three_contexts_that_changed_nothing(host, terminal, user, working_contexts, contexts):
    host.world.commit({".planning/STATE.md": "# State\n", ".gitignore": ".claude"})  # every wrap-up writes to it

    def script(request):
        step = "echo x >> work; git add -A" if len(host.sessions()) <= working_contexts else "git add -A"
        return Reply("Still looking.", FULL) if request.turn else bash(step, FULL)

    user.starts(TASK, script)
    user.is_notified("3 contexts in a row changed no file")
    terminal.see("/clear carries on")
    user.is_not_cleared(contexts)


def test_a_cancel_from_another_terminal_ends_the_countdown(host, terminal, user):
    user.starts(f'ralph: {TASK} --until "test -e done"', one_wrap_up(host), clear_delay=6)
    terminal.see("clearing in")
    host.world.cli("loop", "cancel")
    user.is_not_cleared(seconds=8)


def test_a_goal_that_is_met_at_the_wrap_up_is_not_taken_up_again(host, terminal, user):
    host.aside = '{"ok": true, "reason": "It is."}'
    user.starts("/goal the ledger is ported", one_wrap_up(host, "The ledger is ported."))
    terminal.see("Goal achieved")
    user.is_not_cleared(seconds=4)


def test_an_active_goal_is_set_again_after_the_clear(host, terminal, user):
    def script(request):
        if "the ledger is ported" not in request.text:
            return Reply("Looked.")
        if len(host.sessions()) == 3:
            return Reply("Resumed.")
        return Reply("Remaining: the invoices.", FULL) if is_asked(request) else bash("echo x >> work", FULL)

    host.aside = '{"ok": false, "reason": "Not yet."}'
    user.starts("/goal the ledger is ported", script)
    terminal.see("Resumed.")
    terminal.see("/goal active")
    resumed = host.sessions()[2][0]
    assert (
        'active with condition: "the ledger is ported"' in resumed.text and "Remaining: the invoices." in resumed.text
    )
    assert len(host.sessions()[0]) == len(host.sessions()[1]) == 2
