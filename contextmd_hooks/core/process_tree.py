"""Searching the machine's processes with psutil, for commands. What hooks need of this is in `process.py`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil


def descends_from(ancestor: int) -> bool:
    """Whether that process started this one, through any number of others."""
    import psutil  # the reports import this module, and seldom need it

    if ancestor <= 1:
        return False  # in a container, process 1 may be the ancestor of all
    try:
        return any(parent.pid == ancestor for parent in psutil.Process().parents())
    except psutil.Error:
        return False  # one in between has just ended, or is hidden from this user


def kill_marked(name: str, value: str) -> list[dict[str, str]]:
    """End every process that has this variable, whatever group it has moved to. Returns their environments."""
    import psutil  # the reports import this module, and seldom need it

    environments = []
    for process, environment in marked(name, value):
        environments.append(environment)
        with suppress(psutil.Error, OSError):  # it has ended
            process.kill()
    return environments


def marked(name: str, value: str) -> Iterator[tuple[psutil.Process, dict[str, str]]]:
    """Every process that has this variable, with its environment."""
    import psutil  # the reports import this module, and seldom need it

    for pid in psutil.pids():
        # It has ended, or is another user's. On macOS, psutil 7.2.2 can report that as a SystemError.
        with suppress(psutil.Error, OSError, SystemError):
            candidate = psutil.Process(pid)
            environment = candidate.environ()
            if environment.get(name) == value:
                yield candidate, environment
