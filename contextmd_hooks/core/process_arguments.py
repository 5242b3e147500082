"""Another process's arguments on the systems that have no /proc, from the form in which each gives them."""

from __future__ import annotations

import os
import re
import sys

# From <sys/sysctl.h> on macOS.
_CTL_KERN = 1
_KERN_PROCARGS2 = 49
_COUNT_BYTES = 4

_WINDOWS_ARGUMENT = re.compile(r'(?:\\"|"(?:\\"|[^"])*"|\S)+')
_UNESCAPED_QUOTE = re.compile(r'(?<!\\)"')


def block_on_macos(pid: int) -> bytes:
    """What `ps` itself reads, before it joins the arguments with spaces. Empty if the system refuses."""
    if sys.platform != "darwin":
        return b""
    try:
        import ctypes  # a Python that was built without libffi has none
    except ImportError:
        return b""

    sysctl = ctypes.CDLL(None).sysctl
    name = (ctypes.c_int * 3)(_CTL_KERN, _KERN_PROCARGS2, pid)
    size = ctypes.c_size_t(os.sysconf("SC_ARG_MAX"))
    block = ctypes.create_string_buffer(size.value)
    if sysctl(name, len(name), block, ctypes.byref(size), None, ctypes.c_size_t(0)):
        return b""
    return block.raw[: size.value]


def from_macos(block: bytes) -> list[str]:
    """The block holds their number, the program's path, some padding, the arguments and then the environment."""
    count = int.from_bytes(block[:_COUNT_BYTES], sys.byteorder)
    _, _, after_path = block[_COUNT_BYTES:].partition(b"\0")
    strings = after_path.lstrip(b"\0").split(b"\0")
    return [os.fsdecode(argument) for argument in strings[:count]]


def from_windows(line: str) -> list[str]:
    """Double quotes hold an argument together, and a backslash makes a quote part of it."""
    return [_UNESCAPED_QUOTE.sub("", word).replace('\\"', '"') for word in _WINDOWS_ARGUMENT.findall(line)]
