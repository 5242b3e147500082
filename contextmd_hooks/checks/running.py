"""Running a project's checks."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator

from ..core import commands
from . import output
from .results import Check, Result

__all__ = ["Check", "Result", "run"]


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
            output=output.excerpt(finished.output),
            whole_output=finished.output,
        )
