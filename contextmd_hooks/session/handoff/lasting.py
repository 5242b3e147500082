"""What a reply or a summary adds to the notes file. It does no I/O."""

from __future__ import annotations

from ..words import markers
from . import headings, notes_file, prose
from .headings import Part

# With less to say than this, a reply is a passing remark.
_LEAST_FOR_NOTES = 6


def has_our_headings(reply: str) -> bool:
    """Away from a wrap-up, only our own wording counts. "Decision:" and "Next steps" turn up in any report."""
    lowered = reply.lower()
    return any(title.lower() in lowered for title in headings.LASTING)


def says_something(reply: str) -> bool:
    return prose.substance(markers.without_markers(reply)) >= _LEAST_FOR_NOTES


def under_the_headings(words: str) -> list[tuple[str, str]]:
    """The decisions and dead ends, each with its title."""
    parts = headings.split(markers.without_markers(words))
    return [(title, item) for title in headings.LASTING for item in headings.items(parts, title)]


def in_a_wrap_up(reply: str) -> list[tuple[str, str]]:
    """A reply to a wrap-up is kept whatever its form."""
    entries = under_the_headings(reply)
    parts = headings.split(markers.without_markers(reply))
    if any(part.heading in headings.LASTING for part in parts):
        others = [part for part in parts if part.heading == headings.ANOTHER]
    else:
        others = [part for part in parts if not _is_soon_out_of_date(part)]
    other = "\n".join(line for part in others for line in part.lines).strip()
    return [*entries, (notes_file.OTHER, other)] if says_something(other) else entries


def _is_soon_out_of_date(part: Part) -> bool:
    """Only a heading with a line to itself is trusted: "Remaining: …" may open a paragraph that says much more."""
    return part.heading in (headings.TASK, headings.NEXT) and not part.body[0]
