"""Reading files as people save them, and writing files that are never torn."""

from __future__ import annotations

import codecs
import os
import stat
import sys
import time

from . import fastjson
from .errors import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, BinaryIO, TypeVar

    Result = TypeVar("Result")

MAX_BYTES = 16 * 1024 * 1024

# Windows lacks the first of these flags, and other systems the second.
_O_NONBLOCK = getattr(os, "O_NONBLOCK", 0)
_O_BINARY = getattr(os, "O_BINARY", 0)

# Windows will not replace or delete a file that is open, nor open one that is being replaced. That soon passes.
_IS_WINDOWS = sys.platform == "win32"
_PAUSES = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.8)

# By what `codecs` says of the first two bytes. These keep a byte-order mark as a character, so it can be written back.
_BY_BYTE_ORDER = {0: "utf-8", -1: "utf-16-le", 1: "utf-16-be"}

# A temporary file is named `.<name>.<random hex digits>.tmp`.
_RANDOM_BYTES = 4
_TEMPORARY_SUFFIX = ".tmp"
# No write takes this long, so an older temporary file was left by a writer that was killed.
_ABANDONED_SECONDS = 600


def _when_free(action: Callable[[], Result], may_be_held: bool) -> Result:
    """Do something to a file, waiting up to two seconds for another process to let go of it."""
    for pause in _PAUSES if may_be_held else ():
        try:
            return action()
        except PermissionError:
            time.sleep(pause)
    return action()


def open_regular(path: str, buffer_bytes: int = -1) -> BinaryIO | None:
    """Open a file for reading; None if it is missing. A pipe or device would hang, so it is refused."""
    try:
        descriptor = _when_free(lambda: os.open(path, os.O_RDONLY | _O_NONBLOCK | _O_BINARY), _IS_WINDOWS)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise Error(f"{path} is not a regular file.")
    return open(descriptor, "rb", buffering=buffer_bytes)


def read_bytes(path: str, limit: int = MAX_BYTES) -> bytes | None:
    file = open_regular(path)
    if file is None:
        return None
    with file:
        if os.fstat(file.fileno()).st_size > limit:
            raise Error(f"{path} is larger than the limit of {limit // 2**20} MB.")
        return file.read()


# The names of the files in which this hook has met bytes that it cannot decode. The user is told as it ends.
undecoded: set[str] = set()


def _leave_undecoded(data: bytes, unicode_encoding: str, name: str) -> str:
    if name:
        undecoded.add(name)
    return unicode_encoding


# Gives the encoding of data that is not valid Unicode. `context-md` puts cli/code_pages.py here as it starts.
choose_encoding: Callable[[bytes, str, str], str] = _leave_undecoded


def unicode_encoding_of(data: bytes) -> str:
    """`json.detect_encoding` would be too slow to load for an idle hook, and does not give the byte order."""
    _, _, byte_order = codecs.utf_16_ex_decode(data[:2], "ignore")
    return _BY_BYTE_ORDER[byte_order]


def encoding_of(data: bytes, name: str) -> str:
    """`name` is for the message about a file that is not Unicode. With none, there is no message."""
    encoding = unicode_encoding_of(data)
    try:
        data.decode(encoding)
    except UnicodeDecodeError:
        return choose_encoding(data, encoding, name)
    return encoding


def decode(data: bytes, name: str = "") -> str:
    """Text to read, with U+FFFD for what cannot be decoded. To edit a file, use `ExactText`."""
    return normalized(data.decode(encoding_of(data, name), "replace"))


def normalized(text: str) -> str:
    """With no byte-order mark, and with LF line endings."""
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str, limit: int = MAX_BYTES) -> str | None:
    data = read_bytes(path, limit)
    return None if data is None else decode(data, path)


def require_decoded(path: str) -> None:
    """After reading a file that must not be used in part. The error takes the place of the usual message."""
    if path in undecoded:
        undecoded.remove(path)
        raise Error(f"{path} is not UTF-8, so the hooks cannot read it. It is left as it is.", "Save it as UTF-8.")


def take_undecoded() -> list[str]:
    """A message for each such file that has not been mentioned yet."""
    names = sorted(undecoded)
    undecoded.clear()
    return [f"{name} is not UTF-8, so the hooks cannot read all of it. Save it as UTF-8." for name in names]


def read_object(path: str) -> dict[str, Any]:
    """A JSON object that people edit. A missing or blank file is an empty object."""
    text = read_text(path)
    if not text or text.isspace():
        return {}
    value = parse_json(text, path)
    if not isinstance(value, dict):
        raise Error(f"{path} must hold a JSON object.")
    return value


def parse_json(text: str, path: str) -> Any:
    try:
        return fastjson.loads(text)
    except ValueError as error:
        raise Error(f"{path} is not valid JSON: {_json_fault(text, error)}.") from None


def _json_fault(text: str, error: ValueError) -> str:
    """The parser says only what it expected, so the two slips that people make most are named."""
    position = getattr(error, "pos", None)
    if position is None:
        return str(error)
    before = text[:position].rstrip()
    if text.startswith(("//", "/*", "#"), position):
        return f"line {line_at(text, position)} has a comment"
    if text.startswith(("}", "]"), position) and before.endswith(","):
        return f"line {line_at(text, len(before))} has a trailing comma"
    if "trailing comma" in str(error):  # from Python 3.13, which points at the comma itself
        return f"line {line_at(text, position)} has a trailing comma"
    return str(error)


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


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
    prefix = f".{name[:100]}."
    temporary = os.path.join(folder, prefix + os.urandom(_RANDOM_BYTES).hex() + _TEMPORARY_SUFFIX)

    try:
        _write_new(temporary, data, mode, durable)
        if os.path.exists(path):
            os.chmod(temporary, stat.S_IMODE(os.stat(path).st_mode))
        # On any system: the folder has just taken a new file, and a Windows drive can be mounted elsewhere.
        _when_free(lambda: os.replace(temporary, path), may_be_held=True)
        if durable:
            _remove_abandoned(folder, prefix)
    except BaseException as error:
        remove(temporary)
        if isinstance(error, OSError):
            # The message should name the file that the user knows, not the temporary one.
            error.filename = path
            error.filename2 = None
        raise


def _write_new(path: str, data: bytes, mode: int, durable: bool) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _O_BINARY, mode)
    with open(descriptor, "wb") as file:
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def _remove_abandoned(folder: str, prefix: str) -> None:
    """Delete the temporary files that killed writers of one file left behind."""
    name_length = len(prefix) + 2 * _RANDOM_BYTES + len(_TEMPORARY_SUFFIX)
    try:
        for name in os.listdir(folder or "."):
            is_ours = name.startswith(prefix) and name.endswith(_TEMPORARY_SUFFIX) and len(name) == name_length
            if not is_ours:
                continue
            path = os.path.join(folder, name)
            if time.time() - modified(path) > _ABANDONED_SECONDS:
                remove(path)
    except OSError:
        pass


def export(path: str, data: bytes) -> str:
    """Write to a path that the user gave, making its folder. Returns the path in full."""
    path = os.path.abspath(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    write_atomic(path, data)
    return path


def remove(path: str) -> None:
    """Delete a file that may already be gone."""
    if os.path.lexists(path):
        try:
            _when_free(lambda: os.unlink(path), _IS_WINDOWS)
        except FileNotFoundError:
            pass
