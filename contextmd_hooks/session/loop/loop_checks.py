"""Running a loop's checks."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from ...checks import running
from ...core import clock, files
from ..state.records import Loop
from ..state.store import Session
from . import signs


class Outcome(NamedTuple):
    # The check that failed, or the last one if all passed.
    last: running.Result
    # For the loop's `lastVerification`.
    verification: dict[str, Any]


def run(session: Session, loop: Loop) -> Outcome:
    """Run them as far as the first that fails. A cancel ends the one that is running."""
    began = files.size(session.transcript)
    results = []
    for result in running.run(_checks(loop), loop.timeout, None, lambda: _is_cancelled(session, loop, began)):
        results.append(result)
        if not result.passed:
            break
    last = results[-1]
    return Outcome(last, {"at": clock.stamp(), "passed": last.passed, "results": list(map(_stored, results))})


def _is_cancelled(session: Session, loop: Loop, since: int) -> bool:
    latest = session.active_loop()
    return latest is None or latest.id != loop.id or signs.cancel_is_held(session, since)


def _checks(loop: Loop) -> list[running.Check]:
    """The loop's checks, in the worktree that the session has moved to if it has."""
    checks = []
    for stored in loop.checks:
        cwd = stored["cwd"]
        if loop.movedTo:
            cwd = os.path.join(loop.movedTo, os.path.relpath(cwd, loop.projectDir))
        checks.append(running.Check(stored["name"], stored["command"], cwd))
    return checks


def _stored(result: running.Result) -> dict[str, Any]:
    """An entry of `lastVerification`, whose keys are public."""
    return {
        "name": result.check.name,
        "command": result.check.command,
        "passed": result.passed,
        "exitCode": result.exit_code,
        "seconds": result.seconds,
        "summary": result.summary,
        "output": result.output,
    }
