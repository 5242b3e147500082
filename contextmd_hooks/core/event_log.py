"""A file of JSON objects, one to a line, that several processes append to and read at once."""

from __future__ import annotations

import os

from . import fastjson, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FLAGS = os.O_RDWR | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
# A line may lack only its end. A bare newline would turn that into an event, although its writer was told that it failed.
_TORN = b" torn\n"


def append(path: str, event: dict[str, Any], *, durable: bool = False) -> None:
    """The line goes out in one write, so those of two processes cannot mix."""
    line = fastjson.dumps(event).encode() + b"\n"
    with open(os.open(path, _FLAGS, 0o600), "r+b") as file:
        if file.seek(0, os.SEEK_END):
            file.seek(-1, os.SEEK_END)
            was_torn = file.read(1) != b"\n"
            if was_torn:
                line = _TORN + line
        file.write(line)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def lines(path: str, offset: int = 0) -> list[bytes]:
    """The whole lines from `offset` on, each with its end."""
    file = files.open_regular(path)
    if file is None:
        return []
    with file:
        file.seek(offset)
        found = file.readlines()
    if found and not found[-1].endswith(b"\n"):
        found.pop()  # it is being written
    return found


def parse(line: bytes) -> dict[str, Any]:
    """Empty for a line that a kill or a full disk has torn."""
    try:
        return fastjson.mapping(fastjson.loads(line.decode("utf-8", "replace")))
    except ValueError:
        return {}
