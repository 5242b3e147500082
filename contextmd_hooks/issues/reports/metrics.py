"""The figures. One that has nothing to be worked out from is None, never 0."""

from __future__ import annotations

import statistics
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import Optional

from pydantic import BaseModel

from ...core import clock
from ..store.model import ROLES
from .history import Story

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


class Metrics(BaseModel):
    version: int = 1
    generated_at: str
    since: Optional[str]
    overall: Figures
    by_role: dict[str, Figures]
    # By the Monday that each begins on.
    by_week: dict[str, Figures]

    def rows(self) -> Iterator[tuple[str, str, str, object]]:
        """Flat, for CSV: the scope, which one, the figure and its value."""
        scopes = {"overall": {"": self.overall}, "role": self.by_role, "week": self.by_week}
        for scope, groups in scopes.items():
            for key, figures in groups.items():
                values = figures.model_dump(exclude={"failures"}) | {
                    f"failures.{k}": n for k, n in figures.failures.items()
                }
                yield from ((scope, key, name, value) for name, value in values.items())


LABELS = {
    "completed": ("Completed", "{:,}"),
    "merged": ("Merged", "{:,}"),
    "success_rate": ("Success rate", "{:g}%"),
    "first_attempt_rate": ("First attempt", "{:g}%"),
    "bugs_after_merge": ("Bugs after merge", "{:,}"),
    "median_hours": ("Median time", "{:g} h"),
    "mean_revisions": ("Revisions per issue", "{:g}"),
    "mean_context_tokens": ("Mean context", "{:,.0f} tokens"),
}


def shown(figures: Figures, name: str) -> str:
    value = getattr(figures, name)
    return "no data" if value is None else LABELS[name][1].format(value)


def _mean(values: Sequence[float], scale: int = 1, digits: int = 1) -> float | None:
    return round(statistics.fmean(values) * scale, digits) if values else None


def _figures(stories: list[Story], start: str, end: str = "~", role: str = "") -> Figures:
    """An issue counts when it was first completed; a failure or a context file when it happened."""
    ours = [(story, story.efforts[role]) for story in stories if role in story.efforts]
    done = [(story, effort) for story, effort in ours if effort.completed_at and start <= effort.completed_at < end]
    timed = [effort for _, effort in done if "" < effort.claimed_at <= effort.completed_at]
    hours = [(clock.seconds(effort.completed_at) - clock.seconds(effort.claimed_at)) / 3600 for effort in timed]
    tokens = [size for _, effort in ours for at, size in effort.contexts if start <= at < end]
    failures = Counter(
        f.kind for story in stories for f in story.failures if start <= f.at < end and role in ("", f.role)
    )
    return Figures(
        completed=len(done),
        merged=sum(bool(story.merged_at) for story, _ in done),
        bugs_after_merge=len({bug for story, _ in done for bug in story.bugs}),
        success_rate=_mean([not story.bugs for story, _ in done], 100),
        first_attempt_rate=_mean([next(iter(effort.attempts.values())) for _, effort in done if effort.attempts], 100),
        median_hours=round(statistics.median(hours), 2) if hours else None,
        mean_hours=_mean(hours, digits=2),
        mean_revisions=_mean([effort.revisions for _, effort in done], digits=2),
        context_files=len(tokens),
        mean_context_tokens=_mean(tokens),
        max_context_tokens=max(tokens, default=None),
        failures=dict(failures.most_common()),
    )


def measure(stories: list[Story], days: int | None = None) -> Metrics:
    start = clock.stamp(time.time() - days * 86400) if days else ""
    stories = [story for story in stories if story.efforts or story.failures]
    by_role = {role: _figures(stories, start, role=role) for role in ROLES}
    today = date.fromisoformat(clock.stamp()[:10])
    mondays = [today - timedelta(days=today.weekday(), weeks=back) for back in reversed(range(_WEEKS))]
    weeks = [(str(day), _figures(stories, max(start, str(day)), str(day + timedelta(weeks=1)))) for day in mondays]
    first = next((index for index, (_, figures) in enumerate(weeks) if _has_data(figures)), len(weeks))
    return Metrics(
        generated_at=clock.stamp(),
        since=start or None,
        overall=_figures(stories, start),
        by_role={role: figures for role, figures in by_role.items() if _has_data(figures)},
        by_week=dict(weeks[first:]),
    )


def _has_data(figures: Figures) -> bool:
    return bool(figures.completed or figures.failures or figures.context_files)
