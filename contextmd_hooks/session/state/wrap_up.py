"""The wrap-up's state machine. It does no I/O.

A wrap-up carries work from a full context into a fresh one. Its phase answers two questions:
whether `/clear` resumes the work, and which status the handoff has.

    phase        meaning                                             /clear resumes
    none         No wrap-up in this context                          no
    asked        The model was asked to wind down                    yes
    saved        The context is full, and the work goes on in it     yes
    ready        A Stop has added the model's notes                  yes
    superseded   The user worked on, or the work was resumed         no
    declined     Cancelled or discarded                              no
    finished     The work is done                                    no

The machine also keeps the highest level of the context that has been acted on, so that each is announced once.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .records import State

# Phases
NONE = "none"
ASKED = "asked"
SAVED = "saved"
READY = "ready"
SUPERSEDED = "superseded"
DECLINED = "declined"
FINISHED = "finished"

RESUMABLE = (ASKED, SAVED, READY)
# Only a request or new work leads out of these, so this work cannot restart by itself.
OVER = (DECLINED, FINISHED)

# Triggers
REQUESTED = "requested"  # the user said "handoff", or a run is about to compact
FILLED = "filled"  # the context filled in mid-turn
LOOP_FILLED = "loop filled"  # the same, in a loop that goes on through the compaction
SENT_BACK = "sent back"  # a loop has answered the reply that should have been notes, and asked again
CLOSED = "closed"  # a Stop added the model's notes
DONE = "done"  # the model claimed that the work is done, or a loop succeeded
CANCELLED = "cancelled"  # a cancel or a discard
MOVED_ON = "moved on"  # a typed prompt in a new turn, other work, or the handoff was taken up
ANSWERED = "answered"  # the user has typed what the countdown was held for, so the model is asked again
GAVE_UP = "gave up"  # a loop ended unfinished, at a wrap-up or in a full context
NEW_WORK = "new work"  # work has begun again, with room in the context
NEW_WORK_WHEN_FULL = "new work when full"  # the same, after the user was told that the context is full
COMPACTED = "compacted"
REWOUND = "rewound"  # a rewind or a larger window has freed context
TAKEN_BACK = "taken back"  # the mod has seen a rewind, which undoes at least the last turn

# From each phase, where each trigger leads. A trigger that is not listed leaves the phase as it is.
# fmt: off
TRANSITIONS = {
    NONE: {
        REQUESTED: ASKED, FILLED: ASKED, LOOP_FILLED: SAVED, CLOSED: READY,
        DONE: FINISHED, CANCELLED: DECLINED, GAVE_UP: SUPERSEDED, SENT_BACK: ASKED,
    },
    # A rewind comes before the prompt that asks, and is only noticed after it. So it does not undo the asking.
    ASKED: {
        CLOSED: READY,
        DONE: FINISHED, CANCELLED: DECLINED, MOVED_ON: SUPERSEDED, GAVE_UP: SUPERSEDED,
        COMPACTED: NONE, TAKEN_BACK: NONE,
    },
    SAVED: {
        REQUESTED: ASKED, FILLED: ASKED, CLOSED: READY, SENT_BACK: ASKED,
        DONE: FINISHED, CANCELLED: DECLINED, MOVED_ON: SUPERSEDED, GAVE_UP: SUPERSEDED,
        COMPACTED: NONE, REWOUND: NONE, TAKEN_BACK: NONE,
    },
    READY: {
        REQUESTED: ASKED, FILLED: ASKED, SENT_BACK: ASKED,
        DONE: FINISHED, CANCELLED: DECLINED, MOVED_ON: SUPERSEDED, GAVE_UP: SUPERSEDED,
        COMPACTED: NONE, REWOUND: NONE, TAKEN_BACK: NONE, ANSWERED: SAVED,
    },
    SUPERSEDED: {
        REQUESTED: ASKED, FILLED: ASKED, LOOP_FILLED: SAVED, CLOSED: READY,
        DONE: FINISHED, CANCELLED: DECLINED, SENT_BACK: ASKED,
        COMPACTED: NONE, REWOUND: NONE,
    },
    DECLINED: {
        REQUESTED: ASKED,
        NEW_WORK: NONE, NEW_WORK_WHEN_FULL: SUPERSEDED,
    },
    FINISHED: {
        REQUESTED: ASKED,
        CANCELLED: DECLINED,
        NEW_WORK: NONE, NEW_WORK_WHEN_FULL: SUPERSEDED,
    },
}
# fmt: on

# Who stopped the work for a wrap-up. Only work that contextmd stopped is carried on by the mod.
BY_CONTEXTMD = "contextmd"
BY_THE_USER = "user"
BY_A_QUESTION = "question"

# Levels of the context
ROOMY = 0
WARNING = 1
FULL = 2

# Release 0.1.0 has no phase, and reads and writes `wrap`, `pending` and `discarded` in its place.
_OLD_FIELDS = {
    NONE: ("", False, False),
    ASKED: ("asked", True, False),
    SAVED: ("", True, False),
    READY: ("closed", True, False),
    SUPERSEDED: ("closed", False, False),
    DECLINED: ("closed", False, True),
    FINISHED: ("closed", False, False),
}


def phase(state: State) -> str:
    """The stored phase, unless release 0.1.0 has written the state since. Then its fields decide."""
    if _OLD_FIELDS.get(state.phase) == (state.wrap, state.pending, state.discarded):
        return state.phase
    if state.discarded:
        return DECLINED
    if state.wrap == "asked":
        return ASKED
    if state.pending:
        return READY if state.wrap else SAVED
    if state.wrap or state.level == FULL:
        return SUPERSEDED
    return NONE


def may_have_been_finished(state: State) -> bool:
    """Release 0.1.0 stores finished and superseded work alike. Only the handoff's status tells them apart."""
    return not state.phase and phase(state) == SUPERSEDED


def is_resumable(state: State) -> bool:
    return phase(state) in RESUMABLE


def is_left_to_contextmd(paused_by: str, loop_is_paused: bool) -> bool:
    """Whether contextmd stopped the work, and so should see that it goes on. A loop is stopped without being asked."""
    return paused_by == BY_CONTEXTMD or (loop_is_paused and not paused_by)


def after(current: str, trigger: str) -> str:
    return TRANSITIONS[current].get(trigger, current)


def apply(state: State, trigger: str, turn: str = "") -> None:
    """Move the machine. `turn` is the current one, which matters if the model is now asked to wind down."""
    undoes_a_wrap_up = trigger == TAKEN_BACK and is_resumable(state)
    _store(state, after(phase(state), trigger))
    if trigger in (REQUESTED, FILLED, SENT_BACK):
        state.wrap_turn = turn
        state.paused_by = BY_THE_USER if trigger == REQUESTED else BY_CONTEXTMD
        state.sent_back = trigger == SENT_BACK
    if trigger == ANSWERED:
        state.wrap_turn = turn
    if trigger == ANSWERED or not is_resumable(state):
        state.paused_by = ""
        state.sent_back = False
    if trigger in (REQUESTED, FILLED, CLOSED):
        state.model_note = ""
    if trigger in (CANCELLED, DONE) or state.phase not in OVER:
        state.prompted = False
    if state.phase != READY:
        state.clearing = ""
    if trigger in (COMPACTED, REWOUND) or undoes_a_wrap_up:
        state.level = ROOMY
        state.model_note = ""
        state.hinted = False


def _store(state: State, new_phase: str) -> None:
    state.phase = new_phase
    state.wrap, state.pending, state.discarded = _OLD_FIELDS[new_phase]


def reach_level(state: State, level: int, transcript_size: int) -> None:
    if level <= state.level:
        return
    _store(state, phase(state))  # a phase that is only derived would change with the level
    state.level = level
    state.level_offset = transcript_size
    state.model_note = ""


def start_other_work(state: State) -> None:
    """The user has started a loop, a queued item or another handoff, so nothing earlier is resumed or stays over."""
    apply(state, MOVED_ON)
    apply(state, NEW_WORK_WHEN_FULL if state.level == FULL else NEW_WORK)


def note_prompt(state: State, was_typed: bool) -> None:
    """A prompt alone does not reopen work that is over, as it may be "thanks". The next tool call does.

    A prompt that the model scheduled may be part of the work that was cancelled, so it never reopens that.
    """
    if phase(state) == FINISHED or (phase(state) == DECLINED and was_typed):
        state.prompted = True


def note_tool_batch(state: State) -> None:
    if state.prompted and phase(state) in OVER:
        start_other_work(state)
    state.prompted = False


def note_stop(state: State) -> None:
    """The prompt needed no tool. A later turn, such as a subagent's report, must not pass for work on it."""
    state.prompted = False


def note_typing(state: State, turn: str, *, says_continue: bool, loop_goes_on: bool) -> None:
    """The user typed a prompt. It ends the wrap-up, unless it only corrects work that is under way."""
    state.clearing = ""
    if state.paused_by == BY_A_QUESTION:
        apply(state, ANSWERED, turn)
        return
    if phase(state) == ASKED:
        is_correction = says_continue or not turn or turn == state.wrap_turn
    else:
        adds_to_an_answer = phase(state) == SAVED and bool(turn) and turn == state.wrap_turn
        is_correction = loop_goes_on or adds_to_an_answer
    if not is_correction:
        apply(state, MOVED_ON)


def note_hold(state: State, by: str) -> None:
    """The user has stepped in, or is needed. The next `/clear` is now theirs to type."""
    state.clearing = ""
    if is_resumable(state) and state.paused_by != BY_A_QUESTION:
        state.paused_by = by


def hold_note(state: State, note: str) -> None:
    state.model_note = note


def take_note(state: State) -> str:
    note = state.model_note
    state.model_note = ""
    return note


def note_hint(state: State) -> None:
    state.hinted = True


def set_clear_ticket(state: State, ticket: str) -> None:
    """An empty ticket withdraws the automatic `/clear`."""
    state.clearing = ticket
