"""The files in `<state folder>/<session id>/`. Fields under a machine's name are written only by that machine."""

from __future__ import annotations

from ...core.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class State(Record):
    """`session.json`."""

    start_dir = ""
    workdir = ""
    transcript = ""
    pid = 0
    model = ""
    window = 0
    # Claude Code's --autocompact, in tokens, and the settings that it overrides for as long as they stay the same.
    compact_flag = 0
    compact_settings = ""
    # The token count at a compaction that came well before it was expected.
    surprised_at = 0
    # Token counts before this offset in the transcript predate a compaction that is not on disk yet.
    counts_from = 0
    # Started by `context-md run`, which arms the loop and supplies the fresh contexts.
    run = False
    # The run's record of events, and where in it the messages begin that this session has not had.
    run_record = ""
    run_offset = 0
    # Which of the SessionStart hooks have seen the current start.
    starters: list[str] = []
    # The starts of the prompts that the model has scheduled for itself.
    scheduled: list[str] = []
    # The Next Up commands that this terminal has followed.
    followed: list[str] = []
    # From the status line: the percentage used of each quota, and what the user has yet to be told.
    quota: dict[str, int] = {}
    quota_alert = ""
    # The handoff's path, and the transcript's size when it was last saved.
    handoff = ""
    handoff_offset = 0
    # Its path while its first save is unfinished, so that the next one goes on with the same journal and notes.
    handoff_begun = ""
    # The files' fingerprints as the latest earlier contexts of this work ended, and as this one does.
    earlier_files: list[str] = []
    files = ""
    # The reply that an automatic `/clear` takes off the screen.
    last_reply = ""
    # A notification that the mod has yet to raise.
    alert = ""
    # The handoff has taken the place of a failed compaction's summary.
    stands_for_summary = False

    # --- wrap_up.py
    phase = ""
    # The phase as release 0.1.0 stores it.
    wrap = ""
    pending = False
    discarded = False
    # The turn in which the model was asked to wind down.
    wrap_turn = ""
    # Who stopped the work for a wrap-up. It is empty if the turn ended by itself.
    paused_by = ""
    # A loop has sent the model back for other notes.
    sent_back = False
    # A prompt has come since the work was declined or finished.
    prompted = False
    # The highest level that has been acted on, and the transcript's size at that time.
    level = 0
    level_offset = 0
    # A warning for the model, held back because giving it at a Stop would have cost a turn.
    model_note = ""
    # The model has had its one hint to delegate a search.
    hinted = False
    # The ticket of an automatic `/clear` that is waiting to be sent.
    clearing = ""

    # --- item_in_hand.py
    item = ""
    item_unanswered = False
    joined_in = False
    announced = ""
    # When a turn on the item last ended.
    item_finished = 0.0


class Loop(Record):
    """`<mode>-state.json`. docs/loops.md says which fields are public."""

    # Fixed at the start, so that the model cannot move its own finishing line.
    mode = ""
    id = ""
    task = ""
    startedAt = ""
    projectDir = ""
    maxReinforcements = 0
    until = ""
    checks: list[dict[str, str]] = []
    timeout = 600
    otherCli = ""
    protect: list[str] = []
    strict = False
    # For an issue: the file in which its gate says how the tests of the base fare.
    gateReport = ""
    # A pipeline's queue file.
    queue = ""
    # The file of the plan that the work comes from.
    plan = ""
    # If the loop itself goes through it: the fields of a `Request` in runner/plans/keeper.py.
    planRequest: dict[str, Any] = {}
    # The text of each box that is open under the item in hand, with how many boxes elsewhere have that text.
    planSteps: dict[str, int] = {}

    # --- loop_state.py
    active = False
    paused = ""
    waiting = ""
    deactivatedReason = ""
    deactivatedAt = ""
    cancelledAt = ""
    # The ending in words.
    message = ""
    lastActivityAt = ""
    # The turn that the loop is running in.
    promptId = ""
    # When it last answered a Stop. A prompt clears this, and so does a tool batch once the loop has ended or paused.
    lastStop = ""
    # The git worktree that the session has moved to since the start, where the checks then run.
    movedTo = ""
    # How far the transcript has been searched for an Esc or a tool call.
    transcriptOffset = 0
    reinforcement_count = 0
    batches = 0
    batchesAtStop = 0
    idleStops = 0
    sameFailures = 0
    # The latest failures, each with the files that it came from.
    failuresSeen: list[str] = []
    lastVerification: dict[str, Any] = {}
    # The fields of a `Work`.
    work: dict[str, Any] = {}
    # About the work that has been accepted: why it is not verified, and what else the ending must say.
    doubts: list[str] = []
    remarks: list[str] = []
    # The queue item that a pipeline holds, or the label of a plan's item.
    item = ""
    # If the loop itself goes through a plan: the `item` of the latest `Step`.
    planItem: dict[str, Any] = {}
    # That item is blocked, and the user's next prompt is the answer.
    awaitsAnAnswer = False
    # The model has used a tool since the loop was paused.
    workedInThePause = False
    # The issues that a swarm has seen ready or in progress.
    issues: list[int] = []
    # The command named by the last "Next Up" block.
    nextUp = ""

    # --- Only release 0.1.0 uses these.
    failureKey = ""
    treeKey = ""
    partialWorkPasses = False

    @property
    def is_going(self) -> bool:
        """Running or waiting: the next Stop is the loop's to answer."""
        return self.active and not self.paused

    @property
    def folder(self) -> str:
        return self.movedTo or self.projectDir

    def progress(self) -> str:
        rounds = f"{self.mode} {self.reinforcement_count}/{self.maxReinforcements}"
        if not self.planItem:
            return rounds
        if self.writes_the_plan:
            return f"{rounds}, writing the plan"
        return f"{rounds}, item {self.planItem['number']}/{self.planItem['total']}"

    @property
    def writes_the_plan(self) -> bool:
        return bool(self.planItem) and not self.planItem["number"]


# What a model can be asked about, as `Work.asked` stores it.
ABOUT_BOXES = "boxes"
ABOUT_TESTS = "tests"


class Work(Record):
    """What is known about a loop's task, or a pipeline's item. It goes with the work from context to context."""

    # The files' fingerprint before any work.
    start_key = ""
    # The folder that holds the record of the tests, or why none could be made.
    originals = ""
    not_recorded = ""
    # The checks failed before any work, so a pass shows that some was done.
    failed_first = False
    changed_nothing = False

    # The questions that the model has been sent back with. Each is asked once.
    asked: list[str] = []
    # As in "2 boxes in plan.md".
    open_boxes = ""

    # The files' fingerprint when the tests were last compared with the record, and what that showed.
    compared_key = ""
    changed_tests: list[str] = []
    doubt = ""
    originals_output = ""
    # The model's own words on why the tests had to change.
    reasons = ""

    def forget_question_about_tests(self) -> None:
        self.asked = [question for question in self.asked if question != ABOUT_TESTS]
        self.reasons = ""


class Opening(Record):
    """`start.json`: what a session is told as it starts, or as it resumes a handoff."""

    model = ""
    # The same at greater length, for hooks that each give one part.
    parts: list[str] = []
    user = ""
    wake = ""
    # The `/goal` that the mod sets again. That starts the turn, in place of the waking hook.
    goal = ""
    # With `/contextmd:resume`: its turn, and the parts that have been given.
    turn = ""
    given: list[int] = []

    def for_hook(self, part: int) -> list[str]:
        """The parts as the hook for `part` sees them. A hook that has no number gives all in one."""
        return self.parts if part and self.parts else [self.model]
