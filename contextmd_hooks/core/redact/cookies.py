"""The cookies in a header that log someone in. Preferences and attributes are left."""

from __future__ import annotations

from collections.abc import Iterator

from . import verdicts
from .names import Kind
from .spans import Span, Text, compiled
from .verdicts import Place

_HEADER = r"""cookies?\\?["']?(?:[ ]?[:=,][ ]?|[ ])\\?["']?"""
_PAIR = r"""(?P<name>[\w.$-]{1,80})(?:=(?P<value>"[\w%+/=.:|-]+"|[^\s;,"'`\\\0]*))?(?P<more>;[ ]?)?"""
_LOGIN_NAME = r"(?i)sess|sid|token|auth|jwt|[cx]srf|remember|login"


def find(text: Text) -> Iterator[Span]:
    read_to = 0
    for position in text.positions("cookie"):
        header = position >= read_to and compiled(_HEADER).match(text.lower, position)
        if not header:
            continue
        read_to = header.end()
        while pair := compiled(_PAIR).match(text.raw, read_to):
            read_to = pair.end()
            if pair["value"]:
                yield _judged(pair["name"], pair["value"], pair.start("value"))
            if not pair["more"]:
                break


def _judged(name: str, value: str, start: int) -> Span:
    start += value.startswith('"')
    value = value.strip('"').rstrip(".)")
    kind = Kind.SECRET if compiled(_LOGIN_NAME).search(name) else Kind.KEY
    return Span(start, start + len(value), verdicts.certainty(value, kind, Place.SETTING))
