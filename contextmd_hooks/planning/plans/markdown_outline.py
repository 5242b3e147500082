"""Where a Markdown plan has its headings and boxes. Lines are counted from 0."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ...core import front_matter
from .markdown_words import BOX

# A line such as "**Acceptance criteria:**" heads the list below it, and ranks below every heading.
LABEL_LEVEL = 7

_UNSPACED_HEADING = re.compile(r"^(#{2,6})(?=[^#\s])")
_FENCE = re.compile(r"\s*```\s*(?P<language>[\w+#-]*)\s*")
_TAG_ALONE = re.compile(r"\s*(?:</?(?!pre|code)[A-Za-z][^<>]*>\s*|<summary>.*</summary>\s*)+")
_LONGEST_LABEL = 80
# The parser drops the rest of the file at this depth. Each list takes two levels, and its default is 20.
_DEEPEST = 200


@dataclass(eq=False)
class Heading:
    level: int
    title: str
    start: int
    # The line after its section.
    end: int


@dataclass
class Box:
    start: int
    # The line after all that is indented under it.
    end: int
    match: re.Match[str]
    # The outermost comes first.
    headings: list[Heading]
    nested: list[Box] = field(default_factory=list)


class Outline:
    def __init__(self, lines: list[str]) -> None:
        self.headings: list[Heading] = []
        # Those that are inside no other box.
        self.boxes: list[Box] = []
        # The lines that look like a box and are probably meant as one, each with what Markdown takes it for.
        self.hidden: dict[int, str] = {}

        self._lines = lines
        self._open: list[Heading] = []
        self._quote_end = 0
        parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).disable(["inline", "reference"])
        tokens = parser.parse(_for_the_parser(lines))
        for index, token in enumerate(tokens):
            if token.map and token.map[0] >= self._quote_end:
                self._take(token, tokens[index + 1 : index + 4], *token.map)

    def _take(self, token: Token, following: list[Token], start: int, end: int) -> None:
        if token.type == "list_item_open":
            self._take_list_item(start, end)
        elif token.type == "blockquote_open":
            self._quote_end = end
        elif token.type == "heading_open" and not token.level:
            self._open_heading(int(token.tag[1]), following[0].content, start)
        elif token.type == "paragraph_open":
            self._take_paragraph(token, following, start, end)
        elif token.type == "code_block":
            self._note_hidden(start, end, "it is indented as far as code is")
        elif token.type == "fence" and _is_never_closed(token, self._lines[start + 1 : end]):
            self._note_hidden(start, end, f"the code block that opens in line {start + 1} is never closed")
        elif token.type == "html_block" and "<!--" in token.content and "-->" not in token.content:
            self._note_hidden(start, end, f"the comment that opens in line {start + 1} is never closed")
        elif token.type == "html_block" and "<!--" not in token.content:
            self._note_hidden(start, end, "it follows HTML with no blank line between")

    def _take_list_item(self, start: int, end: int) -> None:
        match = BOX.match(self._lines[start])
        if not match:
            return
        box = Box(start, end, match, list(self._open))
        if self._is_in_a_box(start):
            self.boxes[-1].nested.append(box)
        else:
            self.boxes.append(box)

    def _is_in_a_box(self, line: int) -> bool:
        return bool(self.boxes) and line < self.boxes[-1].end

    def _take_paragraph(self, token: Token, following: list[Token], start: int, end: int) -> None:
        self._note_hidden(start + 1, end, "it runs on from the text above it")
        if token.level:
            return
        self._close_headings(LABEL_LEVEL, start)
        last_line = self._lines[end - 1].strip()
        is_a_label = last_line.endswith((":", "**")) and len(last_line) <= _LONGEST_LABEL
        if is_a_label and following[-1].type.endswith("list_open"):
            self._open_heading(LABEL_LEVEL, last_line, end - 1)

    def _open_heading(self, level: int, title: str, start: int) -> None:
        self._close_headings(level, start)
        heading = Heading(level, " ".join(title.split()), start, len(self._lines))
        self._open.append(heading)
        self.headings.append(heading)

    def _close_headings(self, level: int, end: int) -> None:
        while self._open and self._open[-1].level >= level:
            self._open.pop().end = end

    def _note_hidden(self, start: int, end: int, why: str) -> None:
        if self._is_in_a_box(start) and "never closed" not in why:
            return  # it is part of that item's text in any case
        first = next((number for number in range(start, end) if BOX.match(self._lines[number])), None)
        if first is not None:
            self.hidden[first] = why


def _is_never_closed(fence: Token, lines_inside: list[str]) -> bool:
    return bool(lines_inside) and not lines_inside[-1].lstrip().startswith(fence.markup)


def _for_the_parser(lines: list[str]) -> str:
    """The same number of lines, less the front matter, and with common slips put right."""
    front_end = front_matter.line_count(lines)
    return "\n" * front_end + "\n".join(map(_as_meant, _without_inner_fences(lines[front_end:])))


def _without_inner_fences(lines: list[str]) -> Iterator[str]:
    """A block of Markdown often holds code in fences like its own. By the rules, the first of those would close it."""
    depth = 0
    for line in lines:
        fence = _FENCE.fullmatch(line) if "```" in line else None
        was_inside = depth > 0
        if fence and was_inside:
            depth += 1 if fence["language"] else -1
        elif fence and fence["language"] in ("markdown", "md"):
            depth = 1
        yield "" if fence and was_inside and depth else line


def _as_meant(line: str) -> str:
    line = line.replace("\xa0", " ")
    box = BOX.match(line)
    if box:
        return f"{box['bullet']} [ ] item"  # "-[ ]" lacks the space that would make it a list
    if line.startswith("##"):
        return _UNSPACED_HEADING.sub(r"\1 ", line)
    if line.startswith("<") and _TAG_ALONE.fullmatch(line):
        return ""  # it would hide the lines below it, as far as the next blank one
    return line
