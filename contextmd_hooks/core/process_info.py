"""Looking at other processes: in /proc, or else by asking a program."""

from __future__ import annotations

import os
import sys


def in_foreground_of(pid: int, terminal: str) -> bool:
    """Whether keys typed at the terminal device go to this process."""
    if os.path.isdir("/proc/self"):
        stat = _proc(pid, "stat").rpartition(") ")[2].split()
        return len(stat) > 5 and stat[0] != "T" and stat[2] == stat[5] and int(stat[4]) == os.stat(terminal).st_rdev
    stat = _output(["ps", "-o", "pgid=", "-o", "tpgid=", "-o", "tty=", "-p", str(pid)]).split()
    return len(stat) == 3 and stat[0] == stat[1] and terminal.endswith(stat[2])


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


def environment(pid: int) -> list[str]:
    """Its `NAME=value` entries. Only /proc shows them."""
    return _proc(pid, "environ").split("\0")


def _proc(pid: int, name: str) -> str:
    try:
        with open(f"/proc/{pid}/{name}", "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""


def _output(argv: list[str]) -> str:
    import subprocess

    try:
        return os.fsdecode(subprocess.run(argv, capture_output=True, timeout=10, check=False).stdout)
    except (OSError, subprocess.TimeoutExpired):
        return ""
