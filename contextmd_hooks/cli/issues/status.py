"""`context-md status`."""

from __future__ import annotations

import time
from typing import Any

import click

from ...core import text
from ...core.errors import Error
from ...core.settings import Settings
from ...issues.lifecycle import detect_merge
from ...issues.reports import blocking, overview, stuck
from ...issues.store import notes, store
from ...session.handoff import handoff_file
from ...session.queue.queue_file import Queue
from ...session.state.store import active_loops
from ..options import Command, json_option
from ..output import project, show, show_json, table, warn
from ..sessions.loop import describe as describe_loop
from .repository import here, show_stuck, show_worktrees


@click.command(cls=Command, example="context-md status --watch")
@click.option("--watch", is_flag=True, help="Show it again every two seconds.")
@json_option
def status(watch: bool, as_json: bool) -> None:
    """Show issues, worktrees, loops, the queue and handoffs. An issue whose work has been merged is closed."""
    while True:
        facts = {**_issues(), **_sessions(project())}
        if watch and not as_json:
            click.clear()
        show_json(facts) if as_json else _print(facts)
        if not watch:
            return
        time.sleep(2)


def _issues() -> dict[str, Any]:
    try:
        repo = here()
    except Error:
        return {
            "mode": Settings(project())["mode"],
            "issues": None,
            "worktrees": [],
            "merged": [],
            "set_aside": [],
            "stuck": [],
            "blocking": [],
        }
    snapshot, tips = store.read_all(repo)
    if merged := detect_merge.notice(repo, snapshot, tips):
        snapshot = store.read(repo)
    for doubt in filter(None, (detect_merge.doubt(issue) for issue, _ in merged)):
        warn(doubt)
    notes.refresh(repo, snapshot, tips)
    return {
        "mode": repo.settings["mode"],
        "issues": overview.counts(snapshot),
        "worktrees": overview.worktrees(repo, snapshot),
        "merged": [issue.number for issue, _ in merged],
        "set_aside": [issue.number for issue in snapshot.all() if issue.set_aside],
        "stuck": [stuck.describe(snapshot, entry) for entry in stuck.find(snapshot)],
        "blocking": blocking.most(snapshot),
    }


def _sessions(root: str) -> dict[str, Any]:
    queue, handoffs = [], []
    try:
        queue = [item.text for item in Queue.of(root).items_for(root)]
        handoffs = [handoff_file.read(path) for path in handoff_file.paths_in(root)[:5]]
    except Error as error:
        warn(error.fact)
    return {
        "loops": [describe_loop(*pair) for pair in active_loops(root)],
        "queue": queue,
        "handoffs": [{"id": h.id, "status": h.meta.get("status"), "task": text.line(h.task, 200)} for h in handoffs],
    }


def _print(facts: dict[str, Any]) -> None:
    show(f"Mode: {facts['mode']}")
    if facts["issues"]:
        show("Issues: " + ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in facts["issues"].items()))
    for number in facts["merged"]:
        show(f"Issue {number} is merged, and now closed.", "green")
    if facts["set_aside"]:
        show(f"Set aside by a run: {', '.join(f'#{number}' for number in facts['set_aside'])}", "yellow")
    for found in facts["loops"]:
        count = f"{found['reinforcement_count']}/{found['maxReinforcements']}"
        show(f"Loop: {found['mode']} {count}, {text.line(found['task'])}")
    show(
        f"Queue: {text.plural(len(facts['queue']), 'item')}"
        + "".join(f"; next: {text.line(t)}" for t in facts["queue"][:1])
    )
    for found in facts["handoffs"]:
        show(f"Handoff: {found['id']}, {found['status']}: {text.line(found['task'], 60)}")
    if facts["stuck"]:
        show()
        show_stuck(facts["stuck"])
    if facts["blocking"]:
        show()
        rows = ((b["number"], b["blocks"], b["status"], text.line(b["title"], 60)) for b in facts["blocking"])
        table(("BLOCKING", "ISSUES WAITING", "STATUS", "TITLE"), rows)
    if facts["worktrees"]:
        show()
        show_worktrees(facts["worktrees"])
