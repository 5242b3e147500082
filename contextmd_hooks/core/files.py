"""Reading files as people save them, and writing files that are never torn."""

from __future__ import annotations

import os
import stat
import time

from . import fastjson
from .errors import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

MAX_BYTES = 16 * 1024 * 1024


def open_regular(path: str) -> BinaryIO | None:
    """Open a file for reading; None if it is missing. A pipe or device would hang, so it is refused."""
    try:
        fd = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0))
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not stat.S_ISREG(os.fstat(fd).st_mode):
        os.close(fd)
        raise Error(f"{path} is not a regular file.")
    return open(fd, "rb")


def read_bytes(path: str, limit: int = MAX_BYTES) -> bytes | None:
    file = open_regular(path)
    if file is None:
        return None
    with file:
        if os.fstat(file.fileno()).st_size > limit:
            raise Error(f"{path} is larger than the limit of {limit // 2**20} MB.")
        return file.read()


def encoding_of(data: bytes) -> str:
    """The codec that decodes `data` with any byte-order mark kept as a character."""
    if data[:2] == b"\xff\xfe":
        return "utf-16-le"
    if data[:2] == b"\xfe\xff":
        return "utf-16-be"
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        # Some whole UTF-8 characters mean a damaged UTF-8 file, not a Windows one.
        return "cp1252" if data.decode("utf-8", "ignore").isascii() else "utf-8"
    return "utf-8"


def decode(data: bytes) -> str:
    """Text with no byte-order mark and with LF line endings."""
    text = data.decode(encoding_of(data), "replace").lstrip("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str, limit: int = MAX_BYTES) -> str | None:
    data = read_bytes(path, limit)
    return None if data is None else decode(data)


def read_object(path: str) -> dict[str, Any]:
    """A JSON object that people edit. A missing or blank file is an empty object."""
    text = read_text(path)
    if not text or text.isspace():
        return {}
    try:
        value = fastjson.loads(text)
    except ValueError as error:
        raise Error(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(value, dict):
        raise Error(f"{path} must hold a JSON object.")
    return value


def size(path: str) -> int:
    try:
        return os.stat(path).st_size
    except OSError:
        return 0


def modified(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0.0


def write_atomic(path: str, data: bytes, *, mode: int = 0o666, durable: bool = True) -> None:
    """Replace a file whole or not at all, through any link and keeping its permissions.

    `durable` also survives a power cut, at the price of a disk flush.
    """
    if os.path.islink(path):
        path = os.path.realpath(path)
    folder, name = os.path.split(path)
    temporary = os.path.join(folder, f".{name[:100]}.{os.urandom(4).hex()}.tmp")
    try:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        with open(os.open(temporary, flags, mode), "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if os.path.exists(path):
            os.chmod(temporary, stat.S_IMODE(os.stat(path).st_mode))
        os.replace(temporary, path)
        if durable:
            _sweep(folder, f".{name[:100]}.")
    except BaseException as error:
        remove(temporary)
        if isinstance(error, OSError):
            error.filename, error.filename2 = path, None
        raise


def export(path: str, data: bytes) -> str:
    """Write to a path that the user gave, making its folder. Returns the path in full."""
    path = os.path.abspath(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    write_atomic(path, data)
    return path


def _sweep(folder: str, prefix: str) -> None:
    """Delete what killed writers of this file left behind. No live write takes ten minutes."""
    try:
        for name in os.listdir(folder or "."):
            ours = name.startswith(prefix) and name.endswith(".tmp") and len(name) == len(prefix) + 12
            if ours and time.time() - modified(path := os.path.join(folder, name)) > 600:
                remove(path)
    except OSError:
        pass


def remove(path: str) -> None:
    """Delete a file that may already be gone."""
    if os.path.lexists(path):
        try:
            os.unlink(path)
        except FileNotFoundError:
            pass
