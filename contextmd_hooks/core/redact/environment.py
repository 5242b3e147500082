"""The secrets among this process's variables, which are known wherever they stand and whatever they look like."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import lru_cache

from . import names, tokens, urls, verdicts
from .names import Kind
from .spans import Certainty, Span, Text, compiled
from .verdicts import Place

# A shorter value may stand in a text by chance.
_SHORTEST = 12
_SECRET_LOOKING_NAME = r"""(?ix)
    secret | token | passw(?:or)?d | passphrase | credential | (?:api|access|private|auth)[_ -]?key
  | (?:^|_)(?:key|pass|pat|dsn|auth|cookie)(?:_|$)"""


def secret_variable(name: str, value: str) -> bool:
    """Whether a variable looks secret, by its name or by its value. This errs towards yes, as it removes no text."""
    if compiled(_SECRET_LOOKING_NAME).search(name):
        return True
    return urls.has_password(value) or any(tokens.find(Text(value)))


def find(text: str) -> Iterator[Span]:
    for name, value in os.environ.items():
        for secret in _secrets_of(name, value):
            start = text.find(secret)
            while start >= 0:
                yield Span(start, start + len(secret), Certainty.SURE)
                start = text.find(secret, start + len(secret))


@lru_cache(maxsize=1024)
def _secrets_of(name: str, value: str) -> list[str]:
    if len(value) < _SHORTEST:
        return []
    if "://" in value:
        parts = [value[span.start : span.end] for span in urls.find(Text(value)) if span.certainty]
        return [part for part in parts if len(part) >= _SHORTEST]
    if verdicts.certainty(value, _kind_of(name), Place.LITERAL):
        return [value]
    return []


def _kind_of(name: str) -> Kind:
    lowered = name.lower()
    if lowered.endswith(("_pat", "_dsn", "cookie")):
        return Kind.SECRET
    if lowered in ("pwd", "oldpwd") or not any(part in lowered for part in names.PARTS):
        return Kind.ORDINARY
    kind = names.kind_of(name)
    return Kind.SECRET if kind is Kind.TOKEN else kind
