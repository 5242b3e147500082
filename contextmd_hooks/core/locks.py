"""The one kind of lock.

The folder itself is locked, so no lock file is left in a project, and the system frees the
lock when its holder dies. Windows and NFS cannot lock a folder; there a file in the
temporary folder stands in for it.
"""

from __future__ import annotations

import _thread
import os
import sys
import time

from .errors import Error

_held: set[tuple[int, int, int]] = set()


class Busy(Error):
    """Another process held the lock for longer than the caller would wait."""


class Lock:
    """An exclusive lock on an existing folder. A thread may nest it."""

    def __init__(self, folder: str, timeout: float = 10.0) -> None:
        self._folder = folder
        self._timeout = timeout
        self._fd = -1
        self._key = (0, 0, 0)

    @property
    def acquired(self) -> bool:
        """False when this is nested in a lock that the thread already held."""
        return self._fd >= 0

    def __enter__(self) -> Lock:
        identity = os.stat(self._folder)
        self._key = (_thread.get_ident(), identity.st_dev, identity.st_ino)
        if self._key in _held:
            return self
        began = time.monotonic()
        while (fd := _try_lock(self._folder)) < 0:
            if (waited := time.monotonic() - began) >= self._timeout:
                raise Busy(f"Another contextmd process is holding {self._folder}.", "Try again in a moment.")
            time.sleep(0.002 if waited < 2 else 0.02)
        self._fd = fd
        _held.add(self._key)
        return self

    def __exit__(self, *_: object) -> None:
        if self._fd >= 0:
            _held.discard(self._key)
            os.close(self._fd)
            self._fd = -1


def is_held(folder: str) -> bool:
    """Whether some process holds the folder's lock now."""
    if not os.path.isdir(folder):
        return False
    fd = _try_lock(folder)
    if fd >= 0:
        os.close(fd)
    return fd < 0


def _try_lock(folder: str) -> int:
    """A descriptor that holds the lock, or -1 if it is taken."""
    if sys.platform != "win32":
        fd = os.open(folder, os.O_RDONLY)
        try:
            return _lock_or_close(fd)
        except OSError:
            pass
    import hashlib
    import tempfile

    name = hashlib.sha256(os.fsencode(os.path.normcase(os.path.realpath(folder)))).hexdigest()[:24]
    stand_in = os.path.join(tempfile.gettempdir(), f"contextmd-{name}.lock")
    return _lock_or_close(os.open(stand_in, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o600))


def _lock_or_close(fd: int) -> int:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(fd, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        os.close(fd)
        if isinstance(error, (BlockingIOError, PermissionError)):
            return -1
        raise
    return fd
