"""Reading the value at a position: where it begins and ends, without its quotes or the punctuation after it."""

from __future__ import annotations

from typing import NamedTuple

from . import shapes, verdicts
from .names import Kind
from .shapes import Shape
from .spans import Span, compiled
from .verdicts import Place

# Only so much is read to judge a value, and the rest once it is known to be a secret.
_WINDOW = 200
# What is scrambled and goes on for longer is minified code.
_LONGEST_PASSWORD = 64

# In a string inside a string, the quote has backslashes before it.
_OPENING_QUOTE = r"""(?:[bruN@]|br|rb)?(?P<quote>\\{0,7}(?:"{3}|["'`“‘]))"""
_CLOSING_QUOTES = {"“": "”", "‘": "’"}
# What may stand between the name and the secret itself.
_SCHEME = r"(?i)(?:(?:bearer|basic|token|api-?key|key|bot)[ ]|pass:|(?<=\w:)-)?"
# A bare value ends at a space, a quote, an escaped line break, a tag, the next pair, the next command or
# word, or text in another script.
_END_OF_BARE = r"""[\s"'`\0\u2000-\u2025\u2027-\U0010ffff] | \\+[nrt"'] | </ | \]\(
  | [&;,](?=[A-Za-z_][\w.;-]{1,40}(?:[ ]?=|:)|[a-z]=[\w.-]*(?:[&\s"')]|$)) | ;[A-Z][a-z]+[ ]
  | (?:&&|\|\|?|[,;])(?=[a-z]{3,}[ ])"""
# A token's encoding has none of these signs, so one of them begins the rest of a URL, a command or a sentence.
_BEFORE_THE_REST = r"[\w+/=.~%-]{16,}(?=[\#&;,(?])"
_PLAINLY_CODE = r"(?:self|this)\. | [A-Za-z_][\w.]*\((?:[\w.,]*\))?$"
_CALL_OR_INDEX = r"[&*@!$]{0,2}(?P<name>[A-Za-z_][\w.:>?!-]*)[(\[{<]"
_MEMBER = r"[&*@$]{0,2}(?P<name>[A-Za-z_]\w*(?:(?:[?!]?\.|->|::)[A-Za-z_]\w*)+)!?$ | [&*]{1,2}[a-z_]+(?:\+\+|--)?$"
# Minified code has no spaces, so a whole expression reads as one value.
_MINIFIED = r"(?:[\w$]{1,2}|null|!\d)(?:[,})]|&&|\|\||=!\d|\.[A-Za-z]\w*[.,?:&]) | .*\($"
_BRACKETS = {")": "(", "]": "[", "}": "{", ">": "<"}


class Value(NamedTuple):
    start: int
    content: str
    is_quoted: bool

    @property
    def end(self) -> int:
        return self.start + len(self.content)


def read(raw: str, position: int) -> Value:
    opening = compiled(_OPENING_QUOTE).match(raw, position)
    start = _after_scheme(raw, opening.end() if opening else position)
    window = raw[start : start + _WINDOW].partition("\n")[0]
    if opening:
        length = _quoted_length(window, opening["quote"])
        if length >= 0:
            return Value(start, window[:length], is_quoted=True)
    content = window[: _first(_END_OF_BARE, window, 0)]
    if len(content) < _WINDOW:
        content = _without_punctuation(content)
    return Value(start, content, is_quoted=False)


def secret(raw: str, value: Value, kind: Kind, place: Place) -> list[Span]:
    """The value's span, if it is a secret."""
    certainty = verdicts.certainty(value.content, kind, place)
    if not certainty:
        return _token_at_the_start(value, kind, place)
    if not value.is_quoted and _is_code(value.content, place):
        return []
    end = value.end
    if len(value.content) == _WINDOW:
        whole = raw[value.start : _first(_END_OF_BARE, raw, value.start)]
        end = value.start + len(_without_punctuation(whole))
    return [Span(value.start, end, certainty)]


def _token_at_the_start(value: Value, kind: Kind, place: Place) -> list[Span]:
    token = kind in (Kind.TOKEN, Kind.KEY) and compiled(_BEFORE_THE_REST).match(value.content)
    if not token or not (shapes.is_hex(token[0]) or shapes.is_scrambled(token[0])):
        return []
    return [Span(value.start, value.start + token.end(), verdicts.certainty(token[0], kind, place))]


def _first(pattern: str, text: str, start: int) -> int:
    found = compiled(pattern).search(text, start)
    return found.start() if found else len(text)


def _after_scheme(raw: str, position: int) -> int:
    scheme = compiled(_SCHEME).match(raw, position)
    return scheme.end() if scheme else position


def _quoted_length(window: str, quote: str) -> int:
    """-1 if the quote is not closed."""
    closing = _CLOSING_QUOTES.get(quote, quote)
    length = window.find(closing)
    while length > 0 and window[length - 1] == "\\":
        length = window.find(closing, length + 1)
    return length


def _without_punctuation(content: str) -> str:
    """A bracket that the value did not open belongs to what surrounds it."""
    unopened = {closing: content.count(closing) - content.count(opening) for closing, opening in _BRACKETS.items()}
    end = len(content)
    while end:
        last = content[end - 1]
        if unopened.get(last, 0) > 0:
            unopened[last] -= 1
        elif last not in ".,;:\\":
            break
        end -= 1
    return content[:end].removesuffix("**")


def _is_code(content: str, place: Place) -> bool:
    if compiled(_PLAINLY_CODE).match(content):
        return True
    if len(content) <= _LONGEST_PASSWORD and shapes.is_scrambled(content):
        return False
    if compiled(_MINIFIED).match(content):
        return True
    found = compiled(_CALL_OR_INDEX).match(content) or compiled(_MEMBER).match(content)
    ends_with_a_number = place is Place.LITERAL and content[-2:].isdecimal()  # as `PASSWORD=first.last85` does
    if found is None or ends_with_a_number:
        return False
    return shapes.of(found["name"] or "") is not Shape.RANDOM
