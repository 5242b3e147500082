"""A run's progress, as a live panel on a terminal and plain lines anywhere else, and its summary."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from ...core import paths, text
from ...runner import summary
from ...runner.run import Run, View
from ..options import level
from ..output import plain, show

_BAR_WIDTH = 20
_NEARLY_FULL = 0.75


def _with_time(message: str) -> str:
    return f"{time.strftime('%H:%M:%S')} {plain(message)}"


class Lines:
    def __init__(self, to_stderr: bool) -> None:
        self._to_stderr = to_stderr

    def note(self, message: str) -> None:
        if level() < 0:
            return
        try:
            click.echo(_with_time(message), err=self._to_stderr)
        except OSError:
            pass  # whoever was reading has gone; the log has it all

    def update(self, run: Run) -> None:
        pass


class Panel:
    """rich is slow to import and only a terminal needs it, so the methods import it."""

    def __init__(self, to_stderr: bool) -> None:
        from rich.console import Console
        from rich.live import Live

        console = Console(stderr=to_stderr, markup=False, emoji=False, highlight=False)
        self.live = Live(console=console, transient=True)

    def note(self, message: str) -> None:
        self.live.console.print(_with_time(message), soft_wrap=True)

    def update(self, run: Run) -> None:
        from rich.text import Text

        panel = Text(no_wrap=True, overflow="ellipsis")
        for activity in list(run.activities.values()):  # a copy, because other jobs come and go meanwhile
            used = activity.context_used
            panel.append(f"\n{plain(activity.item)}\n", "bold")
            panel.append(f"  session {activity.session}  context ")
            panel.append(_bar(used), "yellow" if used >= _NEARLY_FULL else "green")
            panel.append(f" {used:.0%}  {plain(activity.action)}\n")

        footer = f"${run.cost:.2f} in finished sessions, of ${run.options.max_cost:g}. Ctrl-C loses nothing."
        panel.append(footer, "dim")
        self.live.update(panel)


def _bar(fraction: float) -> str:
    filled = round(fraction * _BAR_WIDTH)
    return "█" * filled + "░" * (_BAR_WIDTH - filled)


@contextmanager
def showing(to_stderr: bool) -> Iterator[View]:
    output = sys.stderr if to_stderr else sys.stdout
    if level() < 0 or not output.isatty():
        yield Lines(to_stderr)
        return
    panel = Panel(to_stderr)
    with panel.live:
        yield panel


def show_summary(result: summary.Summary, project: str) -> None:
    show()
    for item in result.items:
        detail = f"  {item.detail}" if item.detail else ""
        show(f"{item.status:<11} {text.line(item.task)}{detail}")

    show(result.message, "green" if result.status == summary.DONE else "red", bold=True)
    spent = f"{text.plural(result.sessions, 'session')}, ${result.cost_usd:.2f}"
    show(f"{spent}. Log: {paths.shown(result.log, project)}")
    if result.start_commit:
        show(f"Started from {result.start_commit[:12]}. To review the changes: {result.review_command}")
