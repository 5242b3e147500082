"""Running one write in a forked child, and making a real fault land at a chosen step of it.

A step is a call that changes a file or starts a program. Python's audit events announce each, so the product is not altered.
"""

import errno
import json
import os
import re
import resource
import signal
import subprocess
import sys
import time
import traceback
from contextlib import suppress
from typing import NamedTuple

import psutil

from contextmd_hooks.core import files
from contextmd_hooks.core.errors import Error, describe

# What can land.
BETWEEN_STEPS = "killed between steps"
IN_A_WRITE = "killed in a write"
AT_RANDOM = "killed at a random moment"
FULL_DISK = "full disk"

NO_SPACE = re.compile("No space left on device|Out of diskspace")

# Git does not always give the cause.
_GIT_HAD_NO_SPACE = re.compile(rf"{NO_SPACE.pattern}|(couldn't|unable to|failed to) write", re.IGNORECASE)
_STEPS = {"os.rename", "os.remove", "os.mkdir", "os.chmod", "os.utime", "os.link", "os.truncate", "subprocess.Popen"}
_LONGEST_DELAY = 0.004


class Result(NamedTuple):
    # Empty if no fault has landed.
    fault: str = ""
    steps: int = 0
    # What the write returned, or else the error that a user would see, or else the traceback of a bug.
    value: object = None
    refusal: "str | None" = None
    crash: str = ""
    # The programs that a killed writer has left running, and whether one was killed with it.
    orphans: list = []
    git_was_killed: bool = False

    @property
    def was_killed(self):
        return self.fault not in ("", FULL_DISK)

    @property
    def succeeded(self):
        return not self.was_killed and self.refusal is None and not self.crash


class NoFault:
    """Counts the steps of a write. A subclass strikes before the step numbered `at`."""

    def __init__(self, at=-1, chance=None):
        self._at = at
        self._chance = chance
        self._steps = 0
        self._landed = ""
        self._programs = []

    def run(self, write):
        reading, self._pipe = os.pipe()
        pid = os.fork()
        if not pid:
            try:
                self._in_the_child(write)
            finally:
                os._exit(0)
        os.close(self._pipe)
        with open(reading) as pipe:
            result = Result(**json.load(pipe))
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        assert code == (-signal.SIGKILL if result.was_killed else 0)
        for orphan in result.orphans:
            _wait_for_the_end(orphan)
        return result

    def _in_the_child(self, write):
        self._watch_programs()
        sys.addaudithook(self._hear)
        try:
            ending = {"value": write()}
        except (Error, OSError) as error:
            ending = {"refusal": describe(error)}
        except Exception:
            ending = {"crash": traceback.format_exc()}
        self._report(**ending)

    def _report(self, **ending):
        signal.setitimer(signal.ITIMER_REAL, 0)
        os.write(self._pipe, json.dumps({"fault": self._landed, "steps": self._steps, **ending}).encode())

    def _watch_programs(self):
        fault = self

        class Watched(subprocess.Popen):
            def __init__(self, *arguments, **options):
                super().__init__(*arguments, **options)
                fault._programs.append(self)

            def communicate(self, *arguments, **options):
                output = super().communicate(*arguments, **options)
                if _GIT_HAD_NO_SPACE.search((output[1] or b"").decode()):
                    fault._landed = FULL_DISK
                return output

        subprocess.Popen = Watched

    def _hear(self, event, arguments):
        is_a_write = event == "open" and isinstance(arguments[0], str) and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if is_a_write or event in _STEPS:
            self._steps += 1
            self._before_step(self._steps - 1, arguments if is_a_write else None)

    def _before_step(self, number, opening):
        """`opening` has the path, mode and flags of a file that is about to be opened for writing."""


class Kill(NoFault):
    """SIGKILL after the step: part of the way through its write, at a random moment, or before the next step."""

    _dies_at_the_next_step = False

    def _before_step(self, number, opening):
        if self._dies_at_the_next_step:
            self._die(BETWEEN_STEPS)
        if number != self._at:
            return
        luck = self._chance.random()
        if luck < 0.25:
            signal.signal(signal.SIGALRM, lambda *_: self._die(AT_RANDOM))
            signal.setitimer(signal.ITIMER_REAL, self._chance.uniform(0.0001, _LONGEST_DELAY))
            return
        self._dies_at_the_next_step = True
        if opening and luck < 0.75:
            self._tear(opening[0], is_appended=opening[2] & os.O_APPEND)

    def _tear(self, path, is_appended):
        """The kernel writes up to the limit on a file's size, and signals when it is asked for more."""
        limit = (files.size(path) if is_appended else 0) + int(2 ** self._chance.uniform(0, 12))
        signal.signal(signal.SIGXFSZ, lambda *_: self._die(IN_A_WRITE))
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    def _die(self, how):
        """Git has a process group of its own, so it outlives a kill unless the whole machine or container goes."""
        running = [program.pid for program in self._programs if program.poll() is None]
        takes_git_along = bool(running) and self._chance.random() < 0.5
        for pid in running if takes_git_along else []:
            with suppress(ProcessLookupError):
                os.killpg(pid, signal.SIGKILL)
        self._landed = how
        self._report(orphans=running, git_was_killed=takes_git_along)
        os.kill(os.getpid(), signal.SIGKILL)


class FullDisk(NoFault):
    """Before the step, the small file system that holds `filler` is filled, but for up to two blocks."""

    def __init__(self, at, chance, filler):
        super().__init__(at, chance)
        self._filler = filler

    def run(self, write):
        with open(self._filler, "wb") as self._file:
            result = super().run(write)
        os.remove(self._filler)
        return result

    def _before_step(self, number, opening):
        if number != self._at:
            return
        disk = os.fstatvfs(self._file.fileno())
        blocks = disk.f_bavail - self._chance.choice((0, 0, 0, 1, 2))
        os.posix_fallocate(self._file.fileno(), 0, blocks * disk.f_frsize)
        # A writer may need no more room than is left, or may catch the error, so we look at every exception.
        frame = sys._getframe()
        while frame:
            frame.f_trace = self._trace
            frame = frame.f_back
        sys.settrace(self._trace)

    def _trace(self, frame, event, details):
        frame.f_trace_lines = False
        if event == "exception" and getattr(details[1], "errno", None) == errno.ENOSPC:
            self._landed = FULL_DISK
        return self._trace


def _wait_for_the_end(pid):
    with suppress(psutil.NoSuchProcess):
        orphan = psutil.Process(pid)
        while orphan.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.001)
