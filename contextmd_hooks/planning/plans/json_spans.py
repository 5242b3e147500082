"""Where the values are in a valid JSON text, so that one can be changed without writing the rest anew."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

_DECODER = json.JSONDecoder()
_BETWEEN_VALUES = re.compile(r"[\s,:]*")


class Span(NamedTuple):
    start: int
    end: int
    value: Any


def whole(content: str) -> Span:
    return _value_at(content, 0)


def elements(content: str, container: Span) -> list[Span]:
    """For an object, its keys and values in turn."""
    found = []
    position = _next_value(content, container.start + 1)
    while position < container.end - 1:
        found.append(_value_at(content, position))
        position = _next_value(content, found[-1].end)
    return found


def members(content: str, container: Span) -> dict[str, Span]:
    found = elements(content, container)
    return {key.value: value for key, value in zip(found[::2], found[1::2])}


def _value_at(content: str, position: int) -> Span:
    start = _next_value(content, position)
    value, end = _DECODER.raw_decode(content, start)
    return Span(start, end, value)


def _next_value(content: str, position: int) -> int:
    gap = _BETWEEN_VALUES.match(content, position)
    return gap.end() if gap else position
