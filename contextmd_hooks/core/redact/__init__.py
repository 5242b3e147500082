"""Finding secrets in text, and replacing them and nothing else.

There is one detector, `find`, which says how certain it is of each secret. What is done about one depends on where
the text goes: `redact` is for the user's own files, `protect` for what others will read, and the gate on commits
stops only what is unmistakable.

The rules in `hints` go by weaker signs, and are loaded only for a text that is not plain words.

Each rule looks only where one of its few words stands, and reads a bounded way from there, so time grows linearly.
"""

from __future__ import annotations

import string
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from . import assignments, commands, cookies, environment, private_keys, tokens, urls
from .environment import secret_variable
from .spans import MARK, Certainty, Span, Text, in_original, lines_of, mask_of, merged, replaced

__all__ = [
    "MARK",
    "Certainty",
    "Span",
    "find",
    "holds_private_key",
    "lines_of",
    "protect",
    "redact",
    "redact_each",
    "redact_values",
    "replaced",
    "secret_variable",
]

_RULES = (tokens.find, private_keys.find, assignments.find, urls.find, cookies.find, commands.find)
# Taking a secret out can bring a name and a value together. What is redacted must not change when it is redacted
# again, or two copies of an issue would differ. A third pass has nothing to find in any text but one built for it.
_MOST_PASSES = 4
_DIGITS_AMONG_OTHERS = mask_of(string.ascii_letters + string.digits + "_!@#$%^&*+=:", digit="0")
# No rule reads past a NUL.
_BETWEEN_TEXTS = "\n\0\n"


def find(text: str, at_least: Certainty, *, with_environment: bool = True) -> list[Span]:
    """The secrets in order, none overlapping. Without this process's variables, every machine finds the same."""
    spans: list[Span] = []
    for _ in range(_MOST_PASSES):
        more = _find_once(replaced(text, spans), at_least, with_environment)
        if not more:
            break
        spans = merged(spans + in_original(more, spans))
    return spans


def _find_once(text: str, at_least: Certainty, with_environment: bool) -> list[Span]:
    prepared = Text(text)
    spans = [span for rule in _RULES for span in rule(prepared)]
    if at_least < Certainty.UNMISTAKABLE and _needs_a_closer_look(prepared):
        spans += _hinted(prepared)
    if with_environment:
        spans += environment.find(text)
    return merged([span for span in spans if span.certainty >= at_least])


def _needs_a_closer_look(text: Text) -> bool:
    """Plain text has its numbers apart from its words."""
    has_a_digit_in_a_word = b"x0" in text.ascii.translate(_DIGITS_AMONG_OTHERS)
    has_a_flag = "-" in text.lower and (" -p" in text.lower or " -w" in text.lower)
    return has_a_digit_in_a_word or has_a_flag or "password" in text.lower


def _hinted(whole: Text) -> Iterator[Span]:
    """Texts that are searched together are looked at one by one, so that none depends on its neighbours."""
    from . import hints  # plain text need not pay for loading these rules

    offset = 0
    for part in whole.raw.split("\0"):
        text = Text(part)
        if _needs_a_closer_look(text):
            yield from (Span(offset + span.start, offset + span.end, span.certainty) for span in hints.find(text))
        offset += len(part) + 1


def redact(text: str) -> str:
    """For the user's own files. When in doubt, their words are kept."""
    return replaced(text, find(text, Certainty.SURE))


def protect(text: str, *, with_environment: bool = True) -> str:
    """For what is pushed or published. When in doubt, it is replaced."""
    return replaced(text, find(text, Certainty.DOUBTFUL, with_environment=with_environment))


def redact_each(texts: list[str]) -> list[str]:
    """Much quicker than one text at a time, since they are searched together."""
    spans = find(_BETWEEN_TEXTS.join(texts), Certainty.SURE)
    if not spans:
        return texts
    starts = [0, *accumulate(len(text) + len(_BETWEEN_TEXTS) for text in texts)]
    by_text: dict[int, list[Span]] = {}
    for span in spans:
        index = bisect_right(starts, span.start) - 1
        offset = starts[index]
        by_text.setdefault(index, []).append(Span(span.start - offset, span.end - offset, span.certainty))
    return [replaced(text, by_text.get(index, [])) for index, text in enumerate(texts)]


def redact_values(data: Any) -> Any:
    """Every string in lists and dictionaries, however deep."""
    if isinstance(data, dict):
        return {name: redact_values(each) for name, each in data.items()}
    if isinstance(data, list):
        return [redact_values(each) for each in data]
    return redact(data) if isinstance(data, str) else data


def holds_private_key(text: str) -> bool:
    """Whether it has the body of one. A header alone is not a key."""
    return any(span.certainty is Certainty.UNMISTAKABLE for span in private_keys.find(Text(text)))
