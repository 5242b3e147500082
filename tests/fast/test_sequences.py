"""Any order of events keeps the product's promises.

The real handlers run in this process. What is expected is worked out from what the user did and what the hooks
said, never from their stored state. For a long run: CONTEXTMD_SEQUENCES=10000 ./scripts/test tests/fast
"""

import json
import os
import re
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from ..support.in_process import InProcessSession, InProcessSessionWithMod, without_processes
from ..support.world import World

# Tokens in use. With a window of 200,000, the wrap-up level is at about 142,000, or 150,000 with compaction off.
EMPTY = 20_000
FULL = 152_000
LEVELS = (EMPTY, 130_000, 141_000, FULL)

DONE = "CONTEXTMD_DONE"
LAST_LINES = st.sampled_from(["", DONE, "CONTEXTMD_BLOCKED: I need a key", "Which database is it?"])
ASKS_TO_WIND_DOWN = "finish the step in hand"
GIVES_AN_ITEM = "The user queued this task"
RESUMES = "continues here from an earlier context"


def items_in(text):
    return re.findall(r"Item \d+\.", text)


def is_working(machine):
    return machine.in_turn


def is_idle(machine):
    return not machine.in_turn


class OneTerminal(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.cleanup = ExitStack()
        self.counter = 0
        self.added = []
        # The items that the model has replied to, or that a pipeline has finished.
        self.begun = []
        self.cancelled_items = set()
        self.begin_context()

    def begin_context(self):
        self.tokens = EMPTY
        self.in_turn = False
        # The work was cancelled, discarded or finished.
        self.is_over = False
        self.is_declined = False
        # Something has happened since, after which a tool call is new work.
        self.may_reopen = False
        self.was_asked = False
        self.asked_in_turn = ""
        # The notes that `/clear` must bring back.
        self.closed_with = ""
        # The hooks have seen the context nearly empty, and have not seen it full since.
        self.is_armed = True
        # Given to the model, which has not replied.
        self.unanswered = []
        self.has_loop = False
        self.pipeline_item = ""
        self.agent_is_running = False
        # A wake-up that the model has scheduled for itself.
        self.scheduled = ""
        self.last_line = ""

    @initialize(
        auto_clear=st.booleans(),
        compacts=st.booleans(),
        queued=st.integers(0, 2),
        tokens=st.sampled_from(LEVELS),
        has_mod=st.booleans(),
    )
    def open_terminal(self, auto_clear, compacts, queued, tokens, has_mod=False):
        self.has_mod = has_mod
        folder = tempfile.mkdtemp()
        self.cleanup.callback(shutil.rmtree, folder)
        self.world = World(Path(folder).resolve())
        self.world.settings(context={"auto_clear": auto_clear})
        environment = {"TMUX": "socket,1,0", "TMUX_PANE": "%0", "DISABLE_AUTO_COMPACT": "" if compacts else "1"}
        kind = InProcessSessionWithMod if has_mod else InProcessSession
        self.session = kind(self.world, os.getpid(), 200_000, environment)
        self.cleanup.enter_context(without_processes({**self.world.env, **self.session.env}))
        assert self.session.start().silent
        for _ in range(queued):
            self.queue_an_item()
        self.tokens = tokens

    def teardown(self):
        self.cleanup.close()

    def numbered(self, word):
        self.counter += 1
        return f"{word} {self.counter}."

    def queued(self):
        path = self.world.project / ".planning/queue.json"
        return json.loads(path.read_text()) if path.exists() else []

    def type(self, text):
        is_another_turn = not self.in_turn or self.session.turn != self.asked_in_turn
        if is_another_turn and not text.startswith("/") and text != "continue":
            self.was_asked = False
        outcome = self.session.prompt(text, mid_turn=self.in_turn)
        if not outcome.reply:
            self.in_turn = True
            self.closed_with = ""
        return outcome

    def start_new_work(self):
        self.is_over = self.is_declined = self.may_reopen = self.was_asked = False
        self.closed_with = ""

    def end_work(self):
        if not self.is_over:
            self.start_new_work()
        self.is_over = True

    def decline_work(self):
        self.start_new_work()
        self.is_over = self.is_declined = True

    def note_reply(self):
        self.begun += self.unanswered
        self.unanswered = []

    @precondition(is_idle)
    @rule()
    def queue_an_item(self):
        item = self.numbered("Item")
        assert self.type(f"/contextmd:queue add {item}").reply
        self.added.append(item)

    @rule(text=st.sampled_from(["Write the exporter", "thanks", "continue"]))
    def prompt(self, text):
        self.type(text)
        self.may_reopen = True

    @rule()
    def ask_for_a_handoff(self):
        assert ASKS_TO_WIND_DOWN in self.type("handoff").model
        self.start_new_work()
        self.note_asked()

    def note_asked(self):
        self.was_asked = True
        self.asked_in_turn = self.session.turn

    @rule()
    def start_a_loop(self):
        assert "ralph started" in self.type("ralph: fix the parser").user
        self.start_new_work()
        self.has_loop = True
        self.pipeline_item = ""

    @precondition(lambda machine: not machine.in_turn and machine.queued())
    @rule()
    def start_a_pipeline(self):
        (self.pipeline_item,) = items_in(self.type("/contextmd:loop pipeline").model)
        self.cancelled_items.discard(self.pipeline_item)
        self.start_new_work()
        self.has_loop = True

    @precondition(is_working)
    @rule(tokens=st.sampled_from(LEVELS))
    def tool_batch(self, tokens, **call):
        self.tokens = max(self.tokens, tokens)
        outcome = self.session.tool(self.tokens, **call)
        self.note_reply()
        if self.may_reopen:
            self.is_over = self.is_declined = False

        is_asked = ASKS_TO_WIND_DOWN in outcome.model
        assert not (is_asked and self.is_over), "work that is over was wrapped up"
        if self.is_armed and self.tokens >= FULL and not self.was_asked:
            assert "handoff is saved in" in outcome.user, "the context filled and nothing was saved"
            assert is_asked or self.is_over or self.has_loop, "the context filled and the model was not asked"
        if is_asked:
            self.note_asked()
        self.note_tokens_seen()

    @precondition(is_working)
    @rule()
    def leave_work_in_the_background(self):
        self.scheduled = "See whether CI is green"
        self.tool_batch(EMPTY, name="ScheduleWakeup", prompt=self.scheduled)
        self.agent_is_running = True

    @precondition(lambda machine: not machine.in_turn and machine.agent_is_running)
    @rule()
    def agent_reports(self):
        self.session.prompt("<task-notification>The agent has finished.</task-notification>")
        self.agent_is_running = False
        self.in_turn = True
        self.closed_with = ""

    @precondition(lambda machine: not machine.in_turn and machine.scheduled)
    @rule()
    def scheduled_prompt_fires(self):
        self.session.prompt(self.scheduled)
        self.scheduled = ""
        self.in_turn = True
        self.closed_with = ""
        self.may_reopen = self.may_reopen or not self.is_declined

    @precondition(is_working)
    @rule()
    def hit_the_rate_limit(self):
        self.session.fire("StopFailure", error="rate_limit")
        self.in_turn = False

    def note_tokens_seen(self):
        if self.tokens < 50_000:
            self.is_armed = True
        elif self.tokens > 141_000:
            self.is_armed = False

    @precondition(is_working)
    @rule(last_line=LAST_LINES, growth=st.sampled_from([0, 3_000]))
    def stop(self, last_line, growth):
        self.tokens += growth
        notes = self.numbered("Remaining step")
        claims_done = last_line == DONE
        background = [{"type": "subagent", "status": "running"}] if self.agent_is_running else []
        outcome = self.session.stop(f"{notes}\n\n{last_line}", self.tokens, background_tasks=background)
        self.note_reply()
        self.note_tokens_seen()
        self.may_reopen = False
        self.in_turn = bool(outcome.model)
        assert self.has_loop or not self.in_turn, "the model was sent back with no loop"

        if self.pipeline_item and self.pipeline_item not in self.queued():
            assert claims_done, "a pipeline dropped an item that was not done"
            self.begun.append(self.pipeline_item)
            self.pipeline_item = next(iter(self.queued()), "")
            self.cancelled_items.discard(self.pipeline_item)

        promises_to_resume = "the work resumes" in outcome.user
        assert not (promises_to_resume and self.is_over), "work that is over is said to resume"
        self.last_line = last_line
        is_answered_first = self.has_mod and self.in_turn and last_line
        if self.was_asked and not is_answered_first:
            assert not self.in_turn, "the model wound down and was sent back"
            assert claims_done or promises_to_resume or "/clear starts afresh" in outcome.user, "it was not closed"
        self.was_asked = "must now move to a fresh context" in outcome.model
        self.asked_in_turn = self.session.turn

        if "not verified" in outcome.user:  # a loop has accepted the claim
            self.has_loop = False
            self.end_work()
        elif re.search(r"(ralph|pipeline) ended", outcome.user):
            assert not promises_to_resume, "a loop that gave up is said to resume"
            self.has_loop = False
            self.pipeline_item = ""
        elif claims_done and not self.has_loop:
            assert not promises_to_resume, "finished work is said to resume"
            self.end_work()
        elif promises_to_resume and not claims_done:
            self.closed_with = notes

    @rule(levels=st.lists(st.sampled_from(LEVELS), min_size=1, max_size=2), last_line=LAST_LINES)
    def whole_turn(self, levels, last_line=""):
        """Single steps alone seldom get far into a context."""
        if not self.in_turn:
            self.prompt("Write the exporter")
        for tokens in sorted(levels):
            self.tool_batch(tokens)
        self.stop(last_line, growth=0)

    @precondition(is_working)
    @rule()
    def press_escape(self):
        self.session.said([{"type": "text", "text": "[Request interrupted by user]"}])
        self.in_turn = False
        if self.has_mod:
            assert "clear" not in self.session.ask("held")

    @rule(by_command=st.booleans())
    def cancel(self, by_command):
        if by_command and self.in_turn:
            self.press_escape()
        self.type("/contextmd:cancel" if by_command else "cancel")
        self.cancelled_items |= {*self.unanswered, self.pipeline_item}
        self.decline_work()
        self.has_loop = False
        self.pipeline_item = ""

    @precondition(is_idle)
    @rule()
    def discard(self):
        if "will not resume" in self.type("/contextmd:handoff discard").reply:
            self.cancelled_items |= {*self.unanswered, self.pipeline_item}
            self.decline_work()

    def free_the_context(self):
        self.tokens = EMPTY
        self.closed_with = ""

    @precondition(lambda machine: machine.tokens > 100_000)
    @rule()
    def compaction(self):
        assert not self.session.compact().wake
        self.free_the_context()
        self.was_asked = False
        self.is_armed = True

    @precondition(lambda machine: not machine.in_turn and machine.tokens > 100_000)
    @rule()
    def rewind(self):
        """No hook is told. The next reply has a lower count."""
        self.free_the_context()
        if self.has_mod:
            assert "clear" not in self.session.ask("rewound")
            self.was_asked = False

    @precondition(lambda machine: machine.has_mod and not machine.in_turn)
    @rule()
    def countdown_runs_out(self):
        if "clear" not in self.session.ask():
            return
        assert not self.agent_is_running and not self.last_line.endswith("?") and not self.is_declined
        self.clear()
        assert self.in_turn, "the session was cleared, and nothing followed"

    @rule()
    def clear(self):
        if self.in_turn:
            self.press_escape()
        self.session, start = self.session.clear()

        resumed = RESUMES in start.model
        assert not (resumed and self.is_over), "work that is over woke"
        if self.was_asked or self.closed_with:
            assert resumed and start.wake and self.closed_with in start.model, "the work did not resume"

        unanswered = self.unanswered
        has_loop, pipeline_item = self.has_loop, self.pipeline_item
        self.begin_context()
        self.in_turn = bool(start.wake)
        if resumed:
            assert all(item in start.model for item in unanswered), "the handoff lacks its item"
            self.unanswered = unanswered
            self.has_loop, self.pipeline_item = has_loop, pipeline_item
        elif start.wake:
            assert GIVES_AN_ITEM in start.wake
            self.unanswered = items_in(start.wake)
            assert not self.cancelled_items & set(self.unanswered), "a cancelled item woke"

    @invariant()
    def no_item_is_lost_or_doubled(self):
        assert sorted(self.queued() + self.unanswered + self.begun) == sorted(self.added)


TestOneTerminal = OneTerminal.TestCase
TestOneTerminal.settings = settings(
    max_examples=int(os.environ.get("CONTEXTMD_SEQUENCES", "40")),
    stateful_step_count=30,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.filter_too_much],
)


@pytest.fixture
def terminal():
    """For sequences that the short seeded run may not reach. The machine's own assertions judge them."""
    machine = OneTerminal()
    machine.open_terminal(auto_clear=False, compacts=True, queued=0, tokens=EMPTY)
    yield machine
    machine.teardown()


def test_the_wrap_up_comes_again_after_a_rewind(terminal):
    terminal.whole_turn([FULL])
    terminal.rewind()
    terminal.whole_turn([EMPTY, FULL])
    assert terminal.closed_with


@pytest.mark.parametrize("in_a_loop", [False, True])
def test_done_ends_a_pending_wrap_up(terminal, in_a_loop):
    if in_a_loop:
        terminal.start_a_loop()
    terminal.whole_turn([FULL], DONE)
    terminal.clear()
    assert not terminal.in_turn


def test_an_unanswered_item_that_is_handed_off_is_given_once(terminal):
    terminal.queue_an_item()
    terminal.clear()
    terminal.ask_for_a_handoff()
    terminal.clear()
    terminal.no_item_is_lost_or_doubled()
    terminal.clear()
    terminal.no_item_is_lost_or_doubled()
    assert terminal.unanswered == ["Item 1."]


@pytest.mark.parametrize("take_up", [OneTerminal.clear, OneTerminal.start_a_pipeline])
def test_a_cancelled_item_stays_queued_however_often_the_context_is_cleared(terminal, take_up):
    terminal.queue_an_item()
    take_up(terminal)
    terminal.cancel(by_command=True)
    terminal.clear()
    terminal.clear()
    assert terminal.queued() == ["Item 1."] and not terminal.in_turn
