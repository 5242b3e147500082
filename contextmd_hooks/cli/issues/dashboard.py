"""`context-md dashboard`."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from typing import Any

import click
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from ...core import clock, text
from ...issues.reports import board, history, metrics, site
from ...issues.store import store
from ...issues.store.repo import Repo
from ..options import Command, json_option
from ..output import say, show_json
from .repository import here

_ROWS = 8


@click.command(cls=Command, example="context-md dashboard --html site")
@click.option("--html", "folder", metavar="DIR", help="Write it as a static site instead.")
@click.option("--once", is_flag=True, help="Print it once, as it does when the output is not a terminal.")
@json_option
def dashboard(folder: str | None, once: bool, as_json: bool) -> None:
    """Watch this clone's issues live. Ctrl-C ends it."""
    repo, console = here(), Console()
    snapshot = store.read(repo)
    stories = history.stories(snapshot)
    facts = board.gather(snapshot, stories)
    pages = site.write(folder, facts) if folder else []
    if as_json:
        show_json({**facts, "metrics": facts["metrics"].model_dump()})
    elif pages:
        say(f"Wrote the dashboard. Open {pages[0]}")
    elif once or not console.is_terminal:
        console.print(_view(facts))
    else:
        _watch(repo, console, snapshot, stories)


def _watch(repo: Repo, console: Console, snapshot: store.Snapshot, stories: list[history.Story]) -> None:
    try:
        with Live(console=console, screen=True, auto_refresh=False) as live:
            while True:
                live.update(_view(board.gather(snapshot, stories)), refresh=True)
                time.sleep(1)
                if repo.git.resolve(store.REF) != snapshot.tip:
                    snapshot = store.read(repo)
                    stories = history.stories(snapshot)
    except KeyboardInterrupt:
        pass  # this is how it is meant to end


def _view(facts: dict[str, Any]) -> RenderableType:
    figures = facts["metrics"].overall
    headline = ("completed", "success_rate", "first_attempt_rate", "median_hours")
    weekly = [week.completed for week in facts["metrics"].by_week.values()]
    trend = "".join(" ▁▂▃▄▅▆▇█"[-(-8 * count // (max(weekly) or 1))] for count in weekly)
    active = [
        (
            a["number"],
            a["title"],
            a["status"],
            a["role"],
            a["claimed_by"] or "",
            a["gate"] or "",
            _ago(a["activity_at"]),
        )
        for a in facts["active"]
    ]
    stuck = [(s["number"], s["title"], f"{s['idle_hours']:g} h", f"{s['threshold_hours']:g} h") for s in facts["stuck"]]
    return Group(
        Text(f"{text.line(facts['project'])}  {clock.stamp()}", "bold"),
        Text(" · ".join(f"{count} {name.replace('_', ' ')}" for name, count in facts["issues"].items())),
        Text(" · ".join(f"{metrics.LABELS[name][0]} {metrics.shown(figures, name)}" for name in headline)),
        *([Text(f"Completed by week {trend}")] if any(weekly) else []),
        *_table("Stuck", "red", ("N", "Title", "Quiet for", "Limit"), stuck),
        *_table("At work", "cyan", ("N", "Title", "Status", "Role", "By", "Gate", "Active"), active),
        *_table(
            "Blocking",
            "yellow",
            ("N", "Title", "Waiting"),
            [(b["number"], b["title"], b["blocks"]) for b in facts["blocking"]],
        ),
        *_table("Failures", "magenta", ("Kind", "Times"), list(figures.failures.items())),
    )


def _ago(stamp: str) -> str:
    return f"{clock.span(time.time() - clock.seconds(stamp))} ago"


def _table(title: str, colour: str, headers: Sequence[str], rows: Sequence[Iterable[object]]) -> list[RenderableType]:
    if not rows:
        return []
    table = Table(box=None, pad_edge=False, header_style="dim")
    for header in headers:
        table.add_column(header, no_wrap=header != "Title")
    for row in rows[:_ROWS]:
        table.add_row(*(Text(text.line(str(cell), 60)) for cell in row))
    return [Text(), Text(title + (f" ({_ROWS} of {len(rows)})" if len(rows) > _ROWS else ""), f"bold {colour}"), table]
