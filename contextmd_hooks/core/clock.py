"""Time stamps, always in UTC."""

from __future__ import annotations

import time

_UNITS = ((86400, "d"), (3600, "h"), (60, "min"))
# A number of hours that is rounded to this many digits is still right to the second.
HOUR_DIGITS = 4


def stamp(seconds: float | None = None) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def today() -> str:
    return time.strftime("%Y-%m-%d", time.gmtime())


def file_stamp() -> str:
    """The present time in a form that sorts, and that every file system accepts in a name."""
    return stamp().replace(":", "-")


def seconds(text: str) -> float:
    """An ISO 8601 stamp as seconds since the epoch; 0 if it is not one."""
    from datetime import datetime, timezone  # too slow to load for an idle hook

    try:
        moment = datetime.fromisoformat(text.replace("Z", "+00:00"))
    except ValueError:
        return 0.0
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=timezone.utc)
    return moment.timestamp()


def span(length: float) -> str:
    """A duration in seconds as people say it: in the largest unit that it holds at least two of."""
    for unit_seconds, unit in _UNITS:
        if length >= 2 * unit_seconds:
            return f"{int(length // unit_seconds)} {unit}"
    return f"{max(0, int(length))} s"


def length(seconds: float) -> str:
    """A duration in its two largest units, as in "1 h 30 min"."""
    left = round(seconds)
    parts: list[str] = []
    for unit_seconds, unit in (*_UNITS, (1, "s")):
        count, left = divmod(left, unit_seconds)
        if count or parts:
            parts.append(f"{count} {unit}" if count else "")
    return " ".join(parts[:2]).strip() or "0 s"


def hours(count: float) -> str:
    """As `length`, for a number of hours."""
    return length(count * 3600)


def to_the_minute(text: str) -> str:
    """A stamp as people write it: "2026-03-14 09:26"."""
    return text[:16].replace("T", " ")
