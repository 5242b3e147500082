"""`context-md dashboard`."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence

import click
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ...checks.issue_progress import numbered
from ...core import clock, text
from ...core.errors import Error
from ...issues.reports import board, history, metrics, needs, site
from ...issues.reports.board import Board
from ...issues.store import store
from ...issues.store.model import OPEN
from ...issues.store.repo import Repo
from ...runner.report import facts as run_facts
from ...runner.report import phrases
from ..options import Command, json_option
from ..output import plain, project, say, show_json
from .repository import here

_MAX_ROWS = 8
# Each takes three lines. The rest are given by number.
_MAX_NEEDS = 5
_HEADLINE_FIGURES = (("completed", "success_rate", "first_attempt_rate"), ("median_hours", "tokens", "cost_usd"))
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
    facts = _with_runs(board.gather(snapshot, histories))
    pages = site.write(folder, facts, snapshot, histories) if folder else []

    if as_json:
        show_json(facts.as_json())
    elif pages:
        say(f"Wrote the dashboard. Open {pages[0]}")
    elif once or not console.is_terminal:
        console.print(_view(facts, is_live=False), crop=False)
    else:
        _watch(repo, console, snapshot, facts)


def _with_runs(facts: Board) -> Board:
    try:
        return facts._replace(runs=run_facts.worth_notice(project()))
    except Error:
        return facts._replace(runs=[])  # `status` and `runs` say what is wrong with the record


def _watch(repo: Repo, console: Console, snapshot: store.Snapshot, facts: Board) -> None:
    try:
        with Live(console=console, screen=True, auto_refresh=False) as live:
            while True:
                live.update(_view(facts, is_live=True), refresh=True)
                time.sleep(1)

                store_has_changed = repo.git.resolve(store.REF) != snapshot.tip
                if store_has_changed:
                    snapshot = store.read(repo)
                    facts = board.gather(snapshot, history.read_all(snapshot))
                else:
                    facts = board.as_of_now(facts, snapshot)
                facts = _with_runs(facts)
    except KeyboardInterrupt:
        pass  # Ctrl-C is the normal way to end it


def _view(facts: Board, *, is_live: bool) -> RenderableType:
    return Group(
        Text(f"{text.line(facts.project)}  {clock.stamp()}", "bold"),
        *_needs(facts, is_live),
        *_stuck_table(facts),
        *_runs(facts),
        *_summary(facts),
        *_active_table(facts),
        *_backlog_table(facts),
        *_blocking_table(facts),
        *_failures_table(facts),
    )


def _needs(facts: Board, is_live: bool) -> list[RenderableType]:
    """Stuck issues and runs that wait need a person too, and follow this."""
    if facts.needs_nobody:
        return [Text(), Text("Nothing needs you.", "bold green")]
    if not facts.needs:
        return []

    lines: list[RenderableType] = [Text(), Text("Needs you", "bold yellow")]
    for need in facts.needs[:_MAX_NEEDS]:
        heading = Text.assemble((f"{needs.HEADINGS[need.kind]}: ", "yellow"), f"#{need.number} ")
        lines.append(heading + text.line(need.title, 60))
        lines.append(Padding.indent(Text(need.text), 2))
        # A command that is broken over lines cannot be pasted, but the live screen would cut it short.
        lines.append(Text(f"  {need.command}", "cyan", overflow=None if is_live else "ignore"))

    rest = facts.needs[_MAX_NEEDS:]
    for kind, title in needs.HEADINGS.items():
        numbers = [need.number for need in rest if need.kind == kind]
        if numbers:
            lines.append(Text.assemble((f"{title}: ", "yellow"), _in_short(numbers)))
    return lines


def _in_short(numbers: list[int]) -> str:
    words = numbered(numbers[:_MAX_ROWS])
    if len(numbers) > _MAX_ROWS:
        words += f" and {len(numbers) - _MAX_ROWS:,} more"
    return words


def _summary(facts: Board) -> list[RenderableType]:
    counts = [f"{count} {status.replace('_', ' ')}" for status, count in facts.issues.items()]
    lines: list[RenderableType] = [Text(), Text(" · ".join(counts))]
    for names in _HEADLINE_FIGURES:
        lines.append(Text(" · ".join(_figure(facts, name) for name in names)))

    completed_by_week = [week.completed for week in facts.metrics.by_week.values()]
    if any(completed_by_week):
        lines.append(Text(f"Completed by week {_bar_chart(completed_by_week)}"))
    return lines


def _figure(facts: Board, name: str) -> str:
    return f"{metrics.LABELS[name].title} {metrics.shown_in_full(facts.metrics.overall, name)}"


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
        (entry["number"], entry["title"], clock.hours(entry["idle_hours"]), clock.hours(entry["threshold_hours"]))
        for entry in facts.stuck
    ]
    return _table("Stuck", "red", ("N", "Title", "Quiet for", "Limit"), rows)


def _active_table(facts: Board) -> list[RenderableType]:
    statuses = {issue.number: issue.status_in_words for issue in facts.backlog}
    rows = []
    for issue in facts.active:
        owner = issue.claimed_by or ""
        gate = issue.gate or ""
        status = statuses[issue.number]
        rows.append((issue.number, issue.title, status, issue.role, owner, gate, _ago(issue.activity_at)))
    return _table("At work", "cyan", ("N", "Title", "Status", "Role", "By", "Gate", "Active"), rows)


def _backlog_table(facts: Board) -> list[RenderableType]:
    """The others that are not closed are at work."""
    rows = [
        (issue.number, issue.title, f"p{issue.priority}", issue.status_in_words, issue.assignee or "")
        for issue in facts.backlog
        if issue.status == OPEN
    ]
    return _table("Backlog", "blue", ("N", "Title", "Priority", "Status", "Assignee"), rows)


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
        table.add_column(header, no_wrap=header not in ("Title", "Status"))
    for row in rows[:_MAX_ROWS]:
        cells = [Text(text.line(str(cell), 60)) for cell in row]
        table.add_row(*cells)
    return [Text(), Text(title, f"bold {colour}"), table]
