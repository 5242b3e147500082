"""Versioned JSON state files. `dataclasses` would triple a hook's start-up time."""

from __future__ import annotations

import os
import time

from . import fastjson, files
from .errors import Error, NewerFormat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    AnyRecord = TypeVar("AnyRecord", bound="Record")


class Record:
    """A JSON object whose fields are the subclass's attributes; their defaults give their types.

    A field is stored once it has been assigned. Unknown fields are kept.
    """

    version = 1

    def __init__(self, **fields: Any) -> None:
        # Each record gets lists and dicts of its own, as the defaults are shared by the whole class.
        for name, default in vars(type(self)).items():
            if isinstance(default, (list, dict)) and not name.startswith("_"):
                setattr(self, name, type(default)())
        vars(self).update(fields)

    @classmethod
    def load(cls: type[AnyRecord], path: str) -> AnyRecord:
        """Read a record; a missing file is a new one. A corrupt file is set aside and reported."""
        data = files.read_bytes(path)
        if data is None:
            return cls()
        try:
            return cls._parse(data, path)
        except ValueError as error:
            aside = f"{path}.corrupt-{time.time_ns()}"
            try:
                os.rename(path, aside)
            except FileNotFoundError:  # a hook running in parallel got there first
                return cls()
            raise Error(f"{path} was corrupt ({error}). It is kept as {aside}.") from None

    @classmethod
    def _parse(cls: type[AnyRecord], data: bytes, path: str) -> AnyRecord:
        """Raises ValueError if the data is corrupt."""
        fields = fastjson.loads(data.decode("utf-8").removeprefix("\ufeff"))
        if not isinstance(fields, dict):
            raise ValueError("not a JSON object")
        if fastjson.count(fields.get("version")) > cls.version:
            raise NewerFormat(path)

        record = cls()
        for name, value in fields.items():
            if value is None:
                continue
            if hasattr(cls, name) and not _has_type_of(value, getattr(cls, name)):
                raise ValueError(f"{name} has the wrong type")
            vars(record)[name] = value
        return record

    def dumps(self) -> bytes:
        fields = {"version": type(self).version, **vars(self)}
        return fastjson.dumps(fields).encode() + b"\n"

    def save(self, path: str, *, durable: bool = False) -> None:
        files.write_atomic(path, self.dumps(), mode=0o600, durable=durable)


def _has_type_of(value: object, default: object) -> bool:
    if type(value) is type(default):
        return True
    return type(value) is int and type(default) is float
