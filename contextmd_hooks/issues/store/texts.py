"""Making text fit to be stored. The store is pushed and its history is kept for ever, so no likely secret enters it."""

from __future__ import annotations

from ...core import redact
from ...core.errors import Error
from ...core.redact import Certainty

MAX_TITLE = 256
MAX_BODY = 256 * 1024
_MOST_LINES_NAMED = 10


def normalised(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\0", "")


def cleaned(text: str) -> str:
    """Text that was written on this machine."""
    return redact.protect(normalised(text))


def cleaned_everywhere(text: str) -> str:
    """Text that other clones clean too. Were this machine's variables to count, they would each store another text."""
    return redact.protect(normalised(text), with_environment=False)


def cleaned_line(text: str) -> str:
    return cleaned(" ".join(text.split()))


def checked_text(text: str, what: str) -> str:
    if len(text) > MAX_BODY:
        raise Error(f"The {what} is longer than the limit of {MAX_BODY:,} characters.")
    return cleaned(text)


def about_secrets(text: str, what: str, *, with_environment: bool = True) -> list[str]:
    """A remark on where cleaning changes the text, if it does. `what` is the field, as in "the body"."""
    text = normalised(text)
    spans = redact.find(text, Certainty.DOUBTFUL, with_environment=with_environment)
    numbers = list(dict.fromkeys(lines[0] for lines in redact.lines_of(text, spans)))
    if not numbers:
        return []
    named = ", ".join(map(str, numbers[:_MOST_LINES_NAMED]))
    if len(numbers) > _MOST_LINES_NAMED:
        named += f" and {len(numbers) - _MOST_LINES_NAMED:,} more"
    place = f"line {named}" if len(numbers) == 1 else f"lines {named}"
    return [f"what looks like a secret in {place} of {what} is stored as {redact.MARK}"]


def as_unicode(text: str) -> str:
    """Bytes that are not valid text are read as stand-ins, which JSON cannot hold."""
    return text.encode("utf-8", "replace").decode()
