"""A loop's state machine. It does no I/O.

    status               meaning                                                  at a Stop
    running              The model is working                                     the work is checked
    waiting              For background work, or a rate limit or an error to pass the work is checked
    paused by the user   After Esc, or the end of the session                     nothing
    paused for context   Until `/clear` carries it into a fresh one               nothing
    ended                For one of the reasons below                             nothing

The rules that decide when it ends are in loop/endings.py.
"""

from __future__ import annotations

from ...core import clock
from .records import Loop, Work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Statuses
RUNNING = "running"
WAITING = "waiting"
PAUSED_BY_USER = "paused by the user"
PAUSED_FOR_CONTEXT = "paused for context"
ENDED = "ended"

# Triggers
WORKED = "worked"  # a prompt, a tool batch or a Stop
HELD_UP = "held up"
INTERRUPTED = "interrupted"  # the user pressed Esc, or turned to something else
SESSION_CLOSED = "session closed"
CONTEXT_FULL = "context full"
CONTINUED = "continued"  # the user said "continue"
ROOM_MADE = "room made"  # by a `/clear`, or by a compaction in mid-turn
END = "end"

# From each status, where each trigger leads. A trigger that is not listed leaves the status as it is.
# fmt: off
TRANSITIONS = {
    RUNNING: {
        HELD_UP: WAITING,
        INTERRUPTED: PAUSED_BY_USER, SESSION_CLOSED: PAUSED_BY_USER, CONTEXT_FULL: PAUSED_FOR_CONTEXT,
        END: ENDED,
    },
    WAITING: {
        WORKED: RUNNING, CONTINUED: RUNNING, ROOM_MADE: RUNNING,
        INTERRUPTED: PAUSED_BY_USER, SESSION_CLOSED: PAUSED_BY_USER, CONTEXT_FULL: PAUSED_FOR_CONTEXT,
        END: ENDED,
    },
    PAUSED_BY_USER: {
        CONTINUED: RUNNING,
        END: ENDED,
    },
    PAUSED_FOR_CONTEXT: {
        CONTINUED: RUNNING, ROOM_MADE: RUNNING,
        INTERRUPTED: PAUSED_BY_USER,
        END: ENDED,
    },
    ENDED: {},
}
# fmt: on

# What it can be waiting for.
SUBAGENT = "subagent"
RATE_LIMIT = "rate limit"
BACKGROUND_COMMAND = "background command"
API_ERROR = "API error"

# Why it ended. These are stored as `deactivatedReason`, and docs/loops.md explains each.
VERIFIED = "verified"
UNVERIFIED = "unverified"
CANCELLED = "cancelled"
OUT_OF_ROUNDS = "max_reinforcements_exceeded"
BLOCKED = "blocked"
CHANGED_TESTS = "changed_tests"
IDLE = "idle"
NO_PROGRESS = "no_progress"
STALE = "stale"
NOT_TYPED = "not_typed"
REPLACED = "replaced"
CLEARED = "cleared"
REWOUND = "rewound"
HANDED_OFF = "handed_off"

SUCCESSES = (VERIFIED, UNVERIFIED)

_STALE_SECONDS = 2 * 3600
_FAILURES_KEPT = 20
# How `paused` stores the two pauses.
_PAUSES = {PAUSED_BY_USER: "interrupted", PAUSED_FOR_CONTEXT: "fresh context"}


def status(loop: Loop | None) -> str:
    if loop is None or not loop.active:
        return ENDED
    if loop.paused == _PAUSES[PAUSED_FOR_CONTEXT]:
        return PAUSED_FOR_CONTEXT
    if loop.paused:
        return PAUSED_BY_USER
    return WAITING if loop.waiting else RUNNING


def apply(loop: Loop, trigger: str) -> None:
    current = status(loop)
    new_status = TRANSITIONS[current].get(trigger, current)
    loop.active = new_status != ENDED
    loop.paused = _PAUSES.get(new_status, "")
    if new_status in (RUNNING, ENDED):
        loop.waiting = ""


def is_stale(loop: Loop, now: float) -> bool:
    last_activity = loop.lastActivityAt or loop.startedAt
    if loop.waiting == RATE_LIMIT or loop.awaitsAnAnswer or not last_activity:
        return False
    return last_activity < clock.stamp(now - _STALE_SECONDS)


def start(loop: Loop, now: float, turn: str, transcript_size: int) -> None:
    loop.active = True
    loop.reinforcement_count = 0
    loop.transcriptOffset = transcript_size
    note_activity(loop, now, turn)


def end(loop: Loop, reason: str, message: str, now: float) -> None:
    if status(loop) == ENDED:
        return
    apply(loop, END)
    loop.deactivatedReason = reason
    loop.deactivatedAt = clock.stamp(now)
    loop.message = message
    if reason == CANCELLED:
        loop.cancelledAt = loop.deactivatedAt


def wait(loop: Loop, reason: str) -> None:
    # A paused loop keeps the reason too, so that a long rate limit does not make it stale.
    loop.waiting = reason
    apply(loop, HELD_UP)


def pause_for_an_answer(loop: Loop) -> None:
    apply(loop, INTERRUPTED)
    loop.awaitsAnAnswer = True


def take_up_again(loop: Loop, transcript_size: int) -> None:
    apply(loop, CONTINUED)
    loop.idleStops = 0
    loop.awaitsAnAnswer = False
    loop.workedInThePause = False
    ignore_last_interrupt(loop, transcript_size)


def ignore_last_interrupt(loop: Loop, transcript_size: int) -> None:
    loop.transcriptOffset = transcript_size


def carried_over(loop: Loop, now: float) -> Loop:
    """A copy of the loop, for the session that continues its work."""
    copy = Loop(**vars(loop))
    apply(copy, ROOM_MADE)
    copy.promptId = ""
    copy.lastStop = ""
    copy.transcriptOffset = 0
    copy.idleStops = 0
    note_activity(copy, now)
    return copy


def note_activity(loop: Loop, now: float, turn: str = "") -> None:
    apply(loop, WORKED)
    loop.waiting = ""
    loop.lastActivityAt = clock.stamp(now)
    if turn:
        loop.promptId = turn


def note_subagent_activity(loop: Loop, now: float) -> None:
    """It keeps the loop from going stale, but the loop still waits."""
    loop.lastActivityAt = clock.stamp(now)


def note_tool_batch(loop: Loop, now: float, turn: str) -> None:
    if not loop.is_going:
        forget_stop(loop)
    if loop.active:
        note_activity(loop, now, turn)
        loop.batches += 1
    if loop.planItem and loop.paused:
        loop.workedInThePause = True


def awaits_a_tool_batch(loop: Loop) -> bool:
    """Whether the next batch would tell the loop anything but the time. Only a round's first one does."""
    if loop.planItem and loop.active:  # each helps to tell a model's edits from the user's
        return True
    if not loop.is_going:
        return bool(loop.lastStop or (loop.active and loop.waiting))
    return bool(loop.waiting) or not loop.promptId or loop.batches == loop.batchesAtStop


def note_stop(loop: Loop, now: float, moved_to: str) -> None:
    loop.lastStop = clock.stamp(now)
    loop.movedTo = moved_to


def forget_stop(loop: Loop) -> None:
    """Something has followed the Stop that the loop answered, so the next Stop is another one."""
    loop.lastStop = ""


def record_work(loop: Loop, *, item: str, issues: list[int], next_up: str, verification: dict[str, Any]) -> None:
    """Where the work stands, at the start or after it was checked."""
    loop.item = item
    loop.issues = issues
    loop.nextUp = next_up
    loop.lastVerification = verification


def begin_plan_item(loop: Loop, item: dict[str, Any]) -> None:
    """Each has the loop's full number of rounds."""
    if item["label"] != loop.item:
        loop.reinforcement_count = 0
    loop.planItem = item
    loop.item = item["label"]
    loop.planSteps = item["steps"]


def record_findings(loop: Loop, work: Work, doubts: list[str], remarks: list[str]) -> None:
    loop.work = vars(work)
    loop.doubts = doubts
    loop.remarks = remarks


def note_asked(loop: Loop, question: str) -> None:
    if question:
        work = Work(**loop.work)
        work.asked = [*work.asked, question]
        loop.work = vars(work)


def begin_work(loop: Loop, work: Work) -> None:
    record_findings(loop, work, doubts=[], remarks=[])


def record_round(loop: Loop, *, idle_stops: int, same_failures: int, failure_seen: str, transcript_size: int) -> None:
    """What the next round is compared with."""
    loop.idleStops = idle_stops
    loop.sameFailures = same_failures
    if failure_seen:
        loop.failuresSeen = [*loop.failuresSeen, failure_seen][-_FAILURES_KEPT:]
    loop.batchesAtStop = loop.batches
    loop.transcriptOffset = transcript_size


def count_round(loop: Loop) -> None:
    loop.reinforcement_count += 1
