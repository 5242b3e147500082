"""Making text fit to be stored."""

from __future__ import annotations

from ...core import redact
from ...core.errors import Error

MAX_TITLE = 256
MAX_BODY = 256 * 1024


def without_keys(text: str) -> str:
    """The store is pushed and its history is kept for ever, so unmistakable credentials never enter it."""
    text = redact.PRIVATE_KEY.sub(redact.MARK, text)
    return redact.TOKEN.sub(redact.MARK, text)


def cleaned(text: str) -> str:
    return without_keys(text.replace("\r\n", "\n").replace("\0", ""))


def checked_text(text: str, what: str) -> str:
    if len(text) > MAX_BODY:
        raise Error(f"The {what} is longer than the limit of {MAX_BODY:,} characters.")
    return cleaned(text)


def as_unicode(text: str) -> str:
    """Bytes that are not valid text are read as stand-ins, which JSON cannot hold."""
    return text.encode("utf-8", "replace").decode()
