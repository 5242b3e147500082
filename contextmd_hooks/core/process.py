"""Starting, finding and ending other processes, on POSIX and on Windows."""

from __future__ import annotations

import os
import signal
import subprocess
import sys

from . import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def own_group() -> dict[str, Any]:
    """Popen arguments that detach a child from the terminal, in a group that can be ended as one."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


def tethered(argv: list[str], signal_name: str, stdin: str = "/dev/null", **options: Any) -> subprocess.Popen[bytes]:
    """Start a program in its own group, which gets the signal if we die, even by SIGKILL.

    A watchdog in the group reads a pipe that only we hold open.
    """
    import shutil

    script = f'exec 3<&0 <"$0"; (read -r _ <&3; kill -{signal_name} 0) >/dev/null 2>&1 & exec "$@" 3<&-'
    shell = [shutil.which("sh") or "/bin/sh", "-c", script, stdin]
    return subprocess.Popen([*shell, *argv], stdin=subprocess.PIPE, **options, **own_group())


def detach(module: str, *arguments: str) -> None:
    """Run one of our modules' `main` in a process that outlives this one."""
    code = f"import sys; sys.path.append(sys.argv.pop(1)); from {module} import main; main()"
    argv = [sys.executable, "-I", "-S", "-c", code, os.path.dirname(paths.PACKAGE), *arguments]
    nothing = subprocess.DEVNULL
    subprocess.Popen(argv, stdin=nothing, stdout=nothing, stderr=nothing, **own_group())


def on_termination(handle: Callable[[int], None]) -> None:
    """Call `handle` with the signal's number on Ctrl-C, a request to end, or the terminal closing."""
    for name in ("SIGINT", "SIGTERM", "SIGBREAK", "SIGHUP"):
        # Under nohup, SIGHUP is ignored and must stay so.
        if hasattr(signal, name) and (name != "SIGHUP" or signal.getsignal(getattr(signal, name)) != signal.SIG_IGN):
            signal.signal(getattr(signal, name), lambda number, _: handle(number))


def in_foreground_of(pid: int, terminal: str) -> bool:
    """Whether keys typed at the terminal device go to this process."""
    if os.path.isdir("/proc/self"):
        stat = _proc(pid, "stat").rpartition(") ")[2].split()
        return len(stat) > 5 and stat[0] != "T" and stat[2] == stat[5] and int(stat[4]) == os.stat(terminal).st_rdev
    stat = _output(["ps", "-o", "pgid=", "-o", "tpgid=", "-o", "tty=", "-p", str(pid)]).split()
    return len(stat) == 3 and stat[0] == stat[1] and terminal.endswith(stat[2])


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
    """End the processes that left their group but still carry `NAME=value`. Only /proc shows them."""
    if sys.platform == "linux":
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
            if variable in _proc(pid, "environ").split("\0"):
                try:
                    os.kill(pid, signal.SIGKILL)
                except OSError:
                    pass


def alive(pid: int) -> bool:
    if not 0 < pid < 2**31:
        return False
    if sys.platform == "win32":  # os.kill(pid, 0) would send it Ctrl-C
        return f'"{pid}"' in _output(["tasklist", "/FO", "CSV", "/NH", "/FI", f"PID eq {pid}"])
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        return True
    return not _proc(pid, "stat").rpartition(") ")[2].startswith("Z")


def command_line(pid: int) -> list[str]:
    """A process's arguments. Without /proc, one that holds a space comes back as several."""
    if os.path.isdir("/proc/self"):
        return _proc(pid, "cmdline").split("\0")[:-1]
    if sys.platform == "win32":
        query = f"(Get-CimInstance Win32_Process -Filter 'ProcessId={pid}').CommandLine"
        return _output(["powershell", "-NoProfile", "-Command", query]).split()
    return _output(["ps", "-ww", "-o", "args=", "-p", str(pid)]).split()


def _proc(pid: int, name: str) -> str:
    try:
        with open(f"/proc/{pid}/{name}", "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""


def _output(argv: list[str]) -> str:
    try:
        return os.fsdecode(subprocess.run(argv, capture_output=True, timeout=10, check=False).stdout)
    except (OSError, subprocess.TimeoutExpired):
        return ""
