"""Running a user's shell command to a deadline, leaving no process behind."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable

from . import process
from .git import clean_environment
from .redact import redact

_TAIL_BYTES = 64 * 1024
_MARK = "CONTEXTMD_COMMAND_ID"


class Result:
    def __init__(self, code: int | None, output: str, seconds: float) -> None:
        # None if the command was cut off.
        self.code = code
        # The end of what it printed, with secrets redacted.
        self.output = output
        self.seconds = seconds


def run(
    command: str,
    cwd: str,
    deadline: float,
    env: dict[str, str] | None = None,
    is_cancelled: Callable[[], bool] | None = None,
) -> Result:
    """`deadline` is on `time.monotonic()`. `is_cancelled` is asked a few times a second."""
    started, mark = time.monotonic(), os.urandom(8).hex()
    argv = [shutil.which("bash") or "/bin/sh", "-c", command]
    environment = {**(clean_environment() if env is None else env), _MARK: mark}
    # A file and not a pipe, so that a child that outlives the command cannot keep us waiting.
    with tempfile.TemporaryFile() as sink:
        try:
            child = process.tethered(argv, "KILL", cwd=cwd, env=environment, stdout=sink, stderr=sink)
        except (OSError, ValueError) as error:
            return Result(127, f"The command could not be started: {error}", 0.0)
        with child:
            try:
                code = _wait(child, deadline, is_cancelled)
            finally:
                process.kill_group(child.pid)
                process.kill_marked(f"{_MARK}={mark}")
        sink.seek(max(sink.seek(0, 2) - _TAIL_BYTES, 0))
        output = re.sub(r"\x1b\[[0-9;?]{0,20}[A-Za-z]|\r(?=\n)", "", sink.read().decode("utf-8", "replace"))
    return Result(code, redact(output).strip("\n"), time.monotonic() - started)


def _wait(child: subprocess.Popen[bytes], deadline: float, is_cancelled: Callable[[], bool] | None) -> int | None:
    while time.monotonic() < deadline:
        if is_cancelled and is_cancelled():
            break
        try:
            return child.wait(0.25)
        except subprocess.TimeoutExpired:
            continue
    # A test runner that is interrupted says where it was stuck.
    process.interrupt_group(child.pid)
    try:
        child.wait(2)
    except subprocess.TimeoutExpired:
        pass
    return None
