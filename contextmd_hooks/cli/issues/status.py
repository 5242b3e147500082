"""`context-md status`."""

from __future__ import annotations

import time
from typing import Any, NamedTuple

import click

from ...checks.issue_progress import numbered
from ...core import text
from ...core.errors import Error
from ...core.settings import Settings
from ...issues.lifecycle import detect_merge
from ...issues.reports import blocking, needs, overview, stuck
from ...issues.reports.blocking import Blocker
from ...issues.reports.needs import Need
from ...issues.store import notes, store
from ...issues.store.model import Issue
from ...runner.report import facts, phrases
from ...session.handoff import folders, handoff_file
from ...session.loop import description
from ...session.queue.queue_file import Queue
from ...session.state.store import active_loops
from ..options import Command, json_option
from ..output import project, show, show_json, table, warn
from .repository import here, show_stuck, show_worktrees

_HANDOFFS_SHOWN = 5


class _Issues(NamedTuple):
    mode: str
    # How many issues have each status. None outside a git repository.
    counts: dict[str, int] | None
    worktrees: list[dict[str, Any]]
    # The issues that this command found to be merged.
    merged: list[Issue]
    set_aside: list[int]
    needs: list[Need]
    stuck: list[dict[str, Any]]
    blocking: list[Blocker]


class _Handoff(NamedTuple):
    id: str
    status: str | None
    task: str


class _Sessions(NamedTuple):
    loops: list[dict[str, Any]]
    queue: list[str]
    handoffs: list[_Handoff]
    runs: list[dict[str, Any]]


@click.command(cls=Command, example="context-md status --watch")
@click.option("--watch", is_flag=True, help="Show it again every two seconds.")
@json_option
def status(watch: bool, as_json: bool) -> None:
    """Show runs, issues, worktrees, loops, the queue and handoffs. An issue whose work has been merged is closed."""
    while True:
        issues = _gather_issues()
        sessions = _gather_sessions(project())
        if as_json:
            show_json(_as_json(issues, sessions))
        else:
            if watch:
                click.clear()
            _show(issues, sessions)

        if not watch:
            return
        time.sleep(2)


def _gather_issues() -> _Issues:
    try:
        repo = here()
    except Error:
        mode = Settings(project())["mode"]
        return _Issues(mode, counts=None, worktrees=[], merged=[], set_aside=[], needs=[], stuck=[], blocking=[])

    snapshot, tips = store.read_all(repo)
    merged = [issue for issue, _ in detect_merge.notice(repo, snapshot, tips)]
    if merged:
        snapshot = store.read(repo)
    for issue in merged:
        doubt = detect_merge.doubt(issue)
        if doubt:
            warn(doubt)
    notes.refresh(repo, snapshot, tips)

    return _Issues(
        mode=repo.settings["mode"],
        counts=overview.counts(snapshot),
        worktrees=overview.worktrees(repo, snapshot),
        merged=merged,
        needs=needs.find(snapshot),
        set_aside=[issue.number for issue in snapshot.all() if issue.set_aside],
        stuck=[stuck.describe(snapshot, entry) for entry in stuck.find(snapshot)],
        blocking=blocking.most(snapshot),
    )


def _gather_sessions(root: str) -> _Sessions:
    queue = []
    handoffs = []
    runs = []
    try:
        queue = [item.text for item in Queue.of(root).items_for(root)]
        handoffs = [_read_handoff(path) for path in folders.own_handoffs(root)[:_HANDOFFS_SHOWN]]
        runs = facts.worth_notice(root)
    except Error as error:
        warn(error.fact)
    loops = [description.describe(session, loop) for session, loop in active_loops(root)]
    return _Sessions(loops, queue, handoffs, runs)


def _read_handoff(path: str) -> _Handoff:
    handoff = handoff_file.read(path)
    return _Handoff(handoff.id, handoff.meta.get("status"), text.line(handoff.task, 200))


def _as_json(issues: _Issues, sessions: _Sessions) -> dict[str, Any]:
    return {
        "mode": issues.mode,
        "issues": issues.counts,
        "worktrees": issues.worktrees,
        "merged": [issue.number for issue in issues.merged],
        "needs": [need._asdict() for need in issues.needs],
        "set_aside": issues.set_aside,
        "stuck": issues.stuck,
        "blocking": [blocker._asdict() for blocker in issues.blocking],
        "runs": sessions.runs,
        "loops": sessions.loops,
        "queue": sessions.queue,
        "handoffs": [handoff._asdict() for handoff in sessions.handoffs],
    }


def _show(issues: _Issues, sessions: _Sessions) -> None:
    for run in sessions.runs:
        show(phrases.notice(run), "yellow" if run["needs"] else None)
    _show_issue_summary(issues)
    _show_sessions(sessions)
    if issues.stuck:
        show()
        show_stuck(issues.stuck)
    if issues.blocking:
        show()
        _show_blocking(issues.blocking)
    if issues.worktrees:
        show()
        show_worktrees(issues.worktrees)


def _show_issue_summary(issues: _Issues) -> None:
    show(f"Mode: {issues.mode}")
    if issues.counts:
        counts = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in issues.counts.items())
        show(f"Issues: {counts}")
    for issue in issues.merged:
        show(f"Issue {issue.number} {detect_merge.in_words(issue)}", "green")
    for kind, heading in needs.HEADINGS.items():
        numbers = [need.number for need in issues.needs if need.kind == kind]
        if kind == needs.SET_ASIDE:  # also those that were sent back first
            numbers = issues.set_aside
        if numbers:
            show(f"{heading}: {numbered(numbers)}", "yellow")


def _show_sessions(sessions: _Sessions) -> None:
    for loop in sessions.loops:
        rounds = f"{loop['reinforcement_count']}/{loop['maxReinforcements']}"
        show(f"Loop: {loop['mode']} {rounds}, {text.line(loop['task'])}")

    queue_line = f"Queue: {text.plural(len(sessions.queue), 'item')}"
    if sessions.queue:
        queue_line += f"; next: {text.line(sessions.queue[0])}"
    show(queue_line)

    for handoff in sessions.handoffs:
        show(f"Handoff: {handoff.id}, {handoff.status}: {text.line(handoff.task, 60)}")


def _show_blocking(blockers: list[Blocker]) -> None:
    rows = [(blocker.number, blocker.blocks, blocker.status, text.line(blocker.title, 60)) for blocker in blockers]
    table(("BLOCKING", "ISSUES WAITING", "STATUS", "TITLE"), rows)
