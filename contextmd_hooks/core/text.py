"""Fitting text to a size, and filling in the prompts in `prompts/`."""

from __future__ import annotations

import os

from . import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_CUT_MARK = "\n[… cut …]\n"
# Text is broken between lines or words only if that wastes less than this.
MOST_WASTED = 500


def units(text: str) -> int:
    """Length in UTF-16 code units, which is how limits on a hook's answer are counted."""
    if text.isascii():
        return len(text)
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def without_surrogates(text: str) -> str:
    """With U+FFFD for each lone surrogate, which is no character: it is half of one, or a byte that was not decoded."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def head(text: str, limit: int) -> str:
    """The longest start of `text` within `limit` units."""
    text = text[: max(limit, 0)]
    while text:
        excess = units(text) - limit
        if excess <= 0:
            break
        # A character takes at most two units, so at least this many must go.
        characters = (excess + 1) // 2
        text = text[:-characters]
    return text


def tail(text: str, limit: int) -> str:
    """The longest end of `text` within `limit` units."""
    if limit <= 0:
        return ""
    backwards = text[-limit:][::-1]
    return head(backwards, limit)[::-1]


def clip(text: str, limit: int, keep_start: float = 0.7, mark: str = _CUT_MARK) -> str:
    """Shorten text to `limit` units by cutting out its middle. `keep_start` is the start's share of what is kept."""
    if len(text) <= limit and units(text) <= limit:
        return text
    room = max(limit - len(mark), 0)
    start_room = int(room * keep_start)
    clipped = head(text, start_room) + mark + tail(text, room - start_room)
    return head(clipped, limit)  # the limit may be shorter than the mark


def start_that_fits(content: str, room: int, boundaries: tuple[str, ...] = ("\n", " ")) -> str:
    """As much as fits in `room` units, broken after the first of `boundaries` that wastes little."""
    piece = head(content, room)
    if len(piece) == len(content):
        return piece
    for boundary in boundaries:
        position = piece.rfind(boundary)
        end = position + len(boundary)
        if position >= 0 and len(piece) - end < MOST_WASTED:
            return piece[:end]
    return piece


def line(text: str, limit: int = 100) -> str:
    """Text as one short line that cannot steer a terminal."""
    words = text[: limit * 20].split()  # cut first, as the text may be huge
    printable = "".join(filter(str.isprintable, " ".join(words)))
    if len(printable) <= limit:
        return printable
    return printable[: limit - 1].rstrip() + "…"


def plural(number: int, noun: str) -> str:
    """A number with its noun: "1 item", "1,200 items", "2 branches"."""
    if number == 1:
        return f"{number:,} {noun}"
    ending = "es" if noun.endswith(("ch", "x")) else "s"
    return f"{number:,} {noun}{ending}"


def size(byte_count: int) -> str:
    """As in "12 KB" or "1,250 MB". Anything at all is at least 1 KB."""
    if byte_count < 2**20:
        return f"{-(-byte_count // 2**10)} KB"
    return f"{byte_count / 2**20:,.0f} MB"


def prompt(name: str, /, **values: object) -> str:
    """Text for the model: `prompts/<name>.md` with its `{fields}` filled in."""
    with open(os.path.join(paths.PACKAGE, "prompts", name + ".md"), encoding="utf-8") as file:
        return file.read().format(**values).strip()


def estimate_tokens(text: str) -> int:
    """Roughly what a text adds to a model's context: four bytes to a token."""
    if text.isascii():
        return len(text) // 4
    return len(text.encode("utf-8", "replace")) // 4


def split_at_commas(values: Iterable[str]) -> list[str]:
    """The names in some values, each of which may hold several."""
    names = [" ".join(name.split()) for value in values for name in value.split(",")]
    return [name for name in names if name]
