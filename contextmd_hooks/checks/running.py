"""Running a project's checks."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..core import commands

_KEPT_OUTPUT = 4000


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
        ran = commands.run(check.command, check.cwd, deadline, env, is_cancelled)
        ending = f"exited {ran.code}"
        if ran.code is None:
            ending = f"ran out of time (checks.timeout is {timeout:g} s)"
        yield Result(
            check=check,
            exit_code=ran.code,
            seconds=round(ran.seconds, 2),
            summary=f"`{check.command}` {ending}",
            output=ran.output[-_KEPT_OUTPUT:],
        )
