"""The body of a private key. Its BEGIN and END lines are no secret, and neither is what follows a key that was cut off."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from . import shapes
from .spans import Certainty, Span, Text, compiled

_MARKER = r"-{4,5}[ ]?(?P<side>BEGIN|END)[ ][A-Z0-9 ]{0,30}PRIVATE[ ]KEY[A-Z ]{0,10}-{4,5} | Private-Lines:[ ]\d{1,3}"
# What stands between two lines of a key in a string, in source code, in a quotation, a comment, a diff or a listing.
_GAP = r"""(?:
    (?:Proc-Type|DEK-Info|Version|Comment):[^\n\\\0]{0,80}
  | \\[nrt] | \\(?!/) | [\s"'`,>#*|.;→] | [+/]{1,3}(?=[\s"']|-----) | -(?!---) | \b[br](?=["']) | \d{1,6}(?=[\t→:|])
  | <br[ ]?/?> | &\#(?:10|13|xA|xD); | %0[AD]
){0,200}"""
# In a log, anything may stand before each line.
_LOG_PREFIX = r"\r?\n[^\n\0]{1,100}?[ \t](?=[A-Za-z0-9+/=]{1,76}\r?(?:\n|$))"
_BASE64 = r"(?:[A-Za-z0-9+/=]+|\\/)+"
_END = r"[^\n\0]{0,100}?-{4,5}[ ]?END[ ]"
_FULL_LINE = r"(?:(?<![A-Za-z0-9+/\\])|(?<=\\n))[A-Za-z0-9+/]{60}"

_SHORTEST_LINE = 20
_SHORTEST_FULL_LINE = 60
# An Ed25519 key has 64 characters.
_SHORTEST_KEY = 60
_LONGEST_KEY = 16_000


class _Line(NamedTuple):
    start: int
    end: int


def find(text: Text) -> Iterator[Span]:
    if "private key" not in text.lower and "private-lines" not in text.lower:
        return
    raw = text.raw
    searched_to = 0
    for marker in compiled(_MARKER).finditer(raw):
        if marker["side"] == "END":
            lines = _lines_before(raw, max(searched_to, marker.start() - _LONGEST_KEY), marker.start())
        else:
            lines = _lines_from(raw, marker.end())
        searched_to = max(searched_to, marker.end())
        if lines:
            searched_to = max(searched_to, lines[-1].end)
            is_in_a_diff = raw.endswith("+", 0, marker.start()) and raw.startswith("+", lines[0].start)
            yield Span(lines[0].start + is_in_a_diff, lines[-1].end, _certainty(lines))


def _certainty(lines: list[_Line]) -> Certainty:
    if sum(line.end - line.start for line in lines) < _SHORTEST_KEY:
        return Certainty.SURE
    return Certainty.UNMISTAKABLE


def _lines_from(raw: str, position: int) -> list[_Line]:
    lines: list[_Line] = []
    while line := _next_line(raw, position, is_first=not lines):
        lines.append(line)
        position = line.end
    return lines


def _next_line(raw: str, position: int, is_first: bool) -> _Line | None:
    line = _line_after(_GAP, raw, position)
    if line and _belongs(raw, line, _SHORTEST_LINE, may_be_last=not is_first):
        return line
    line = _line_after(_LOG_PREFIX, raw, position)
    if line and _belongs(raw, line, _SHORTEST_FULL_LINE, may_be_last=not is_first):
        return line
    return None


def _line_after(gap_pattern: str, raw: str, position: int) -> _Line | None:
    gap = compiled(gap_pattern).match(raw, position)
    run = gap and compiled(_BASE64).match(raw, gap.end())
    return _Line(*run.span()) if run else None


def _belongs(raw: str, line: _Line, shortest: int, may_be_last: bool) -> bool:
    content = raw[line.start : line.end]
    if len(content) >= shortest and _is_base64(content):
        return True
    if not may_be_last:
        return False
    is_padded = content.endswith("=") and not raw.startswith(('"', "'"), line.end)
    if is_padded or content.startswith("=") or _is_before_the_end(raw, line.end):
        return True
    return shapes.has_scattered_capitals(content)  # the key was cut off in this line


def _is_base64(content: str) -> bool:
    """And not a long word, a path, a digest or a row of x."""
    if shapes.is_hex(content) or not content.strip("xX"):
        return False
    return len(content) >= _SHORTEST_FULL_LINE or not shapes.is_made_of_words(content)


def _is_before_the_end(raw: str, position: int) -> bool:
    gap = compiled(_GAP).match(raw, position)
    after_gap = gap.end() if gap else position
    if raw.startswith("----", after_gap):
        return True
    return raw.startswith(("\n", "\r\n"), position) and bool(compiled(_END).match(raw, after_gap))


def _lines_before(raw: str, start: int, end_marker: int) -> list[_Line]:
    """Those of a key whose beginning was cut off."""
    start = max(start, raw.rfind("\0", start, end_marker))
    while first := compiled(_FULL_LINE).search(raw, start, end_marker):
        lines = _lines_from(raw, first.start())
        if lines and _is_before_the_end(raw, lines[-1].end):
            return lines
        start = lines[-1].end if lines else first.end()
    return []
