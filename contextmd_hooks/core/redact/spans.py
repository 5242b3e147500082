"""What the rules share: the text that they search, and the spans that they find in it."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cache
from typing import NamedTuple

MARK = "[redacted]"


class Certainty(IntEnum):
    NONE = 0
    # It stands where a secret would, but could be an ordinary word or an id.
    DOUBTFUL = 1
    # It is a secret, or an example that looks just like one.
    SURE = 2
    # Its issuer's mark or its own form shows what it is.
    UNMISTAKABLE = 3


class Span(NamedTuple):
    start: int
    end: int
    certainty: Certainty


class Text:
    """`ascii` and `lower` have `?` for any other character, so a position is the same in all three."""

    def __init__(self, raw: str) -> None:
        self.raw = raw
        self.ascii = raw.encode("ascii", "replace")
        self.lower = self.ascii.lower().decode("ascii")

    def positions(self, word: str) -> Iterator[int]:
        """Where a word stands, in any case. This is many times quicker than a pattern's search."""
        position = self.lower.find(word)
        while position >= 0:
            yield position
            position = self.lower.find(word, position + len(word))

    def runs(self, mask: bytes, shortest: int) -> Iterator[tuple[int, int]]:
        """The start and end of each long run of some characters. With each made an x, one plain search finds them."""
        masked = self.ascii.translate(mask) + b" "
        start = masked.find(b"x" * shortest)
        while start >= 0:
            end = masked.find(b" ", start)
            yield start, end
            start = masked.find(b"x" * shortest, end)

    def line_before(self, position: int, most: int) -> str:
        return self.raw[max(position - most, 0) : position].rpartition("\n")[2]


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """A pattern in verbose form. Compiling them all would cost a hook more than searching most texts does."""
    return re.compile(pattern, re.VERBOSE | re.ASCII)


def mask_of(characters: str, digit: str = "x") -> bytes:
    """A table for `translate`, which makes each of these characters an x and any other a space."""
    table = bytearray(b" " * 256)
    for character in characters:
        table[ord(character)] = ord(digit if character.isdecimal() else "x")
    return bytes(table)


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def merged(spans: list[Span]) -> list[Span]:
    result: list[Span] = []
    for span in sorted(spans):
        if result and span.start <= result[-1].end:
            last = result[-1]
            result[-1] = Span(last.start, max(last.end, span.end), max(last.certainty, span.certainty))
        else:
            result.append(span)
    return result


def replaced(text: str, spans: list[Span]) -> str:
    kept = []
    position = 0
    for span in spans:
        kept.append(text[position : span.start])
        position = span.end
    kept.append(text[position:])
    return MARK.join(kept)


def in_original(spans: list[Span], already_replaced: list[Span]) -> list[Span]:
    """Spans of a text in which others have been replaced, as they lie in the text before that."""
    mark_ends = []
    shifts = [0]
    for span in already_replaced:
        mark_ends.append(span.start - shifts[-1] + len(MARK))
        shifts.append(span.end - mark_ends[-1])

    def moved(position: int) -> int:
        return position + shifts[bisect_right(mark_ends, position)]

    return [Span(moved(span.start), moved(span.end), span.certainty) for span in spans]


def lines_of(text: str, spans: Iterable[Span]) -> Iterator[range]:
    """The lines that each span is on, counted from 1."""
    line = 1
    position = 0
    for span in spans:
        line += text.count("\n", position, span.start)
        position = span.start
        yield range(line, line + text.count("\n", span.start, span.end) + 1)
