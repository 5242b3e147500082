"""Running a project's checks."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..core import commands

_MAX_OUTPUT_LENGTH = 4000


class Check(NamedTuple):
    name: str
    command: str
    cwd: str


class Result(NamedTuple):
    check: Check
    # None if the check was cut off.
    exit_code: int | None
    seconds: float
    summary: str
    output: str

    @property
    def passed(self) -> bool:
        return self.exit_code == 0


def run(
    checks: list[Check],
    timeout: float,
    env: dict[str, str] | None = None,
    is_cancelled: Callable[[], bool] | None = None,
) -> Iterator[Result]:
    """Run each check under one shared deadline. Running out of time is a failure."""
    deadline = time.monotonic() + timeout
    for check in checks:
        finished = commands.run(check.command, check.cwd, deadline, env, is_cancelled)
        if finished.code is None:
            ending = f"ran out of time (checks.timeout is {timeout:g} s)"
        else:
            ending = f"exited {finished.code}"

        yield Result(
            check=check,
            exit_code=finished.code,
            seconds=round(finished.seconds, 2),
            summary=f"`{check.command}` {ending}",
            output=finished.output[-_MAX_OUTPUT_LENGTH:],
        )
