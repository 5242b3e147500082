"""A lock that only commands take. Any that a hook takes or looks at is in `locks.py`."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from . import paths
from .errors import Error
from .locks import Busy

_POLL_SECONDS = 0.01
_READ_AND_WRITE = 0o666

# A thread can nest a lock only through one object. The filelock for Python 3.9 makes two if two threads ask at once.
_making = threading.Lock()


@contextmanager
def held(path: str, timeout: float = 10.0) -> Iterator[None]:
    """Hold the lock of that file. A thread may nest it, and the system frees it if its holder dies.

    The file is made in an existing folder and stays there, so it must be outside the user's own files.
    """
    import filelock  # it loads asyncio, which a command that only reads has no time for

    folder, name = os.path.split(path)
    # In a clone that a group shares, whoever may write in the folder must be able to open the file.
    mode = os.stat(folder).st_mode & _READ_AND_WRITE
    with _making:
        lock = filelock.FileLock(os.path.join(os.path.realpath(folder), name), mode=mode, is_singleton=True)
    try:
        lock.acquire(timeout, _POLL_SECONDS)
    except filelock.Timeout:
        raise Busy(path) from None
    except NotImplementedError:
        raise Error(f"The file system of {path} has no locks.", "Mount it with flock, or use another disk.") from None
    try:
        yield
    finally:
        lock.release()


def file_for(guarded: str) -> str:
    """A lock file in the state folder, for a file that is in a folder of the user's."""
    folder = paths.private_dir(paths.state_dir(".locks"))
    return os.path.join(folder, paths.key(os.path.realpath(guarded)) + ".lock")
