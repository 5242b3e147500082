"""Starting, finding and ending other processes, on POSIX and on Windows."""

from __future__ import annotations

import os
import signal
import subprocess
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def own_group() -> dict[str, Any]:
    """Popen arguments that detach a child from the terminal, in a group that can be ended as one."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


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
