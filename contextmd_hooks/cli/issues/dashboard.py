"""`context-md dashboard`."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence

import click
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from ...core import clock, text
from ...core.errors import Error
from ...issues.reports import board, history, metrics, site
from ...issues.reports.board import Board
from ...issues.reports.history import History
from ...issues.store import store
from ...issues.store.repo import Repo
from ...runner.report import facts as run_facts
from ...runner.report import phrases
from ..options import Command, json_option
from ..output import plain, project, say, show_json
from .repository import here

_MAX_ROWS = 8
_HEADLINE_FIGURES = ("completed", "success_rate", "first_attempt_rate", "median_hours")
_BARS = " ▁▂▃▄▅▆▇█"


@click.command(cls=Command, example="context-md dashboard --html site")
@click.option("--html", "folder", metavar="DIR", help="Write it as a static site instead.")
@click.option("--once", is_flag=True, help="Print it once, as it does when the output is not a terminal.")
@json_option
def dashboard(folder: str | None, once: bool, as_json: bool) -> None:
    """Watch this clone's runs and issues live. Ctrl-C ends it."""
    repo = here()
    console = Console()
    snapshot = store.read(repo)
    histories = history.read_all(snapshot)
    facts = _gather(snapshot, histories)
    pages = site.write(folder, facts) if folder else []

    if as_json:
        show_json(facts.as_json())
    elif pages:
        say(f"Wrote the dashboard. Open {pages[0]}")
    elif once or not console.is_terminal:
        console.print(_view(facts))
    else:
        _watch(repo, console, snapshot, histories)


def _gather(snapshot: store.Snapshot, histories: list[History]) -> Board:
    facts = board.gather(snapshot, histories)
    try:
        return facts._replace(runs=run_facts.worth_notice(project()))
    except Error:
        return facts  # `status` and `runs` say what is wrong with the record


def _watch(repo: Repo, console: Console, snapshot: store.Snapshot, histories: list[History]) -> None:
    try:
        with Live(console=console, screen=True, auto_refresh=False) as live:
            while True:
                facts = _gather(snapshot, histories)
                live.update(_view(facts), refresh=True)
                time.sleep(1)

                store_has_changed = repo.git.resolve(store.REF) != snapshot.tip
                if store_has_changed:
                    snapshot = store.read(repo)
                    histories = history.read_all(snapshot)
    except KeyboardInterrupt:
        pass  # Ctrl-C is the normal way to end it


def _view(facts: Board) -> RenderableType:
    return Group(
        *_summary(facts),
        *_runs(facts),
        *_stuck_table(facts),
        *_active_table(facts),
        *_blocking_table(facts),
        *_failures_table(facts),
    )


def _summary(facts: Board) -> list[RenderableType]:
    counts = [f"{count} {status.replace('_', ' ')}" for status, count in facts.issues.items()]
    overall = facts.metrics.overall
    figures = [f"{metrics.LABELS[name].title} {metrics.shown(overall, name)}" for name in _HEADLINE_FIGURES]
    lines: list[RenderableType] = [
        Text(f"{text.line(facts.project)}  {clock.stamp()}", "bold"),
        Text(" · ".join(counts)),
        Text(" · ".join(figures)),
    ]

    completed_by_week = [week.completed for week in facts.metrics.by_week.values()]
    if any(completed_by_week):
        lines.append(Text(f"Completed by week {_bar_chart(completed_by_week)}"))
    return lines


def _bar_chart(counts: list[int]) -> str:
    """One character for each count. Heights are rounded up, so that only 0 is blank."""
    full_height = len(_BARS) - 1
    largest = max(counts)
    return "".join(_BARS[math.ceil(full_height * count / largest)] for count in counts)


def _runs(facts: Board) -> list[RenderableType]:
    if not facts.runs:
        return []
    return [Text(), *(Text(plain(phrases.notice(run)), "yellow" if run["needs"] else "cyan") for run in facts.runs)]


def _stuck_table(facts: Board) -> list[RenderableType]:
    rows = [
        (entry["number"], entry["title"], f"{entry['idle_hours']:g} h", f"{entry['threshold_hours']:g} h")
        for entry in facts.stuck
    ]
    return _table("Stuck", "red", ("N", "Title", "Quiet for", "Limit"), rows)


def _active_table(facts: Board) -> list[RenderableType]:
    rows = []
    for issue in facts.active:
        owner = issue.claimed_by or ""
        gate = issue.gate or ""
        rows.append((issue.number, issue.title, issue.status, issue.role, owner, gate, _ago(issue.activity_at)))
    return _table("At work", "cyan", ("N", "Title", "Status", "Role", "By", "Gate", "Active"), rows)


def _blocking_table(facts: Board) -> list[RenderableType]:
    rows = [(blocker.number, blocker.title, blocker.blocks) for blocker in facts.blocking]
    return _table("Blocking", "yellow", ("N", "Title", "Waiting"), rows)


def _failures_table(facts: Board) -> list[RenderableType]:
    rows = list(facts.metrics.overall.failures.items())
    return _table("Failures", "magenta", ("Kind", "Times"), rows)


def _ago(stamp: str) -> str:
    elapsed = time.time() - clock.seconds(stamp)
    return f"{clock.span(elapsed)} ago"


def _table(title: str, colour: str, headers: Sequence[str], rows: Sequence[Sequence[object]]) -> list[RenderableType]:
    """A blank line, a title and the first rows. Nothing if there are no rows."""
    if not rows:
        return []
    if len(rows) > _MAX_ROWS:
        title += f" ({_MAX_ROWS} of {len(rows)})"

    table = Table(box=None, pad_edge=False, header_style="dim")
    for header in headers:
        table.add_column(header, no_wrap=header != "Title")
    for row in rows[:_MAX_ROWS]:
        cells = [Text(text.line(str(cell), 60)) for cell in row]
        table.add_row(*cells)
    return [Text(), Text(title, f"bold {colour}"), table]
