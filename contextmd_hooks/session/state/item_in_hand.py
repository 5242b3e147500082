"""The state machine of the queue item that a session works on. It does no I/O.

    stage               meaning                                                  the item is
    none                No item                                                  -
    announced           A command that only the user can run, and has to type    in the queue
    delivered           Given to the model, which has not replied                in a receipt
    delivered, joined   The same, and the user has typed something               in a receipt
    working             The model has replied                                    taken
    joined              The same, and the user has typed something               taken

An item in a receipt goes back to the queue if its session ends. Once the user has joined in,
the end of a turn no longer means that the item is over.

A pipeline or a run does not use this machine: its item stays in the queue until it is done (queue/holding.py).
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .records import State

# Stages
NONE = "none"
ANNOUNCED = "announced"
DELIVERED = "delivered"
DELIVERED_JOINED = "delivered, joined"
WORKING = "working"
JOINED = "joined"

UNANSWERED = (DELIVERED, DELIVERED_JOINED)

# Triggers. From any stage, `announce` and `deliver` begin again with another item.
REPLIED = "replied"
TYPED = "typed"
TYPED_THE_COMMAND = "typed the command"
DROPPED = "dropped"  # cancelled, put back, or long since over

# From each stage, where each trigger leads. A trigger that is not listed leaves the stage as it is.
TRANSITIONS = {
    NONE: {},
    ANNOUNCED: {TYPED_THE_COMMAND: JOINED},
    DELIVERED: {REPLIED: WORKING, TYPED: DELIVERED_JOINED, DROPPED: NONE},
    DELIVERED_JOINED: {REPLIED: JOINED, DROPPED: NONE},
    WORKING: {TYPED: JOINED, DROPPED: NONE},
    JOINED: {DROPPED: NONE},
}

# How long a queue counts as freshly written, and an item as just finished.
FRESH_SECONDS = 15 * 60
_KEPT_LENGTH = 2000


def stage(state: State) -> str:
    if state.announced:
        return ANNOUNCED
    if not state.item:
        return NONE
    if state.item_unanswered:
        return DELIVERED_JOINED if state.joined_in else DELIVERED
    return JOINED if state.joined_in else WORKING


def apply(state: State, trigger: str) -> None:
    current = stage(state)
    _store(state, TRANSITIONS[current].get(trigger, current), state.announced or state.item)


def _store(state: State, new_stage: str, item: str) -> None:
    state.announced = item if new_stage == ANNOUNCED else ""
    state.item = "" if new_stage in (NONE, ANNOUNCED) else item
    state.item_unanswered = new_stage in UNANSWERED
    state.joined_in = new_stage in (DELIVERED_JOINED, JOINED)


def announce(state: State, command: str) -> None:
    _store(state, ANNOUNCED, command)
    state.item_finished = 0.0


def deliver(state: State, item: str) -> None:
    _store(state, DELIVERED, item[:_KEPT_LENGTH])
    state.item_finished = 0.0


def carry_over(previous: State, state: State) -> None:
    """The work goes on in a fresh context, and its item with it."""
    _store(state, stage(previous), previous.announced or previous.item)


def is_announced(state: State, prompt: str) -> bool:
    return stage(state) == ANNOUNCED and prompt.split() == state.announced.split()


def note_stop(state: State, now: float) -> None:
    apply(state, REPLIED)
    if state.item:
        state.item_finished = now


def note_typing(state: State, now: float) -> None:
    long_since_over = 0 < state.item_finished < now - FRESH_SECONDS
    # What follows a long pause is other work, and finishing it is not finishing the item.
    apply(state, DROPPED if long_since_over else TYPED)


def just_finished(state: State, now: float) -> bool:
    return bool(state.item) and now - state.item_finished < FRESH_SECONDS
