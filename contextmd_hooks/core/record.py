"""Versioned JSON state files. `dataclasses` would triple a hook's start-up time."""

from __future__ import annotations

import os
import time

from . import fastjson, files
from .errors import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    R = TypeVar("R", bound="Record")


class Record:
    """A JSON object whose fields are the subclass's attributes; their defaults give their types.

    A field is stored once it has been assigned. Unknown fields are kept.
    """

    version = 1

    def __init__(self, **fields: Any) -> None:
        for name, default in vars(type(self)).items():
            if isinstance(default, (list, dict)) and not name.startswith("_"):
                setattr(self, name, type(default)())
        vars(self).update(fields)

    @classmethod
    def load(cls: type[R], path: str) -> R:
        """Read a record; a missing file is a new one. A corrupt file is set aside and reported."""
        data = files.read_bytes(path)
        if data is None:
            return cls()
        try:
            fields = fastjson.loads(data.decode("utf-8-sig" if data[:1] == b"\xef" else "utf-8"))
            if not isinstance(fields, dict):
                raise ValueError("not a JSON object")
            if fastjson.count(fields.get("version")) > cls.version:
                raise Error(f"{path} was written by a newer contextmd.", "Update the plugin.")
            record = cls()
            for name, value in fields.items():
                if value is None:
                    continue
                if hasattr(cls, name) and not _same_kind(value, getattr(cls, name)):
                    raise ValueError(f"{name} has the wrong type")
                vars(record)[name] = value
        except ValueError as error:
            aside = f"{path}.corrupt-{time.time_ns()}"
            try:
                os.rename(path, aside)
            except FileNotFoundError:  # a hook running in parallel got there first
                return cls()
            raise Error(f"{path} was corrupt ({error}). It is kept as {aside}.") from None
        return record

    def dumps(self) -> bytes:
        return fastjson.dumps({"version": type(self).version, **vars(self)}).encode() + b"\n"

    def save(self, path: str, *, durable: bool = False) -> None:
        files.write_atomic(path, self.dumps(), mode=0o600, durable=durable)


def _same_kind(value: object, default: object) -> bool:
    return type(value) is type(default) or (type(value) is int and type(default) is float)
