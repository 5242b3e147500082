"""Looking at other processes with no library: in /proc, or else by asking a program."""

from __future__ import annotations

import os
import sys

# Positions in /proc/<pid>/stat, counted from the field after the program's name.
_STATE = 0
_GROUP = 2
_TERMINAL = 4
_FOREGROUND_GROUP = 5

_STOPPED = "T"
_ZOMBIE = "Z"


def in_foreground_of(pid: int, terminal: str) -> bool:
    """Whether keys typed at the terminal device go to this process."""
    if sys.platform == "win32" or not _has_proc():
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
    fields = _output(["ps", "-o", "pgid=", "-o", "tpgid=", "-o", "stat=", "-o", "tty=", "-p", str(pid)]).split()
    if len(fields) != 4:
        return False
    group, foreground_group, state, terminal_name = fields
    if state.startswith(_STOPPED):
        return False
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


def command_line(pid: int) -> list[str] | None:
    """A process's arguments. None if this system does not give them one by one; `words_shown_by_ps` then helps."""
    if _has_proc():
        return _read_proc(pid, "cmdline").split("\0")[:-1]

    from . import process_arguments  # it loads `re`, which is too slow for an idle hook

    if sys.platform == "win32":
        query = f"(Get-CimInstance Win32_Process -Filter 'ProcessId={pid}').CommandLine"
        return process_arguments.from_windows(_output(["powershell", "-NoProfile", "-Command", query]))
    if sys.platform == "darwin":
        return process_arguments.from_macos(process_arguments.block_on_macos(pid)) or None
    return None


def words_shown_by_ps(pid: int) -> list[str]:
    """A process's command line, in which an argument that holds a space has become several words."""
    return _output(["ps", "-ww", "-o", "args=", "-p", str(pid)]).split()


def with_variable(entry: str) -> list[int]:
    """The processes that have `NAME=value` in their environment. Without /proc, the entry must hold no space."""
    if not _has_proc():
        return _with_variable_by_ps(entry)
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    return [pid for pid in pids if entry in _read_proc(pid, "environ").split("\0")]


def _with_variable_by_ps(entry: str) -> list[int]:
    """With no dash before it, `e` adds the environment to the command in every `ps`. After a dash they differ."""
    rows = [line.split() for line in _output(["ps", "axeww", "-o", "pid=", "-o", "command="]).split("\n")]
    return [int(words[0]) for words in rows if entry in words and words[0].isdecimal()]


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
