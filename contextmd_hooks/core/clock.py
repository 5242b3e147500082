"""Time stamps, always in UTC."""

from __future__ import annotations

import time


def stamp(seconds: float | None = None) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def file_stamp() -> str:
    """The present time in a form that sorts, and that every file system accepts in a name."""
    return stamp().replace(":", "-")


def seconds(text: str) -> float:
    """An ISO 8601 stamp as seconds since the epoch; 0 if it is not one."""
    from datetime import datetime, timezone

    try:
        moment = datetime.fromisoformat(text.replace("Z", "+00:00"))
    except ValueError:
        return 0.0
    return (moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)).timestamp()


def span(length: float) -> str:
    """A duration as people say it."""
    for size, unit in ((86400, "d"), (3600, "h"), (60, "min")):
        if length >= 2 * size:
            return f"{int(length // size)} {unit}"
    return f"{max(0, int(length))} s"
