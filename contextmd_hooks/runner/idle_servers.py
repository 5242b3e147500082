"""Knowing a server by what it does, when neither its command nor its description has shown it to be one."""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from ..claude import headless

if TYPE_CHECKING:
    import psutil

_LOOKS_IN_A_QUIET_SPELL = 6
# An idle server's timers and garbage collector use a little.
_IDLE_CPU_SECONDS = 0.1
_TESTS = re.compile(
    r"(?<![a-z])(?:(?:py|vi|unit|c)?tests?|r?spec|e2e|mocha|jest|playwright|cypress|bench\w*"
    r"|(?:php|j|n|x)unit|surefire\w*|behave|cucumber|verify|smoke|checks?)(?![a-z])|Tests?(?![a-z])|JUnit"
)


class Process(NamedTuple):
    pid: int
    parent: int
    arguments: list[str]
    cpu_seconds: float
    listens: bool


def only_serve(processes: list[Process]) -> bool:
    """Each listens on a port or has started another, and none is a test, which may have a server of its own."""
    parents = {process.parent for process in processes}
    if not processes or any(map(_is_a_test, processes)):
        return False
    return all(process.listens or process.pid in parents for process in processes)


def were_idle(before: list[Process], after: list[Process]) -> bool:
    if {process.pid for process in before} != {process.pid for process in after}:
        return False
    used = sum(process.cpu_seconds for process in after) - sum(process.cpu_seconds for process in before)
    return used < _IDLE_CPU_SECONDS


def _is_a_test(process: Process) -> bool:
    # The folders of an absolute path say where the project is, and those of a relative one what the file is for.
    names = [os.path.basename(argument) if os.path.isabs(argument) else argument for argument in process.arguments]
    # Claude Code wraps each command in a script of its own. What that starts is among the processes too.
    if names and names[0].endswith("sh") and "-c" in names:
        return False
    return any(map(_TESTS.search, names))


class IdleServers:
    """Follows a session's commands during one wait for them."""

    def __init__(self, session_id: str, quiet_seconds: float) -> None:
        self._session_id = session_id
        self.quiet_seconds = quiet_seconds
        # As they were when they last did something. The times are on the monotonic clock.
        self._processes: list[Process] = []
        self._quiet_since = time.monotonic()
        self._last_look = 0.0

    def end_if_nothing_else_runs(self) -> bool:
        """Claude Code then wakes the model, as it does when any background command ends."""
        import psutil  # few runs wait for a command

        now = time.monotonic()
        if now - self._last_look < self.quiet_seconds / _LOOKS_IN_A_QUIET_SPELL:
            return False
        self._last_look = now

        running = headless.running_commands(self._session_id)
        try:
            # A child may have been started without the variables that mark it.
            running = list({*running, *(child for process in running for child in process.children(recursive=True))})
            processes = [_look_at(process) for process in running]
        except (psutil.Error, OSError, SystemError):  # one has just ended, or cannot be seen into (the last on macOS)
            processes = []
        if not only_serve(processes) or not were_idle(self._processes, processes):
            self._processes = processes
            self._quiet_since = now
        if now - self._quiet_since < self.quiet_seconds:
            return False

        for process in running:
            with suppress(psutil.Error):
                process.terminate()
        self._quiet_since = now
        return True


def _look_at(process: psutil.Process) -> Process:
    times = process.cpu_times()
    cpu_seconds = times.user + times.system + times.children_user + times.children_system
    listens = any(connection.status == "LISTEN" for connection in process.net_connections("tcp"))
    return Process(process.pid, process.ppid(), process.cmdline(), cpu_seconds, listens)
