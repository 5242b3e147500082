"""The figures. One that has nothing to be worked out from is None, never 0."""

from __future__ import annotations

import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta
from typing import NamedTuple, Optional

from pydantic import BaseModel

from ...core import clock
from ..store.hand_ins import Cost
from ..store.model import ROLES
from .history import ALL_ROLES, Effort, History
from .work import Spent

_WEEKS = 26


class Figures(BaseModel):
    completed: int
    merged: int
    bugs_after_merge: int
    # The success rate is the first of these as a percentage of the second.
    succeeded: int
    judged: int
    success_rate: Optional[float]
    first_attempt_rate: Optional[float]
    median_hours: Optional[float]
    mean_hours: Optional[float]
    mean_revisions: Optional[float]
    context_files: int
    mean_context_tokens: Optional[float]
    max_context_tokens: Optional[int]
    tokens: Optional[int]
    cost_usd: Optional[float]
    cost_is_estimated: Optional[bool]
    failures: dict[str, int]

    @property
    def has_data(self) -> bool:
        return bool(self.judged or self.failures or self.context_files) or self.tokens is not None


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
    in_words: Callable[[float], str]


def _tokens_in_words(count: float) -> str:
    """Every digit of a large count would not fit a tile."""
    if count < 1_000_000:
        return f"{count:,}"
    return f"{count / 1_000_000:,.1f} M"


LABELS = {
    "completed": Label("Completed", "{:,}".format),
    "merged": Label("Merged", "{:,}".format),
    "success_rate": Label("Success rate", "{:g}%".format),
    "first_attempt_rate": Label("First attempt", "{:g}%".format),
    "bugs_after_merge": Label("Bugs after merge", "{:,}".format),
    "median_hours": Label("Median time", clock.hours),
    "mean_revisions": Label("Revisions per issue", "{:g}".format),
    "mean_context_tokens": Label("Mean context", "{:,.0f} tokens".format),
    "tokens": Label("Tokens", _tokens_in_words),
    "cost_usd": Label("Cost", "${:,.2f}".format),
}


def shown(figures: Figures, name: str) -> str:
    value = getattr(figures, name)
    if value is None:
        return "no data"
    words = LABELS[name].in_words(value)
    if name == "cost_usd" and figures.cost_is_estimated:
        return f"about {words}"
    return words


def shown_in_full(figures: Figures, name: str) -> str:
    words = shown(figures, name)
    more = remark(figures, name)
    return f"{words} ({more})" if more else words


def remark(figures: Figures, name: str) -> str:
    """What a rate is made of, where that is not the completed issues."""
    if name == "success_rate" and figures.judged:
        return f"{figures.succeeded:,} of {figures.judged:,}"
    return ""


class _Period(NamedTuple):
    """Time stamps are compared as text. An empty start sorts before every stamp, and "~" after."""

    start: str
    end: str = "~"

    def includes(self, stamp: str) -> bool:
        return self.start <= stamp < self.end


def measure(histories: list[History], days: int | None = None) -> Metrics:
    start = clock.stamp(time.time() - days * 86400) if days else ""
    histories = [history for history in histories if history.efforts or history.failures or history.issue.costs]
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

    active_on = _by_day(histories)
    weeks: dict[str, Figures] = {}
    for weeks_back in reversed(range(_WEEKS)):
        monday = this_monday - timedelta(weeks=weeks_back)
        next_monday = monday + timedelta(weeks=1)
        period = _Period(start=max(start, str(monday)), end=str(next_monday))
        days = [str(monday + timedelta(days=count)) for count in range(7)]
        active = {history.issue.uid: history for day in days for history in active_on.get(day, ())}
        figures = _figures(list(active.values()), period, ALL_ROLES)
        if weeks or figures.has_data:
            weeks[str(monday)] = figures
    return weeks


def _by_day(histories: list[History]) -> dict[str, list[History]]:
    """Those that count for something on each day, which spares every week a pass over all of them."""
    found: dict[str, list[History]] = {}
    for history in histories:
        stamps = [failure.at for failure in history.failures] + [cost.at for cost in history.issue.costs]
        whole = history.efforts.get(ALL_ROLES)
        if whole:
            stamps.append(whole.judged_at)
            stamps += [context_file.at for context_file in whole.context_files]
        for day in {stamp[:10] for stamp in stamps}:
            found.setdefault(day, []).append(history)
    return found


def _figures(histories: list[History], period: _Period, role: str) -> Figures:
    """An issue counts when it was first completed; a failure, a cost or a context file when it happened."""
    worked_on = [history for history in histories if role in history.efforts]
    completed = [history for history in worked_on if _was_completed_in(history.efforts[role], period)]
    efforts = [history.efforts[role] for history in completed]

    bugs = {bug for history in completed for bug in history.bugs}
    hours = _hours_taken(efforts)
    tokens = _context_tokens(worked_on, period, role)
    outcomes = _outcomes([history.efforts[role] for history in worked_on], period)
    spent = _spent(histories, period, role)
    return Figures(
        completed=len(completed),
        merged=sum(1 for history in completed if history.merged_at),
        bugs_after_merge=len(bugs),
        succeeded=sum(outcomes),
        judged=len(outcomes),
        success_rate=_percentage(outcomes),
        first_attempt_rate=_percentage(_first_attempts(efforts)),
        median_hours=round(statistics.median(hours), clock.HOUR_DIGITS) if hours else None,
        mean_hours=_mean(hours, digits=clock.HOUR_DIGITS),
        mean_revisions=_mean([effort.revisions for effort in efforts], digits=2),
        context_files=len(tokens),
        mean_context_tokens=_mean(tokens, digits=1),
        max_context_tokens=max(tokens, default=None),
        tokens=spent.tokens if spent else None,
        cost_usd=spent.usd if spent else None,
        cost_is_estimated=spent.is_estimated if spent else None,
        failures=_failure_counts(histories, period, role),
    )


def _was_completed_in(effort: Effort, period: _Period) -> bool:
    return bool(effort.completed_at) and period.includes(effort.completed_at)


def _outcomes(efforts: list[Effort], period: _Period) -> list[bool]:
    """Whether each was a success, for those that are completed or have gone wrong."""
    return [effort.is_a_success for effort in efforts if effort.judged_at and period.includes(effort.judged_at)]


def _spent(histories: list[History], period: _Period, role: str) -> Spent | None:
    costs: list[Cost] = []
    for history in histories:
        for cost in history.issue.costs:
            if role in (ALL_ROLES, cost.role) and period.includes(cost.at):
                costs.append(cost)
    return Spent.of(costs) if costs else None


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
    """One failure among thousands must not be rounded away."""
    if not outcomes:
        return None
    rounded = round(statistics.fmean(outcomes) * 100, 1)
    return rounded if all(outcomes) else min(rounded, 99.9)
