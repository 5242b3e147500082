"""Running a user's shell command to a deadline, leaving no process behind."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from typing import IO, NamedTuple

from . import process
from .git import clean_environment
from .redact import redact

_TAIL_BYTES = 64 * 1024
# Every process that the command starts inherits this variable, so those that leave its group can still be found.
_ID_VARIABLE = "CONTEXTMD_COMMAND_ID"
_COULD_NOT_START = 127
_POLL_SECONDS = 0.25
_SECONDS_AFTER_INTERRUPT = 2
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]|\r(?=\n)")


class Result(NamedTuple):
    # None if the command was cut off.
    code: int | None
    # The end of what it printed, with secrets redacted.
    output: str
    seconds: float


def run(
    command: str,
    cwd: str,
    deadline: float,
    env: dict[str, str] | None = None,
    is_cancelled: Callable[[], bool] | None = None,
) -> Result:
    """`deadline` is on `time.monotonic()`. `is_cancelled` is asked a few times a second."""
    started = time.monotonic()
    command_id = os.urandom(8).hex()
    argv = [shutil.which("bash") or "/bin/sh", "-c", command]
    if env is None:
        env = clean_environment()
    env = {**env, _ID_VARIABLE: command_id}

    # A file and not a pipe, so that a child that outlives the command cannot keep us waiting.
    with tempfile.TemporaryFile() as output_file:
        try:
            child = process.tethered(argv, "KILL", cwd=cwd, env=env, stdout=output_file, stderr=output_file)
        except (OSError, ValueError) as error:
            return Result(_COULD_NOT_START, f"The command could not be started: {error}", 0.0)
        with child:
            try:
                code = _wait(child, deadline, is_cancelled)
            finally:
                process.kill_group(child.pid)
                process.kill_marked(f"{_ID_VARIABLE}={command_id}")
        output = _read_tail(output_file)
    return Result(code, redact(output).strip("\n"), time.monotonic() - started)


def _wait(child: subprocess.Popen[bytes], deadline: float, is_cancelled: Callable[[], bool] | None) -> int | None:
    """The exit code, or None if the deadline or a cancel came first."""
    while time.monotonic() < deadline:
        if is_cancelled and is_cancelled():
            break
        try:
            return child.wait(_POLL_SECONDS)
        except subprocess.TimeoutExpired:
            continue

    # Interrupt before killing, because a test runner that is interrupted says where it was stuck.
    process.interrupt_group(child.pid)
    try:
        child.wait(_SECONDS_AFTER_INTERRUPT)
    except subprocess.TimeoutExpired:
        pass
    return None


def _read_tail(file: IO[bytes]) -> str:
    """The end of the file, without colours and other terminal codes."""
    size = file.seek(0, os.SEEK_END)
    file.seek(max(size - _TAIL_BYTES, 0))
    return _TERMINAL_CODES.sub("", file.read().decode("utf-8", "replace"))
