"""Running a loop's checks: on the work as it is, and with the tests as they were."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from ...checks import output, running, tree_key
from ...checks.originals import comparison, record, second_run
from ...checks.originals.comparison import Comparison
from ...core import clock, files, text
from ...core.errors import Error, describe
from ...core.git import clean_environment
from ..state.records import Loop, Work
from ..state.store import Session
from . import loop_text, signs

# hooks.json gives a Stop 3,900 s, in which up to three runs of the checks must fit.
_SECONDS_FOR_ALL_RUNS = 3600


class Outcome(NamedTuple):
    # The check that failed, or the last one if all passed.
    last: running.Result
    # For the loop's `lastVerification`.
    verification: dict[str, Any]


def note_start(session: Session, loop: Loop, earlier: Work) -> Work:
    """`earlier` is what an earlier run knew of the same work, if there was one.

    A record that cannot be made does not stop the loop. It only keeps a pass from verifying the work.
    """
    work = Work(start_key=earlier.start_key or tree_key.of(loop.folder))
    checks = second_run.checks_to_repeat(_checks(loop))
    if not checks or loop.gateReport:
        return work

    try:
        if record.exists(earlier.originals):
            work.originals = earlier.originals
            record.take_up(work.originals, loop.folder, checks, loop.protect)
        else:
            work.originals = session.file(f"originals-{time.time_ns()}")
            record.take(work.originals, loop.folder, checks, loop.protect)
    except (Error, OSError) as error:
        work.not_recorded = describe(error)
    return work


def run(loop: Loop, is_cancelled: Callable[[], bool], env: dict[str, str] | None = None) -> Outcome:
    """Run them as far as the first that fails. A cancel ends the one that is running."""
    results = []
    for result in running.run(_checks(loop), loop.timeout, env, is_cancelled):
        results.append(result)
        if not result.passed:
            break
    last = results[-1]
    return Outcome(last, {"at": clock.stamp(), "passed": last.passed, "results": list(map(_stored, results))})


def describe_failure(loop: Loop, result: running.Result) -> str:
    """For the model. It also saves an output that is too long to be shown whole."""
    summary = result.summary + loop_text.place(loop)
    shown = text.prompt("check-failed", summary=summary, output=result.output or "(nothing)")
    path = output.save(result, loop.folder)
    if not path:
        return shown
    return f"{shown}\n\n{text.prompt('check-whole-output', path=path)}"


def compare(
    loop: Loop,
    work: Work,
    verification: dict[str, Any],
    is_cancelled: Callable[[], bool],
    env: dict[str, str] | None = None,
) -> Comparison:
    """How the work fares with the tests as they were. `verification` is the pass that it has just had."""
    if loop.gateReport:
        return comparison.load(loop.gateReport)
    if work.not_recorded:
        return Comparison(comparison.UNKNOWN, summary=work.not_recorded)
    if not work.originals:  # its checks run no tests, or release 0.1.0 began it
        return Comparison(comparison.UNCHANGED)

    seconds_spent = sum(result["seconds"] for result in verification["results"])
    deadline = time.monotonic() + _SECONDS_FOR_ALL_RUNS - seconds_spent
    again = second_run.SecondRun(
        loop.folder,
        second_run.checks_to_repeat(_checks(loop)),
        loop.timeout,
        env or clean_environment(),
        is_cancelled=lambda: time.monotonic() > deadline or is_cancelled(),
    )
    return again.compare(lambda: record.since_record(work.originals, loop.folder))


def watch_for_cancel(session: Session, loop: Loop) -> Callable[[], bool]:
    """A function that says whether the loop has been cancelled or replaced since now."""
    since = files.size(session.transcript)

    def is_cancelled() -> bool:
        latest = session.active_loop()
        return latest is None or latest.id != loop.id or signs.cancel_is_held(session, since)

    return is_cancelled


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
