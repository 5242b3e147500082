"""A run's live view: a panel on a terminal, and plain lines anywhere else."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from ...runner.invocation import View
from ...runner.record import events, wording
from ...runner.record.entries import Doing
from ...runner.record.events import Event
from ...runner.record.run_record import RunRecord
from ..options import level
from ..output import plain

_BAR_WIDTH = 20
_NEARLY_FULL = 0.75


def _with_time(event: Event, message: str) -> str:
    return f"{time.strftime('%H:%M:%S', time.localtime(event['at']))} {plain(message)}"


class Lines:
    def __init__(self, to_stderr: bool, shows_steps: bool) -> None:
        self._to_stderr = to_stderr
        self._shows_steps = shows_steps

    def tell(self, event: Event) -> None:
        if level() < 0:
            return
        is_a_step = event["kind"] == events.STEP
        lines = wording.details(event) if is_a_step and self._shows_steps else wording.news(event)
        try:
            for line in lines:
                click.echo(_with_time(event, line), err=self._to_stderr)
        except OSError:
            pass  # whoever was reading has gone; the log has it all

    def draw(self, record: RunRecord) -> None:
        pass


class Panel:
    """rich is slow to import and only a terminal needs it, so the methods import it."""

    def __init__(self, to_stderr: bool, hint: str) -> None:
        from rich.console import Console
        from rich.live import Live

        console = Console(stderr=to_stderr, markup=False, emoji=False, highlight=False)
        self.live = Live(console=console, transient=True)
        self._hint = hint

    def tell(self, event: Event) -> None:
        for line in wording.news(event):
            self.live.console.print(_with_time(event, line), soft_wrap=True)

    def draw(self, record: RunRecord) -> None:
        from rich.text import Text

        with record.lock:
            history = record.history
            jobs = list(history.doing.values())
            spent = history.cost - history.latest.cost_before

        panel = Text(no_wrap=True, overflow="ellipsis")
        for doing in jobs:
            used = doing.context_used
            panel.append(f"\n{plain(doing.item)}\n", "bold")
            if doing.number:
                panel.append(f"  session {doing.number}  context ")
                panel.append(_bar(used), "yellow" if used >= _NEARLY_FULL else "green")
                panel.append(f" {used:.0%}")
            panel.append(f"  {_action(doing)}\n")
        panel.append(f"About ${spent:.2f} of ${history.latest.max_cost:g}. {self._hint}", "dim")
        self.live.update(panel)


def _action(doing: Doing) -> str:
    if not doing.until:
        return plain(doing.action)
    minutes, seconds = divmod(max(int(doing.until - time.time()), 0), 60)
    return f"{doing.action} in {minutes}:{seconds:02}"


def _bar(fraction: float) -> str:
    filled = round(fraction * _BAR_WIDTH)
    return "█" * filled + "░" * (_BAR_WIDTH - filled)


@contextmanager
def showing(to_stderr: bool, hint: str, shows_steps: bool = False) -> Iterator[View]:
    """`hint` is for the panel's last line. `shows_steps` is for plain lines, as the panel always does."""
    output = sys.stderr if to_stderr else sys.stdout
    if level() < 0 or not output.isatty():
        yield Lines(to_stderr, shows_steps)
        return
    panel = Panel(to_stderr, hint)
    with panel.live:
        yield panel
