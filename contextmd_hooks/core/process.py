"""Starting, signalling and ending other processes, on POSIX and on Windows."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from . import paths, process_info, shell


def own_group() -> dict[str, Any]:
    """Popen arguments that detach a child from the terminal, in a group that can be ended as one."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


def tethered(argv: list[str], signal_name: str, stdin: str = "/dev/null", **options: Any) -> subprocess.Popen[bytes]:
    """Start a program in its own group, which gets the signal if we die, even by SIGKILL.

    A watchdog in the group reads a pipe that only we hold open.
    """
    # The script moves our pipe to descriptor 3 and opens "$0" as standard input. Then it leaves the
    # watchdog in the background, and replaces itself with the program.
    script = f'exec 3<&0 <"$0"; (read -r _ <&3; kill -{signal_name} 0) >/dev/null 2>&1 & exec "$@" 3<&-'
    return subprocess.Popen([shell.sh(), "-c", script, stdin, *argv], stdin=subprocess.PIPE, **options, **own_group())


def detach(module: str, *arguments: str) -> None:
    """Run one of our modules' `main` in a process that outlives this one."""
    code = f"import sys; sys.path.append(sys.argv.pop(1)); from {module} import main; main()"
    argv = [sys.executable, "-I", "-S", "-c", code, os.path.dirname(paths.PACKAGE), *arguments]
    nothing = subprocess.DEVNULL
    subprocess.Popen(argv, stdin=nothing, stdout=nothing, stderr=nothing, **own_group())


def on_termination(handle: Callable[[int], None]) -> None:
    """Call `handle` with the signal's number on Ctrl-C, a request to end, or the terminal closing."""
    for name in ("SIGINT", "SIGTERM", "SIGBREAK", "SIGHUP"):
        number = getattr(signal, name, None)
        if number is None:
            continue  # this system has no such signal
        if name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN:
            continue  # under nohup it is ignored, and must stay so
        signal.signal(number, lambda received, _frame: handle(received))


def interrupt_group(pid: int) -> None:
    """Ctrl-C for a group, which lets its programs clean up."""
    try:
        if sys.platform == "win32":
            os.kill(pid, signal.CTRL_BREAK_EVENT)
        else:
            os.killpg(pid, signal.SIGINT)
    except OSError:
        pass


def kill_group(pid: int) -> None:
    try:
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(pid)], capture_output=True, check=False)
        else:
            os.killpg(pid, signal.SIGKILL)
    except OSError:
        pass


def kill_marked(variable: str) -> None:
    """End the processes that left their group but still carry `NAME=value`."""
    if sys.platform == "win32":
        return  # none of its programs shows an environment
    for pid in process_info.with_variable(variable):
        try:
            os.kill(pid, signal.SIGKILL)
        except OSError:
            pass
