"""A loop's stored state: `<mode>-state.json` in its session's folder. Change it only under the session's lock."""

from __future__ import annotations

import os
import time

from ...core import clock, paths
from ...core.record import Record
from .store import LOOP_SUFFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...claude.protocol import Event
    from .store import Session

STALE_SECONDS = 2 * 3600
SUCCESSES = ("verified", "unverified")
# Why a loop is paused, and what it can be waiting for.
INTERRUPTED, FRESH_CONTEXT = "interrupted", "fresh context"
SUBAGENT, RATE_LIMIT, API_ERROR = "subagent", "rate limit", "API error"


class Loop(Record):
    mode = ""
    active = False
    id = ""
    task = ""
    startedAt = ""
    projectDir = ""
    reinforcement_count = 0

    # Fixed at the start, so that the model cannot move its own finishing line.
    maxReinforcements = 0
    until = ""
    checks: list[dict[str, str]] = []
    timeout = 600
    otherCli = ""
    # Unfinished work can pass the checks, so at a wrap-up they count only with a claim of done.
    partialWorkPasses = False

    lastVerification: dict[str, Any] = {}
    deactivatedReason = ""
    deactivatedAt = ""
    cancelledAt = ""
    # The ending in words.
    message = ""

    # The git worktree that the session has moved to since the start, where the checks then run.
    movedTo = ""
    paused = ""
    waiting = ""
    lastActivityAt = ""
    # A prompt typed in mid-turn has the running turn's id; one typed after Esc has a new one.
    promptId = ""
    # How far the transcript has been searched for an Esc or a tool call.
    transcriptOffset = 0
    batches = 0
    batchesAtStop = 0
    idleStops = 0
    sameFailures = 0
    failureKey = ""
    treeKey = ""
    # The Stop that ended or paused it, which context-monitor must leave alone too.
    lastStop = ""
    # A pipeline's queue file, and the item in hand.
    queue = ""
    item = ""
    # The command named by the last "Next Up" block.
    nextUp = ""

    @property
    def running(self) -> bool:
        return self.active and not self.paused

    @property
    def stale(self) -> bool:
        last = self.lastActivityAt or self.startedAt
        return self.waiting != RATE_LIMIT and "" < last < clock.stamp(time.time() - STALE_SECONDS)

    @property
    def folder(self) -> str:
        return self.movedTo or self.projectDir

    def placed_checks(self) -> list[dict[str, str]]:
        if not self.movedTo:
            return self.checks
        return [
            c | {"cwd": os.path.join(self.movedTo, os.path.relpath(c["cwd"], self.projectDir))} for c in self.checks
        ]

    def progress(self) -> str:
        return f"{self.mode} {self.reinforcement_count}/{self.maxReinforcements}"

    def touch(self, event: Event | None = None) -> None:
        self.lastActivityAt, self.waiting = clock.stamp(), ""
        if event and event.text("prompt_id"):
            self.promptId = event.text("prompt_id")

    def end(self, reason: str, message: str) -> None:
        self.active, self.paused, self.waiting = False, "", ""
        self.deactivatedReason, self.deactivatedAt, self.message = reason, clock.stamp(), message


def load(session: Session) -> Loop | None:
    """The session's active loop, else the one that ended last."""
    loops = []
    for name in paths.entries(session.folder):
        if name.endswith(LOOP_SUFFIX):
            loop = Loop.load(os.path.join(session.folder, name))
            loop.mode = name.removesuffix(LOOP_SUFFIX)
            loops.append(loop)
    if not loops:
        return None
    loop = max(loops, key=lambda loop: (loop.active, loop.id, loop.deactivatedAt))
    if loop.active and not loop.maxReinforcements:
        loop.maxReinforcements = session.settings["loop.max_reinforcements"]
    return loop


def active(session: Session) -> Loop | None:
    loop = load(session)
    return loop if loop and loop.active else None


def save(session: Session, loop: Loop) -> None:
    loop.save(session.file(loop.mode + LOOP_SUFFIX))


def stop_key(event: Event) -> str:
    import zlib

    return f"{event.text('prompt_id')}:{zlib.crc32(event.text('last_assistant_message').encode('utf-8', 'replace'))}"


def owns_stop(session: Session, event: Event) -> bool:
    """Whether this Stop is persistent-mode's, however far that hook has got with it."""
    loop = load(session)
    return bool(loop and (loop.running or (loop.lastStop and loop.lastStop == stop_key(event))))


def note_activity(session: Session, event: Event) -> None:
    """Record a tool batch or an API error."""
    if not active(session):
        return
    with session.lock():
        if loop := active(session):
            if event.agent_id:
                loop.lastActivityAt = clock.stamp()
            else:
                loop.touch(event)
                if event.name == "StopFailure":
                    loop.waiting = RATE_LIMIT if event.data.get("error") in ("rate_limit", "overloaded") else API_ERROR
                else:
                    loop.batches += 1
            save(session, loop)
