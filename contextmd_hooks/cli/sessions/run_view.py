"""A run's progress: a live panel on a terminal, plain lines anywhere else."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from ...runner.run import Run, View
from ..options import level
from ..output import plain


class Lines:
    def __init__(self, to_stderr: bool) -> None:
        self._to_stderr = to_stderr

    def note(self, message: str) -> None:
        if level() >= 0:
            try:
                click.echo(f"{time.strftime('%H:%M:%S')} {plain(message)}", err=self._to_stderr)
            except OSError:
                pass  # whoever was reading has gone; the log has it all

    def update(self, run: Run) -> None:
        pass


class Panel:
    def __init__(self, to_stderr: bool) -> None:
        from rich.console import Console
        from rich.live import Live

        self.live = Live(console=Console(stderr=to_stderr, markup=False, emoji=False, highlight=False), transient=True)

    def note(self, message: str) -> None:
        self.live.console.print(f"{time.strftime('%H:%M:%S')} {plain(message)}", soft_wrap=True)

    def update(self, run: Run) -> None:
        from rich.text import Text

        panel = Text(no_wrap=True, overflow="ellipsis")
        for activity in list(run.activities.values()):
            filled = round(activity.used * 20)
            panel.append(f"\n{plain(activity.item)}\n", "bold")
            panel.append(f"  session {activity.session}  context ")
            panel.append("█" * filled + "░" * (20 - filled), "yellow" if activity.used >= 0.75 else "green")
            panel.append(f" {activity.used:.0%}  {plain(activity.action)}\n")
        panel.append(
            f"${run.cost:.2f} in finished sessions, of ${run.options.max_cost:g}. Ctrl-C loses nothing.", "dim"
        )
        self.live.update(panel)


@contextmanager
def showing(to_stderr: bool) -> Iterator[View]:
    if level() < 0 or not (sys.stderr if to_stderr else sys.stdout).isatty():
        yield Lines(to_stderr)
        return
    panel = Panel(to_stderr)
    with panel.live:
        yield panel
