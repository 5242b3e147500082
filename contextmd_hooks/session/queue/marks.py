"""What is known about a queued item besides its text.

Each mark is an empty file in the state folder. It cannot be in the queue file, which can come with a checkout.
"""

from __future__ import annotations

import os

from ...core import files, paths

# The endings of the files' names.
ADDED_BY_USER = ""
CANCELLED = ".cancelled"


def add(mark: str, queue_path: str, item: str) -> None:
    path = _file(mark, queue_path, item)
    try:
        paths.private_dir(os.path.dirname(path))
        files.write_atomic(path, b"", durable=False)
    except OSError:
        pass  # in a sandbox the state folder cannot be written, and the queue must still work


def remove(mark: str, queue_path: str, item: str) -> None:
    try:
        files.remove(_file(mark, queue_path, item))
    except OSError:
        pass  # as in `add`


def has(mark: str, queue_path: str, item: str) -> bool:
    return os.path.exists(_file(mark, queue_path, item))


def _file(mark: str, queue_path: str, item: str) -> str:
    return paths.state_dir(".queued", paths.key(os.path.realpath(queue_path) + "\0" + item) + mark)
