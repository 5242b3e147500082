"""The rules that end a loop at a Stop. They do no I/O.

To add one, declare its reason in state/loop_state.py, write a function here, and put it in one of
the two lists at the end. If it needs a new fact, add that to `Evidence` or `Round`, which
events/stop.py gathers.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ...core import text
from ..state import loop_state
from ..state.records import Loop
from ..words import markers

# Claude Code itself gives up after eight, with no word of why.
MAX_IDLE_STOPS = 3
MAX_SAME_FAILURES = 5


class Ending(NamedTuple):
    reason: str
    message: str


class Evidence(NamedTuple):
    """What is known without running anything."""

    loop: Loop
    now: float
    reply: str = ""
    interrupted: bool = False
    cancel_is_held: bool = False
    until_was_not_typed: bool = False


class Round(NamedTuple):
    """What checking the work showed."""

    # Set if the mode's done rule ends the loop.
    verdict: Ending | None = None
    used_a_tool: bool = True
    # Equal for the same failure from the same files. Empty if nothing failed.
    failure_key: str = ""
    # A plan has gone on to its next item, which has rounds of its own.
    begins_an_item: bool = False


def idle_stops(loop: Loop, round_: Round) -> int:
    """The stops in a row with no tool call, this one included."""
    return 0 if round_.used_a_tool else loop.idleStops + 1


def same_failures(loop: Loop, round_: Round) -> int:
    """The stops in a row that came back to an earlier failure from the same files, and the one before them."""
    if not round_.failure_key:
        return 0
    if round_.failure_key in loop.failuresSeen:
        return loop.sameFailures + 1
    return 1


def _stale(evidence: Evidence) -> Ending | None:
    return STALE if loop_state.is_stale(evidence.loop, evidence.now) else None


def _not_typed(evidence: Evidence) -> Ending | None:
    if evidence.until_was_not_typed:
        return Ending(loop_state.NOT_TYPED, "its --until command was not typed by you, so it was not run.")
    return None


def _cancelled(evidence: Evidence, round_: Round | None = None) -> Ending | None:
    return CANCELLED if evidence.cancel_is_held else None


def _done_rule(evidence: Evidence, round_: Round) -> Ending | None:
    """A model that says it is blocked knows more than a check that passes."""
    return None if markers.blocked_because(evidence.reply) else round_.verdict


def _blocked(evidence: Evidence, round_: Round) -> Ending | None:
    reason = markers.blocked_because(evidence.reply)
    if reason:
        return Ending(loop_state.BLOCKED, f"the model is blocked: {text.line(reason, 500)}")
    return None


def _idle(evidence: Evidence, round_: Round) -> Ending | None:
    if idle_stops(evidence.loop, round_) >= MAX_IDLE_STOPS:
        message = f"the model stopped {MAX_IDLE_STOPS} times in a row without using a tool. The work is not done."
        return Ending(loop_state.IDLE, message)
    return None


def _no_progress(evidence: Evidence, round_: Round) -> Ending | None:
    if same_failures(evidence.loop, round_) >= MAX_SAME_FAILURES:
        message = f"it kept coming back to the same failure from the same files, for {MAX_SAME_FAILURES} stops."
        return Ending(loop_state.NO_PROGRESS, message)
    return None


def _out_of_rounds(evidence: Evidence, round_: Round) -> Ending | None:
    limit = evidence.loop.maxReinforcements
    if evidence.loop.reinforcement_count >= limit and not round_.begins_an_item:
        return Ending(loop_state.OUT_OF_ROUNDS, f"it reached its limit of {limit} rounds unfinished.")
    return None


STALE = Ending(loop_state.STALE, "nothing happened for two hours.")
CANCELLED = Ending(loop_state.CANCELLED, "cancelled.")

# In each list, the first rule that gives an ending wins.
BEFORE_CHECKS: list[Callable[[Evidence], Ending | None]] = [
    _stale,
    _not_typed,
    _cancelled,
]
AFTER_CHECKS: list[Callable[[Evidence, Round], Ending | None]] = [
    _done_rule,
    _cancelled,
    _blocked,
    _idle,
    _no_progress,
    _out_of_rounds,
]


def before_checks(evidence: Evidence) -> Ending | None:
    return next(filter(None, (rule(evidence) for rule in BEFORE_CHECKS)), None)


def after_checks(evidence: Evidence, round_: Round) -> Ending | None:
    return next(filter(None, (rule(evidence, round_) for rule in AFTER_CHECKS)), None)
