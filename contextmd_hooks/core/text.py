"""Fitting text to a size, and filling in the prompts in `prompts/`."""

from __future__ import annotations

import os

from . import paths

# Claude Code replaces a longer hook string with a short preview.
HOST_LIMIT = 10_000


def units(text: str) -> int:
    """Length as Claude Code counts it, in UTF-16 code units."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def head(text: str, limit: int) -> str:
    """The longest start of `text` within `limit` units."""
    text = text[: max(limit, 0)]
    while text and (extra := units(text) - limit) > 0:
        text = text[: -((extra + 1) // 2)]
    return text


def tail(text: str, limit: int) -> str:
    return head(text[: -limit - 1 : -1], limit)[::-1] if limit > 0 else ""


def clip(text: str, limit: int, keep_start: float = 0.7) -> str:
    """Shorten text to `limit` units by cutting out its middle."""
    if len(text) <= limit and units(text) <= limit:
        return text
    mark = "\n[… cut …]\n"
    room = max(limit - len(mark), 0)
    start = int(room * keep_start)
    return head(head(text, start) + mark + tail(text, room - start), limit)


def line(text: str, limit: int = 100) -> str:
    """Text as one short line that cannot steer a terminal."""
    flat = "".join(c for c in " ".join(text[: limit * 20].split()) if c.isprintable())
    return flat if len(flat) <= limit else flat[: limit - 1].rstrip() + "…"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('ch') else 's'}"


def prompt(name: str, /, **values: object) -> str:
    """Text for the model: `prompts/<name>.md` with its `{fields}` filled in."""
    with open(os.path.join(paths.PACKAGE, "prompts", name + ".md"), encoding="utf-8") as file:
        return file.read().format(**values).strip()


def estimate_tokens(text: str) -> int:
    """Roughly what a text adds to a model's context: four bytes to a token."""
    if text.isascii():
        return len(text) // 4
    return len(text.encode("utf-8", "replace")) // 4
