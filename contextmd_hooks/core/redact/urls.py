"""Secrets in URLs: before the host, in a webhook's path, and as the signature of a link."""

from __future__ import annotations

import re
from collections.abc import Iterator

from . import shapes, verdicts
from .names import Kind
from .spans import Certainty, Span, Text, compiled
from .verdicts import Place

# A password may hold an @, so it runs to the last one. `host:8080?to=a@b` and `host:8080/a@b` have a port, and no password.
_PASSWORD = r"""://(?P<user>[^\s:/"'`\0]{0,100}):(?!\d{1,5}[/?\#,])
    (?P<secret>[^\s/"'`\0]{1,200}|[\w+/=]{16,200}|(?P<with_slash>[^\s"'`\0]{1,64}?))@(?=[\w\[$<{%/])"""
_TOKEN_AS_USER = r"://(?P<secret>[\w-]{20,200})(?::|:x-oauth-basic)?@"
_DRIVER_PASSWORD = r"""(?<![\w:/])(?P<user>\w{1,40}):(?P<secret>[^\s"'`\0]{1,100})@tcp\($"""
_WITHOUT_A_SCHEME = r"""(?<![^\s"'`=])(?P<user>(?!mailto)\w{1,40}):(?P<secret>[^\s/"'`\0]{6,100})@$"""
_HOST_AND_PORT = r"@[A-Za-z0-9][\w.-]{0,100}:\d{2,5}\b"
_WEBHOOK = r"""(?: hooks\.slack\.com/(?:services|workflows|triggers)/ | discord(?:app)?\.com/api/webhooks/\d{1,20}/
    | api\.telegram\.org/bot(?=\d) )(?P<secret>\d{6,12}:[\w-]{30,}|[\w/-]{20,})"""
_WEBHOOK_HOSTS = ("hooks.slack", "discord", "api.telegram")
_SIGNATURE = r"(?i)(?<=[?&;-])sig(?:nature)?=(?P<secret>[\w%+/=-]{20,})"


def find(text: Text) -> Iterator[Span]:
    yield from _passwords(text)
    if "://" not in text.raw and ".com/" not in text.raw:
        return
    for host in _WEBHOOK_HOSTS:
        yield from _generated(text, host, _WEBHOOK, Certainty.UNMISTAKABLE)
    yield from _generated(text, "://", _TOKEN_AS_USER, Certainty.SURE)
    yield from _generated(text, "sig", _SIGNATURE, Certainty.SURE)


def _passwords(text: Text) -> Iterator[Span]:
    if "@" not in text.raw:
        return
    found = [compiled(_PASSWORD).match(text.raw, position) for position in text.positions("://")]
    for position in text.positions("@tcp("):
        found.append(compiled(_DRIVER_PASSWORD).search(text.raw, max(position - 140, 0), position + len("@tcp(")))
    for match in filter(None, found):
        is_a_default = match["secret"] == match["user"]
        if not is_a_default and not _is_the_rest_of_the_url(match):
            yield Span(*match.span("secret"), verdicts.certainty(match["secret"], Kind.PASSWORD, Place.LITERAL))


def find_without_scheme(text: Text) -> Iterator[Span]:
    """As in `user:password@host:5432`. The port sets it apart from an address or a package."""
    for position in text.positions("@"):
        if not compiled(_HOST_AND_PORT).match(text.raw, position):
            continue
        match = compiled(_WITHOUT_A_SCHEME).search(text.raw, max(position - 140, 0), position + 1)
        if match:
            yield Span(*match.span("secret"), verdicts.certainty(match["secret"], Kind.PASSWORD, Place.LOOSE))


def _is_the_rest_of_the_url(match: re.Match[str]) -> bool:
    """As in `host:PORT/users/@me` or `host:PORT?to=a@b`."""
    has_path_or_query = match.groupdict().get("with_slash") or compiled(r"\?\w+=").search(match["secret"])
    return bool(has_path_or_query) and not shapes.is_scrambled(match["secret"])


def _generated(text: Text, word: str, pattern: str, certainty: Certainty) -> Iterator[Span]:
    read_to = 0
    for position in text.positions(word):
        match = position >= read_to and compiled(pattern).match(text.raw, position)
        if not match:
            continue
        read_to = match.end()
        if not shapes.is_blanked(match["secret"]) and not shapes.is_made_of_words(match["secret"]):
            yield Span(*match.span("secret"), certainty)


def has_password(value: str) -> bool:
    """Whether it is a URL with any password at all, even one that reads as an example."""
    return any(not _is_the_rest_of_the_url(match) for match in compiled(_PASSWORD).finditer(value))
