"""Reading the one JSON object that Claude Code sends on standard input."""

from __future__ import annotations

import os
import sys
import time

from ..core import fastjson
from .events import BadEvent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_BYTES = 32 * 1024 * 1024
_WAIT_SECONDS = 1.5
_LEAST_WAIT_SECONDS = 0.05
_CHUNK_BYTES = 64 * 1024
_LARGE_BYTES = 256 * 1024


def read_payload() -> dict[str, Any]:
    """Return as soon as the object is whole, because standard input may never be closed."""
    deadline = time.monotonic() + _WAIT_SECONDS
    data = bytearray()
    size_of_next_try = 0
    while chunk := _read_chunk(max(deadline - time.monotonic(), _LEAST_WAIT_SECONDS)):
        data += chunk
        if len(data) > MAX_BYTES:
            raise BadEvent(f"the event is larger than {MAX_BYTES // 2**20} MB")
        looks_whole = data[-16:].rstrip().endswith(b"}")
        if not looks_whole or len(data) < size_of_next_try:
            continue
        try:
            return _parse(data)
        except ValueError:
            # Trying again at every "}" of a large event would take minutes.
            if len(data) > _LARGE_BYTES:
                size_of_next_try = 2 * len(data)

    if not data:
        raise BadEvent("no event arrived")
    try:
        return _parse(data)
    except ValueError as error:
        raise BadEvent(f"standard input is not JSON: {error}") from None


def _parse(data: bytearray) -> dict[str, Any]:
    payload = fastjson.loads(data.decode("utf-8", "replace").lstrip("\ufeff"))
    if not isinstance(payload, dict):
        raise BadEvent("standard input is not a JSON object")
    return payload


def _read_chunk(seconds: float) -> bytes:
    """The next bytes of standard input. There are none at its end, or after `seconds`."""
    if sys.platform == "win32":
        return _read_in_a_thread(seconds)

    was_blocking = os.get_blocking(0)
    try:
        os.set_blocking(0, False)
        return os.read(0, _CHUNK_BYTES)
    except BlockingIOError:
        pass
    finally:
        os.set_blocking(0, was_blocking)

    import select  # the event is nearly always there already, so most hooks never load this

    readable, _, _ = select.select([0], [], [], seconds)
    return os.read(0, _CHUNK_BYTES) if readable else b""


def _read_in_a_thread(seconds: float) -> bytes:
    """On Windows, select() takes only sockets."""
    import threading  # too slow to load for the systems that do not need it

    chunks: list[bytes] = []
    reader = threading.Thread(target=lambda: chunks.append(os.read(0, 16 * _CHUNK_BYTES)), daemon=True)
    reader.start()
    reader.join(seconds)
    return b"".join(chunks)
