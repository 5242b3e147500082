"""Looking at other processes: in /proc, or else by asking a program."""

from __future__ import annotations

import os
import sys

# Positions in /proc/<pid>/stat, counted from the field after the program's name.
_STATE = 0
_PARENT = 1
_GROUP = 2
_TERMINAL = 4
_FOREGROUND_GROUP = 5

_STOPPED = "T"
_ZOMBIE = "Z"


def in_foreground_of(pid: int, terminal: str) -> bool:
    """Whether keys typed at the terminal device go to this process."""
    if not _has_proc():
        return _in_foreground_by_ps(pid, terminal)
    fields = _stat_fields(pid)
    if len(fields) <= _FOREGROUND_GROUP or fields[_STATE] == _STOPPED:
        return False
    if fields[_GROUP] != fields[_FOREGROUND_GROUP]:
        return False
    return int(fields[_TERMINAL]) == os.stat(terminal).st_rdev


def owns_terminal() -> bool:
    """False for a shell's background job, which reading from the terminal would suspend."""
    if sys.platform == "win32":
        return True
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return True  # it is not our controlling terminal, so reading is allowed


def _in_foreground_by_ps(pid: int, terminal: str) -> bool:
    fields = _output(["ps", "-o", "pgid=", "-o", "tpgid=", "-o", "tty=", "-p", str(pid)]).split()
    if len(fields) != 3:
        return False
    group, foreground_group, terminal_name = fields
    return group == foreground_group and terminal.endswith(terminal_name)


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
    fields = _stat_fields(pid)
    return not fields or fields[_STATE] != _ZOMBIE


def descends_from(ancestor: int) -> bool:
    """Whether that process started this one, through any number of others."""
    pid = os.getppid()
    while pid > 1 and pid != ancestor:
        pid = _parent(pid)
    # In a container, process 1 may be the ancestor of all.
    return pid == ancestor and ancestor > 1


def _parent(pid: int) -> int:
    """0 if it is not known."""
    if _has_proc():
        words = _stat_fields(pid)[_PARENT:]
    else:
        words = _output(["ps", "-o", "ppid=", "-p", str(pid)]).split()
    return int(words[0]) if words and words[0].isdigit() else 0


def command_line(pid: int) -> list[str]:
    """A process's arguments. Without /proc, one that holds a space comes back as several."""
    if _has_proc():
        return _read_proc(pid, "cmdline").split("\0")[:-1]
    if sys.platform == "win32":
        query = f"(Get-CimInstance Win32_Process -Filter 'ProcessId={pid}').CommandLine"
        return _output(["powershell", "-NoProfile", "-Command", query]).split()
    return _output(["ps", "-ww", "-o", "args=", "-p", str(pid)]).split()


def environment(pid: int) -> list[str]:
    """Its `NAME=value` entries. Only /proc shows them."""
    return _read_proc(pid, "environ").split("\0")


def _has_proc() -> bool:
    return os.path.isdir("/proc/self")


def _stat_fields(pid: int) -> list[str]:
    """The fields after the program's name, which is in brackets and may hold any character."""
    _, _, after_name = _read_proc(pid, "stat").rpartition(") ")
    return after_name.split()


def _read_proc(pid: int, name: str) -> str:
    try:
        with open(f"/proc/{pid}/{name}", "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""


def _output(argv: list[str]) -> str:
    import subprocess  # too slow to load for an idle hook

    try:
        done = subprocess.run(argv, capture_output=True, timeout=10, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout)
