"""Finding the value that follows a known turn of words, in a command, a file or a sentence."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from . import values
from .names import Kind
from .spans import Span, Text, compiled
from .verdicts import Place


class Form(NamedTuple):
    # In lower case. The pattern is tried wherever one of these stands, and ends where the value begins.
    # If it has a group, that is the value.
    words: tuple[str, ...]
    pattern: str
    # The place of a value that has no quotes. One that has is a literal, unless this is loose.
    place: Place = Place.SETTING
    kind: Kind = Kind.PASSWORD


def find(text: Text, table: dict[str, tuple[Form, ...]]) -> Iterator[Span]:
    """Forms are listed under something that every match holds. Most texts lack it, which spares a search for each word."""
    for needed, forms in table.items():
        if needed not in text.lower:
            continue
        for form in forms:
            for word in form.words:
                yield from _find_at(text, word, form)


def _find_at(text: Text, word: str, form: Form) -> Iterator[Span]:
    read_to = 0
    for position in text.positions(word):
        lead = position >= read_to and compiled(form.pattern).match(text.raw, position)
        if not lead:
            continue
        if lead.lastindex:
            value = values.Value(lead.start(lead.lastindex), lead[lead.lastindex], is_quoted=False)
        else:
            value = values.read(text.raw, lead.end())
        place = form.place
        if value.is_quoted and place is Place.SETTING:
            place = Place.LITERAL
        for span in values.secret(text.raw, value, form.kind, place):
            read_to = span.end
            yield span
