"""How things are before a job's first session: whether its check passes, and what its tests and files are."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from ..checks import tree_key
from ..checks.originals import record
from ..checks.running import Result
from ..core import text
from ..core.errors import Error
from ..core.git import Git
from ..session.loop import loop_checks, loop_text, modes, verdict
from ..session.state.records import Loop, Work
from ..session.state.store import Session
from . import review_brief
from .journal import Progress
from .run import Run


class Gated(NamedTuple):
    """What is known of a job that an issue's gate checks."""

    # The file in which the gate says how the tests of the base fare.
    report: str
    # The branch holds no work of this role's, or has come back as it is, so the gate need not be run first.
    is_known_to_fail: bool
    # For a reviewer: the text, and the branch that the work is for.
    request: str
    base: str
    criteria: list[str]
    # False if another role follows, which leaves the review to the whole.
    is_reviewed: bool


def take(run: Run, session: Session, loop: Loop, gated: Gated | None, progress: Progress) -> None:
    """Bring `progress` up to date. If an earlier run left it, the user may since have changed the check or the files."""
    progress.first_failure = ""
    failed = bool(gated and gated.is_known_to_fail)
    # The checks of a claim never end a loop by themselves.
    if modes.done_rule(loop) == modes.CHECKS and not gated:
        result = _run_checks(run, loop)
        failed = result.found_a_fault
        if not result.passed:
            progress.first_failure = text.prompt(
                "run-first-failure", failure=loop_checks.describe_failure(loop, result)
            )

    is_new = not progress.known
    earlier = Work(**progress.known)
    # Half-done work can break a check that passed at the start.
    failed_at_the_start = is_new or (earlier.failed_first and progress.checks == loop_text.commands(loop))
    work = verdict.starting_point(session, loop, earlier)
    work.failed_first = failed and failed_at_the_start
    progress.known = vars(work)
    progress.checks = loop_text.commands(loop)
    progress.was_taken_up = not is_new

    if is_new and run.options.review and not gated:
        progress.start_tree = _tree_for_a_review(loop.folder)


def _tree_for_a_review(folder: str) -> str:
    git = Git.find(folder)
    return review_brief.tree_now(git).id if git else ""


def put_aside(progress: Progress, folder: str) -> None:
    """Note how unfinished work is left, so that what changes before the next run is not taken for its doing."""
    work = Work(**progress.known)
    with suppress(Error, OSError):
        if work.start_key == tree_key.of(folder) and not _has_changed_tests(work, folder):
            progress.known = {}  # nothing was done, so the next run starts afresh
        else:
            record.put_aside(work.originals, folder)


def _has_changed_tests(work: Work, folder: str) -> bool:
    """The record has files that git ignores, which the fingerprint has not."""
    return record.exists(work.originals) and bool(record.since_record(work.originals, folder).changes.files)


def _run_checks(run: Run, loop: Loop) -> Result:
    commands = loop_text.commands(loop)
    run.note(f"running {commands} first")
    result = loop_checks.run(loop, lambda: bool(run.stop), run.environment_for_checks()).last
    run.raise_if_halted()

    if result.found_a_fault:
        run.note(f"{result.summary}, which the work must mend")
    elif result.could_not_start:
        cause = text.line(result.output.strip().rpartition("\n")[2], 200)
        run.note(f"warning: {result.summary}, so it cannot be started here: {cause}")
        run.note("unless the task is to provide it, press Ctrl-C and mend that first")
    else:
        outcome = f"{commands} already passes" if result.passed else result.summary
        run.note(f"{outcome}, so the model must also say that it is done")
    return result
