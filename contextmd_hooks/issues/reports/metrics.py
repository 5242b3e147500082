"""The figures. One that has nothing to be worked out from is None, never 0."""

from __future__ import annotations

import statistics
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import NamedTuple, Optional

from pydantic import BaseModel

from ...core import clock
from ..store.model import ROLES
from .history import ALL_ROLES, Effort, History

_WEEKS = 26


class Figures(BaseModel):
    completed: int
    merged: int
    bugs_after_merge: int
    success_rate: Optional[float]
    first_attempt_rate: Optional[float]
    median_hours: Optional[float]
    mean_hours: Optional[float]
    mean_revisions: Optional[float]
    context_files: int
    mean_context_tokens: Optional[float]
    max_context_tokens: Optional[int]
    failures: dict[str, int]

    @property
    def has_data(self) -> bool:
        return bool(self.completed or self.failures or self.context_files)


class Row(NamedTuple):
    """One figure. The fields are the columns of the CSV export."""

    scope: str
    # Which role or week.
    key: str
    figure: str
    value: object


class Metrics(BaseModel):
    version: int = 1
    generated_at: str
    since: Optional[str]
    overall: Figures
    by_role: dict[str, Figures]
    # By the Monday that each begins on.
    by_week: dict[str, Figures]

    def rows(self) -> Iterator[Row]:
        yield from _rows("overall", "", self.overall)
        for role, figures in self.by_role.items():
            yield from _rows("role", role, figures)
        for week, figures in self.by_week.items():
            yield from _rows("week", week, figures)


def _rows(scope: str, key: str, figures: Figures) -> Iterator[Row]:
    for name, value in figures.model_dump(exclude={"failures"}).items():
        yield Row(scope, key, name, value)
    for kind, count in figures.failures.items():
        yield Row(scope, key, f"failures.{kind}", count)


class Label(NamedTuple):
    title: str
    value_format: str


LABELS = {
    "completed": Label("Completed", "{:,}"),
    "merged": Label("Merged", "{:,}"),
    "success_rate": Label("Success rate", "{:g}%"),
    "first_attempt_rate": Label("First attempt", "{:g}%"),
    "bugs_after_merge": Label("Bugs after merge", "{:,}"),
    "median_hours": Label("Median time", "{:g} h"),
    "mean_revisions": Label("Revisions per issue", "{:g}"),
    "mean_context_tokens": Label("Mean context", "{:,.0f} tokens"),
}


def shown(figures: Figures, name: str) -> str:
    value = getattr(figures, name)
    if value is None:
        return "no data"
    return LABELS[name].value_format.format(value)


class _Period(NamedTuple):
    """Time stamps are compared as text. An empty start sorts before every stamp, and "~" after."""

    start: str
    end: str = "~"

    def includes(self, stamp: str) -> bool:
        return self.start <= stamp < self.end


def measure(histories: list[History], days: int | None = None) -> Metrics:
    start = clock.stamp(time.time() - days * 86400) if days else ""
    histories = [history for history in histories if history.efforts or history.failures]
    by_role = {role: _figures(histories, _Period(start), role) for role in ROLES}
    return Metrics(
        generated_at=clock.stamp(),
        since=start or None,
        overall=_figures(histories, _Period(start), ALL_ROLES),
        by_role={role: figures for role, figures in by_role.items() if figures.has_data},
        by_week=_by_week(histories, start),
    )


def _by_week(histories: list[History], start: str) -> dict[str, Figures]:
    """From the first recent week that has data, up to this one."""
    today = date.fromisoformat(clock.today())
    this_monday = today - timedelta(days=today.weekday())

    weeks: dict[str, Figures] = {}
    for weeks_back in reversed(range(_WEEKS)):
        monday = this_monday - timedelta(weeks=weeks_back)
        next_monday = monday + timedelta(weeks=1)
        period = _Period(start=max(start, str(monday)), end=str(next_monday))
        figures = _figures(histories, period, ALL_ROLES)
        if weeks or figures.has_data:
            weeks[str(monday)] = figures
    return weeks


def _figures(histories: list[History], period: _Period, role: str) -> Figures:
    """An issue counts when it was first completed; a failure or a context file when it happened."""
    worked_on = [history for history in histories if role in history.efforts]
    completed = [history for history in worked_on if _was_completed_in(history.efforts[role], period)]
    efforts = [history.efforts[role] for history in completed]

    bugs = {bug for history in completed for bug in history.bugs}
    hours = _hours_taken(efforts)
    tokens = _context_tokens(worked_on, period, role)
    return Figures(
        completed=len(completed),
        merged=sum(1 for history in completed if history.merged_at),
        bugs_after_merge=len(bugs),
        success_rate=_percentage([not history.bugs for history in completed]),
        first_attempt_rate=_percentage(_first_attempts(efforts)),
        median_hours=round(statistics.median(hours), 2) if hours else None,
        mean_hours=_mean(hours, digits=2),
        mean_revisions=_mean([effort.revisions for effort in efforts], digits=2),
        context_files=len(tokens),
        mean_context_tokens=_mean(tokens, digits=1),
        max_context_tokens=max(tokens, default=None),
        failures=_failure_counts(histories, period, role),
    )


def _was_completed_in(effort: Effort, period: _Period) -> bool:
    return bool(effort.completed_at) and period.includes(effort.completed_at)


def _hours_taken(efforts: list[Effort]) -> list[float]:
    """From claim to completion, for those that were claimed first."""
    hours = []
    for effort in efforts:
        if effort.claimed_at and effort.claimed_at <= effort.completed_at:
            seconds = clock.seconds(effort.completed_at) - clock.seconds(effort.claimed_at)
            hours.append(seconds / 3600)
    return hours


def _first_attempts(efforts: list[Effort]) -> list[bool]:
    """Whether the first attempt passed the gate, for those that made one."""
    return [next(iter(effort.attempts.values())) for effort in efforts if effort.attempts]


def _context_tokens(worked_on: list[History], period: _Period, role: str) -> list[int]:
    tokens = []
    for history in worked_on:
        for context_file in history.efforts[role].context_files:
            if period.includes(context_file.at):
                tokens.append(context_file.tokens)
    return tokens


def _failure_counts(histories: list[History], period: _Period, role: str) -> dict[str, int]:
    """By kind, the commonest first."""
    counts: Counter[str] = Counter()
    for history in histories:
        for failure in history.failures:
            if role in (ALL_ROLES, failure.role) and period.includes(failure.at):
                counts[failure.kind] += 1
    return dict(counts.most_common())


def _mean(values: Sequence[float], digits: int) -> float | None:
    return round(statistics.fmean(values), digits) if values else None


def _percentage(outcomes: list[bool]) -> float | None:
    return round(statistics.fmean(outcomes) * 100, 1) if outcomes else None
