"""The swarm mode, whose subagents each take an issue. Hooks cannot read the issue store, so this asks `context-md`."""

from __future__ import annotations

from typing import Any

from ...checks import issue_progress
from ...checks.issue_progress import Progress, Standing, numbered
from ...core import clock, fastjson, files, text
from ...core.errors import Error
from ..state import loop_state
from ..state.store import Session
from . import own_command
from .endings import Ending


def survey(session: Session, seconds: float) -> Progress:
    """Where the issues stand. The counts also go to `swarm-summary.json`."""
    standings = [Standing(*(issue[field] for field in Standing._fields)) for issue in _list_issues(session, seconds)]
    progress = issue_progress.progress(standings)
    summary = {"version": 1, "updatedAt": clock.stamp(), "ready": len(progress.ready)}
    for status in ("open", "in_progress", "review", "closed"):
        summary[status] = sum(issue.status == status for issue in standings)
    with session.lock():
        files.write_atomic(session.file("swarm-summary.json"), fastjson.pretty(summary), mode=0o600)
    return progress


def _list_issues(session: Session, seconds: float) -> list[dict[str, Any]]:
    try:
        return fastjson.objects(
            own_command.ask(["issue", "list", "--status", "all", "--json"], session.project, seconds)
        )
    except Error as error:
        raise Error(f"the issues could not be read: {text.line(str(error), 300)}") from None


def describe(progress: Progress) -> str:
    ready = numbered(progress.ready) or "none"
    in_progress = numbered(progress.in_progress) or "none"
    return text.prompt("loop-swarm", ready=ready, in_progress=in_progress)


def ending(progress: Progress, worked_on: list[int]) -> Ending:
    """How the swarm ends once nothing is workable. It is verified only if a gate has checked every issue of it."""
    fact = "no issue is ready or in progress"
    if progress.waiting:
        waits = [f"#{number} {issue_progress.waiting_reason(others)}" for number, others in progress.waiting.items()]
        return Ending(loop_state.BLOCKED, f"{fact}, but {text.line('; '.join(waits), 500)}.")
    if progress.held_back:
        problem = f"{numbered(progress.held_back)} cannot begin without a person"
        return Ending(loop_state.UNVERIFIED, f"{fact}. It was not verified: {problem}.")
    unchecked = [number for number in worked_on if number not in progress.checked]
    if unchecked or not worked_on:
        problem = f"no check passed on {numbered(unchecked) or 'its issues'}, or it left a doubt, such as changed tests"
        return Ending(loop_state.UNVERIFIED, f"{fact}. It was not verified: {problem}.")
    return Ending(loop_state.VERIFIED, f"{fact}, and each was verified by its gate.")
