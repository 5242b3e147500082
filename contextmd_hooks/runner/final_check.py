"""Making sure that accepted work is still as it was checked, once its session and all that it started have ended."""

from __future__ import annotations

from ..checks import tree_key
from ..session.events import run_link
from ..session.loop import loop_checks
from ..session.state import loop_state
from ..session.state.records import Loop, Work
from ..session.state.store import Session
from .record.entries import SessionEntry
from .run import Run


def is_needed(loop: Loop, entry: SessionEntry, left_something_running: bool) -> bool:
    if not loop.checks or loop.gateReport:  # an issue's gate runs again in any case, on its commit
        return False
    files_now = tree_key.of(loop.folder)
    if files_now != entry.files_after:
        return True
    # What changed during the checks is their own writing, unless something else was at work.
    return left_something_running and files_now != entry.files_before


def run_again(run: Run, session: Session, loop: Loop) -> None:
    """It leaves the results in the loop."""
    run.note("files changed after the checks had passed, so they run again")
    files_before = tree_key.of(loop.folder)
    env = run.environment_for_checks()
    verification = loop_checks.run(loop, run.must_end_now, env).verification

    work = Work(**loop.work)
    if verification["passed"]:
        found = loop_checks.compare(loop, work, verification, run.must_end_now, env)
        work.changed_tests = found.files
        work.doubt = found.doubt
        work.originals_output = found.output
    if run.must_end_now():
        run.raise_if_halted()

    loop_state.record_work(loop, item=loop.item, issues=loop.issues, next_up=loop.nextUp, verification=verification)
    loop_state.record_findings(loop, work, loop.doubts, loop.remarks)
    with session.lock():
        session.save_loop(loop)
    run_link.note_checks(session, loop, verification, files_before)
