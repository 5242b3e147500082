"""A loop as `loop status --json` and `status --json` print it. It does no I/O."""

from __future__ import annotations

from typing import Any

from ..state.records import Loop
from ..state.store import Session


def describe(session: Session, loop: Loop) -> dict[str, Any]:
    return {
        "session": session.id,
        "mode": loop.mode,
        "active": loop.active,
        "task": loop.task,
        "startedAt": loop.startedAt,
        "projectDir": loop.projectDir,
        "reinforcement_count": loop.reinforcement_count,
        "maxReinforcements": loop.maxReinforcements,
        "paused": loop.paused or None,
        "checks": [check["command"] for check in loop.checks],
    }
