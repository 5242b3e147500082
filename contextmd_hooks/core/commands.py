"""Running a user's shell command to a deadline, leaving no process behind."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from typing import IO, NamedTuple

from . import process, shell
from .git import clean_environment
from .redact import redact

# Stands for the middle of an output that is over the cap.
CUT_MARK = "\n[… the output is over 1 MB, so its middle is cut here …]\n"

_START_BYTES = 300_000
_END_BYTES = 700_000
# Far more is read from each end than is kept, because megabytes of progress bar shrink to one line.
_READ_BYTES = 8_000_000
# Half a secret is not recognised, so this much is dropped beside a cut, after redaction. A private key fits in it.
_MARGIN_BYTES = 16_000
# Every process that the command starts inherits this variable, so those that leave its group can still be found.
_ID_VARIABLE = "CONTEXTMD_COMMAND_ID"
_COULD_NOT_START = 127
_POLL_SECONDS = 0.25
_SECONDS_AFTER_INTERRUPT = 2
_TERMINAL_CODES = re.compile(rb"\x1b\[[0-9;?]{0,20}[A-Za-z]")
_TO_FIRST_COLUMN = re.compile(rb"\x1b\[[01]?G")


class Result(NamedTuple):
    # None if the command was cut off.
    code: int | None
    # What it printed, as a terminal would show it and with secrets redacted. At most about 1 MB.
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
    argv = [shell.bash(), "-c", command]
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
        output = _read_output(output_file)
    return Result(code, output.strip("\n"), time.monotonic() - started)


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


def _read_output(file: IO[bytes]) -> str:
    """The cap comes before redaction, which is the slow step."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    start = file.read(_READ_BYTES)
    if size <= _READ_BYTES:
        shown = _as_shown(start)
        if len(shown) <= _START_BYTES + _END_BYTES:
            return _redacted(shown)
        return _before_cut(shown) + CUT_MARK + _after_cut(shown)

    file.seek(size - _READ_BYTES)
    end = file.read(_READ_BYTES)
    return _before_cut(start) + CUT_MARK + _after_cut(end)


def _before_cut(data: bytes) -> str:
    shown = _as_shown(data)
    margin = _MARGIN_BYTES
    if len(shown) < _START_BYTES:
        # The cut is where reading stopped. Inside a progress bar, the margin shrinks as the bar does.
        margin = len(_as_shown(data[-_MARGIN_BYTES:]))
    text = _redacted(shown[:_START_BYTES])
    return text[: max(len(text) - margin, 0)]


def _after_cut(data: bytes) -> str:
    shown = _as_shown(data)
    margin = _MARGIN_BYTES
    if len(shown) < _END_BYTES:
        margin = len(_as_shown(data[:_MARGIN_BYTES]))
    text = _redacted(shown[-_END_BYTES:])
    return text[margin:]


def _as_shown(data: bytes) -> bytes:
    """Without colours and other terminal codes, and with only the last drawing of a line that was redrawn."""
    data = _TO_FIRST_COLUMN.sub(b"\r", data)
    data = _TERMINAL_CODES.sub(b"", data)
    data = data.replace(b"\r\n", b"\n")
    if b"\r" not in data:
        return data
    return b"\n".join(map(_last_drawing, data.split(b"\n")))


def _last_drawing(line: bytes) -> bytes:
    """Drawings are not laid over each other, as that could hide the name by which a secret is recognised."""
    return line.rstrip(b"\r").rpartition(b"\r")[2]


def _redacted(data: bytes) -> str:
    return redact(data.decode("utf-8", "replace"))
