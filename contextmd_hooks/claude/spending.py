"""The tokens that a session has used, and roughly what they cost. Claude Code gives the cost only if a session ends well."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..core.fastjson import count, mapping
from . import transcript


class _Price(NamedTuple):
    """In dollars for a million tokens."""

    input: float
    cache_read: float


# As Claude Code 2.1.358 charges. The first that is part of a model's name applies.
_PRICES = {
    "haiku-5": _Price(0.1, 0.01),
    "haiku": _Price(1, 0.1),
    "sonnet-4": _Price(3, 0.3),
    "sonnet": _Price(2, 0.1),
    "fable": _Price(10, 0.17),
    "opus-5-": _Price(4, 0.2),
    "opus": _Price(5, 0.5),
}
_UNKNOWN_MODEL = _PRICES["opus-5-"]
# These are multiples of the price of input.
_OUTPUT = 5
_CACHE_WRITE = 1.25


class _Spent(NamedTuple):
    tokens: int
    usd: float


class Spending:
    """Counts each reply once, though it may come in several rows, from both the stream and the transcript."""

    def __init__(self) -> None:
        self.tokens = 0
        self.usd = 0.0
        self._by_reply: dict[str, _Spent] = {}

    def read(self, row: dict[str, Any]) -> None:
        message = mapping(row.get("message"))
        reply_id = str(message.get("id"))
        spent = _spent(str(message.get("model")), mapping(message.get("usage")))
        earlier = self._by_reply.get(reply_id, _Spent(0, 0.0))
        if spent.tokens > earlier.tokens:  # only a reply's last row has all of its output
            self._by_reply[reply_id] = spent
            self.tokens += spent.tokens - earlier.tokens
            self.usd += spent.usd - earlier.usd

    def read_transcript(self, path: str) -> None:
        for row in transcript.replies(path):
            self.read(row)


def _spent(model: str, usage: dict[str, Any]) -> _Spent:
    price = next((price for name, price in _PRICES.items() if name in model), _UNKNOWN_MODEL)
    as_input = float(count(usage.get("input_tokens")))
    as_input += count(usage.get("output_tokens")) * _OUTPUT
    as_input += count(usage.get("cache_creation_input_tokens")) * _CACHE_WRITE
    millionths = as_input * price.input + count(usage.get("cache_read_input_tokens")) * price.cache_read
    return _Spent(transcript.total(usage), millionths / 1e6)
