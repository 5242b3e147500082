"""A lock that needs no library, for hooks and for the commands that share one with them. See also `command_lock.py`.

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

# The locks that this process holds, each as (thread, device, inode).
_held: set[tuple[int, int, int]] = set()


class Busy(Error):
    """Another process held the lock for longer than the caller would wait."""

    def __init__(self, path: str) -> None:
        super().__init__(f"Another contextmd process is holding {path}.", "Try again in a moment.")


class Lock:
    """An exclusive lock on an existing folder. A thread may nest it."""

    def __init__(self, folder: str, timeout: float = 10.0) -> None:
        self._folder = folder
        self._timeout = timeout
        self._descriptor: int | None = None
        self._key = (0, 0, 0)

    @property
    def acquired(self) -> bool:
        """False when this is nested in a lock that the thread already held."""
        return self._descriptor is not None

    def __enter__(self) -> Lock:
        info = os.stat(self._folder)
        self._key = (_thread.get_ident(), info.st_dev, info.st_ino)
        if self._key not in _held:
            self._descriptor = _wait_for_lock(self._folder, self._timeout)
            _held.add(self._key)
        return self

    def __exit__(self, *_: object) -> None:
        if self._descriptor is not None:
            _held.discard(self._key)
            os.close(self._descriptor)
            self._descriptor = None


def is_held(folder: str) -> bool:
    """Whether some process holds the folder's lock now."""
    if not os.path.isdir(folder):
        return False
    descriptor = _try_lock(folder)
    if descriptor is None:
        return True
    os.close(descriptor)
    return False


def _wait_for_lock(folder: str, timeout: float) -> int:
    started = time.monotonic()
    while True:
        descriptor = _try_lock(folder)
        if descriptor is not None:
            return descriptor
        waited = time.monotonic() - started
        if waited >= timeout:
            raise Busy(folder)
        time.sleep(0.002 if waited < 2 else 0.02)


def _try_lock(folder: str) -> int | None:
    """A descriptor that holds the lock, or None if it is taken."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            return _lock_or_close(descriptor)
        except OSError:
            pass  # this file system cannot lock a folder
    return _lock_or_close(_open_stand_in(folder))


def _open_stand_in(folder: str) -> int:
    # These are too slow to load for an idle hook.
    import hashlib
    import tempfile

    real_path = os.path.normcase(os.path.realpath(folder))
    name = hashlib.sha256(os.fsencode(real_path)).hexdigest()[:24]
    path = os.path.join(tempfile.gettempdir(), f"contextmd-{name}.lock")
    return os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o600)


def _lock_or_close(descriptor: int) -> int | None:
    try:
        _lock(descriptor)
    except (BlockingIOError, PermissionError):
        os.close(descriptor)
        return None
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def _lock(descriptor: int) -> None:
    """Lock without waiting. Each system has only one of these modules, and most idle hooks take no lock."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
