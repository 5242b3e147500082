"""A Markdown file as lines that can be edited one by one, leaving every other byte alone."""

from __future__ import annotations

from collections.abc import Iterator

from ..core import files
from ..core.errors import Error
from ..core.exact_text import ExactText
from .lines import FRONT, Line, classify

MAX_BYTES = 8 * 1024 * 1024
MAX_LINES = 200_000


class Document:
    def __init__(self, data: bytes, path: str = "") -> None:
        self.path = path
        self._source = ExactText(data, path)
        content = self._source.content
        if max(content.count("\n"), content.count("\r")) > MAX_LINES:
            raise Error(f"{path} has more than the limit of {MAX_LINES:,} lines.")

        self.lines = [Line(text, ending) for text, ending in self._source.lines()]
        self._missing_closing_mark = classify(self.lines)

    @classmethod
    def read(cls, path: str) -> Document:
        data = files.read_bytes(path, MAX_BYTES)
        if data is None:
            raise Error(f"{path} does not exist.", "context-md plan init")
        return cls(data, path)

    def to_bytes(self) -> bytes:
        return self._source.encode("".join(line.text + line.ending for line in self.lines))

    def storable(self, addition: str) -> str:
        return self._source.storable(addition)

    def replace(self, start: int, end: int, texts: list[str]) -> None:
        """Put `texts` in place of lines `start` up to `end`, with the line ending used nearby."""
        ending = self._ending_near(start, end)
        new_lines = [Line(text, ending) for text in texts]

        # A file that does not end with a line break stays that way.
        if new_lines and end > start:
            new_lines[-1].ending = self.lines[end - 1].ending
        elif new_lines and start == len(self.lines) and self._lacks_final_line_break():
            self.lines[-1].ending = ending
            new_lines[-1].ending = ""

        self.lines[start:end] = new_lines
        self._missing_closing_mark = classify(self.lines)

    def _ending_near(self, start: int, end: int) -> str:
        nearby = self.lines[max(start - 1, 0) : end + 1]
        for line in nearby + self.lines[:1]:
            if line.ending:
                return line.ending
        return "\n"

    def _lacks_final_line_break(self) -> bool:
        return bool(self.lines) and not self.lines[-1].ending

    def replace_line(self, index: int, text: str) -> None:
        self.replace(index, index + 1, [text])

    def insert(self, index: int, texts: list[str]) -> None:
        self.replace(index, index, texts)

    def append_block(self, texts: list[str]) -> None:
        """Add lines at the end, after a blank line and outside any code block or comment that was left open."""
        if self._missing_closing_mark:
            texts = [self._missing_closing_mark, "", *texts]
        elif self.lines and not self.lines[-1].is_blank:
            texts = ["", *texts]
        self.insert(len(self.lines), texts)

    def front_matter(self) -> list[str]:
        """The file's first lines, up to but without the mark that closes the front matter. Empty if it has none."""
        texts = [line.text for line in self.lines if line.kind == FRONT]
        return texts[:-1]

    def headings(self) -> Iterator[tuple[int, Line]]:
        """Each heading with its index."""
        return ((index, line) for index, line in enumerate(self.lines) if line.level)

    def section_end(self, heading_index: int) -> int:
        """The index of the next heading that is not a subheading of this one."""
        level = self.lines[heading_index].level
        for index in range(heading_index + 1, len(self.lines)):
            if 0 < self.lines[index].level <= level:
                return index
        return len(self.lines)

    def next_heading_or_rule(self, start: int) -> int:
        """The index of the first heading or horizontal rule from `start` on, or else the number of lines."""
        for index in range(start, len(self.lines)):
            if self.lines[index].level or self.lines[index].is_rule:
                return index
        return len(self.lines)

    def is_table_header(self, index: int) -> bool:
        """Whether a line such as `|---|---|` comes next."""
        if index + 1 >= len(self.lines):
            return False
        below = self.lines[index + 1].text
        return "-" in below and "|" in below and not below.strip(" \t|:-")

    def quote(self, indexes: list[int]) -> str:
        """These lines with their numbers, for an error message."""
        return "\n".join(f"  line {index + 1}: {self.lines[index].text.strip()[:120]}" for index in indexes[:20])
