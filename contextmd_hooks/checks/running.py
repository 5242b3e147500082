"""Running a project's checks."""

from __future__ import annotations

import os
import shlex
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from ..core import commands, files
from . import output
from .results import Check, Result

__all__ = ["Check", "Result", "run"]

_MAX_FILTERED_BYTES = 256 * 2**20
_SECONDS_TO_READ = 60


def run(
    checks: list[Check],
    timeout: float,
    env: dict[str, str] | None = None,
    is_cancelled: Callable[[], bool] | None = None,
    stdout_filters: Mapping[str, Callable[[bytes], bytes]] | None = None,
) -> Iterator[Result]:
    """Run each check under one shared deadline. Running out of time is a failure.

    The filter for a check's name gets its standard output uncut and unredacted, and returns what to show instead.
    """
    deadline = time.monotonic() + timeout
    for check in checks:
        run_command = partial(commands.run, cwd=check.cwd, deadline=deadline, env=env, is_cancelled=is_cancelled)
        if stdout_filters and check.name in stdout_filters:
            finished = _run_filtered(check.command, run_command, stdout_filters[check.name])
        else:
            finished = run_command(check.command)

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


def _run_filtered(
    command: str, run_command: Callable[[str], commands.Result], stdout_filter: Callable[[bytes], bytes]
) -> commands.Result:
    """The result has standard output first, and then standard error."""
    with tempfile.TemporaryDirectory(prefix="contextmd-") as folder:
        path = os.path.join(folder, "stdout")
        quoted = shlex.quote(path.replace(os.sep, "/"))
        finished = run_command(f"exec >>{quoted}; {command}")
        if not files.size(path):
            return finished

        if files.size(path) <= _MAX_FILTERED_BYTES:
            printed = files.read_bytes(path, _MAX_FILTERED_BYTES) or b""
            files.write_atomic(path, stdout_filter(printed), durable=False)
        # As a command's output, it is cleaned, cut and redacted like any other.
        shown = commands.run(f"cat {quoted}", folder, time.monotonic() + _SECONDS_TO_READ)
    return finished._replace(output=f"{shown.output}\n{finished.output}".strip("\n"))
