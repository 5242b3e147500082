"""How things are before a job's first session: whether its check passes, and what its tests and files are."""

from __future__ import annotations

from typing import NamedTuple

from ..core import text
from ..core.git import Git
from ..session.loop import loop_checks, loop_text, modes, verdict
from ..session.state.records import Loop
from ..session.state.store import Session
from . import review_brief
from .journal import Progress
from .run import Run


class Gated(NamedTuple):
    """What is known of a job that an issue's gate checks."""

    # The file in which the gate says how the tests of the base fare.
    report: str
    # The branch holds no work, so the gate is known to fail without being run.
    is_empty: bool
    # For a reviewer: the text, and the branch that the work is for.
    request: str
    base: str


def take(run: Run, session: Session, loop: Loop, gated: Gated | None) -> Progress:
    progress = Progress()
    # The checks of a claim never end a loop by themselves, and a gate has nothing to judge yet.
    if modes.done_rule(loop) == modes.CHECKS and not gated:
        progress.first_failure = _run_checks(run, loop)

    work = verdict.starting_point(session, loop)
    work.failed_first = gated.is_empty if gated else bool(progress.first_failure)
    progress.known = vars(work)

    git = Git.find(loop.folder)
    if git and run.options.review and not gated:
        progress.start_tree = review_brief.tree_now(git).id
    return progress


def _run_checks(run: Run, loop: Loop) -> str:
    """The failure, as the model is told it. Empty if they pass."""
    commands = loop_text.commands(loop)
    run.note(f"running {commands} before any work")
    result = loop_checks.run(loop, is_cancelled=lambda: bool(run.stop)).last
    run.raise_if_halted()
    if result.passed:
        run.note(f"{commands} already passes, so the model must also say that it is done")
        return ""
    run.note(f"{result.summary}, so the work is done when it passes")
    return text.prompt("run-first-failure", failure=loop_checks.describe_failure(loop, result))
