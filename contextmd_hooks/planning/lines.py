"""What each line of a Markdown file is: front matter, code, a comment or text, and whether it is archived."""

from __future__ import annotations

import re

from ..core import front_matter

# Kinds of line
FRONT = "front matter"
CODE = "code"
COMMENT = "comment"
TEXT = "text"

_FENCE = re.compile(r"[ \t]*(?:[-*+] +)?(`{3,}(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r" {0,3}(?P<marks>#{1,6})(?:[ \t\xa0]+|$|(?<=##)(?=[^#]))(?P<title>.*)")
_ARCHIVE = re.compile(r"\b(?:archived?|archives|history|previous|earlier|older|old|past|superseded)\b", re.IGNORECASE)
_RULE = re.compile(r" {0,3}([-*_])(?: *\1){2,}\s*$")


class Line:
    """Everything but `text` and `ending` is filled in by `classify`."""

    def __init__(self, text: str, ending: str) -> None:
        self.text = text
        self.ending = ending
        self.kind = TEXT
        # The heading's level and title, if the line is one.
        self.level = 0
        self.title = ""
        # Inside <details>, where shipped work is kept.
        self.folded = False
        # Folded, or under a heading such as "Archive".
        self.archived = False

    @property
    def is_blank(self) -> bool:
        return not self.text.strip()

    @property
    def is_rule(self) -> bool:
        return self.kind == TEXT and bool(_RULE.match(self.text))

    @property
    def is_live(self) -> bool:
        """Whether it is ordinary text that still applies."""
        return self.kind == TEXT and not self.archived


def classify(lines: list[Line]) -> str:
    """Fill in each line. Returns the mark that would close a code block or comment that is left open, or ""."""
    front_end = front_matter.line_count(line.text for line in lines)
    blocks = _OpenBlocks()
    archives = _OpenArchives()

    for index, line in enumerate(lines):
        line.kind = FRONT if index < front_end else blocks.kind_of(line.text)
        _read_heading(line)
        archives.mark(line)
    return blocks.closing_mark()


def _read_heading(line: Line) -> None:
    line.level = 0
    line.title = ""
    if line.kind != TEXT or "#" not in line.text:
        return
    heading = _HEADING.match(line.text)
    if heading:
        line.level = len(heading["marks"])
        line.title = heading["title"].strip().rstrip("#").strip()


class _OpenBlocks:
    """Follows code blocks and comments. Give it the lines in order."""

    def __init__(self) -> None:
        self._fence = ""
        self._in_comment = False

    def kind_of(self, text: str) -> str:
        stripped = text.strip()
        if self._fence:
            if self._closes_fence(stripped):
                self._fence = ""
            return CODE

        if self._in_comment or stripped.startswith("<!--"):
            self._in_comment = "-->" not in stripped
            return COMMENT

        # Looking for the marks first spares most lines the slower pattern.
        if "```" in stripped or "~~~" in stripped:
            opening = _FENCE.match(text)
            if opening:
                self._fence = opening[1]
                return CODE
        return TEXT

    def _closes_fence(self, stripped: str) -> bool:
        has_only_marks = not stripped.strip(self._fence[0])
        return has_only_marks and stripped.startswith(self._fence)

    def closing_mark(self) -> str:
        return "-->" if self._in_comment else self._fence


class _OpenArchives:
    """Follows <details> elements and sections such as "Archive". Give it the lines in order."""

    def __init__(self) -> None:
        self._details_depth = 0
        # The level of the archive's heading, or 0 outside one.
        self._archive_level = 0

    def mark(self, line: Line) -> None:
        if line.level:
            self._enter_section(line)
        if line.kind == TEXT and line.text.lstrip().startswith("<"):
            self._details_depth += line.text.lower().count("<details")

        line.folded = self._details_depth > 0
        line.archived = line.folded or self._archive_level > 0

        # Counted last, because the line that closes the element is still inside it.
        if line.folded and line.kind == TEXT:
            closed = line.text.lower().count("</details")
            self._details_depth = max(self._details_depth - closed, 0)

    def _enter_section(self, heading: Line) -> None:
        is_inside_archive = 0 < self._archive_level < heading.level
        if is_inside_archive:
            return
        # A level 1 heading is the project's name, so a word such as "History" in it means nothing.
        starts_archive = heading.level > 1 and _ARCHIVE.search(heading.title)
        self._archive_level = heading.level if starts_archive else 0
