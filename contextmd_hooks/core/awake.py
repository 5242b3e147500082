"""Keeping the machine from going to sleep."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from . import process


@contextmanager
def keeping_awake(why: str) -> Iterator[None]:
    """Does nothing where no program for it exists, or the system refuses."""
    argv = _command(why)
    if not argv:
        yield
        return
    with process.tethered(argv, "TERM", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        try:
            yield
        finally:
            process.kill_group(child.pid)


def _command(why: str) -> list[str]:
    if shutil.which("caffeinate"):
        return ["caffeinate", "-i", "-s", "-w", str(os.getpid())]
    if shutil.which("systemd-inhibit"):
        return ["systemd-inhibit", "--what=idle:sleep", "--who=contextmd", f"--why={why}", "sleep", "infinity"]
    return []
