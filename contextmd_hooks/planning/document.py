"""A Markdown file as lines that can be edited one by one, leaving every other byte alone."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..core import files, front_matter, paths
from ..core.errors import Error
from ..core.locks import Lock

FRONT, CODE, COMMENT, TEXT = "front matter", "code", "comment", "text"
MAX_BYTES = 8 * 1024 * 1024
MAX_LINES = 200_000
_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")
_FENCE = re.compile(r"[ \t]*(?:[-*+] +)?(`{3,}(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t\xa0]+|$|(?<=##)(?=[^#]))(.*)")
_ARCHIVE = re.compile(r"\b(?:archived?|archives|history|previous|earlier|older|old|past|superseded)\b", re.IGNORECASE)
_RULE = re.compile(r" {0,3}([-*_])(?: *\1){2,}\s*$")


@dataclass
class Line:
    text: str
    ending: str
    kind: str = TEXT
    # The heading's level and title, if the line is one.
    level: int = 0
    title: str = ""
    # Inside <details>, where shipped work is kept.
    folded: bool = False
    # That, or under a heading such as "Archive".
    archived: bool = False

    @property
    def is_rule(self) -> bool:
        return self.kind == TEXT and bool(_RULE.match(self.text))


class Document:
    def __init__(self, data: bytes, path: str = "") -> None:
        self.path = path
        self._encoding = files.encoding_of(data)
        self._errors = "surrogatepass" if "16" in self._encoding else "surrogateescape"
        try:
            content = data.decode(self._encoding, self._errors)
        except UnicodeDecodeError:
            raise Error(f"{path} is not valid {self._encoding}.") from None
        self._bom = "\ufeff" if content.startswith("\ufeff") else ""
        if max(content.count("\n"), content.count("\r")) > MAX_LINES:
            raise Error(f"{path} has more than the limit of {MAX_LINES:,} lines.")
        self.lines = [Line(*pair) for pair in _LINE.findall(content[len(self._bom) :]) if any(pair)]
        self._classify()

    @classmethod
    def read(cls, path: str) -> Document:
        data = files.read_bytes(path, MAX_BYTES)
        if data is None:
            raise Error(f"{path} does not exist.", "context-md plan init")
        return cls(data, path)

    def to_bytes(self) -> bytes:
        content = self._bom + "".join(line.text + line.ending for line in self.lines)
        try:
            return content.encode(self._encoding, self._errors)
        except UnicodeEncodeError as error:
            raise Error(
                f"{self.path} is saved as {self._encoding}, which cannot hold {error.object[error.start]!r}.",
                "Save it as UTF-8.",
            ) from None

    def replace(self, start: int, end: int, texts: list[str]) -> None:
        """Put `texts` in place of lines `start` up to `end`, with the line ending used nearby."""
        nearby = (line.ending for line in (*self.lines[max(start - 1, 0) : end + 1], *self.lines[:1]))
        ending = next(filter(None, nearby), "\n")
        new = [Line(text, ending) for text in texts]
        if new and end > start:
            new[-1].ending = self.lines[end - 1].ending
        elif new and self.lines and start == len(self.lines) and not self.lines[-1].ending:
            new[-1].ending, self.lines[-1].ending = "", ending
        self.lines[start:end] = new
        self._classify()

    def append_block(self, texts: list[str]) -> None:
        """Add lines at the end, after a blank line and outside any code fence that was left open."""
        lead = [self._open_fence] if self._open_fence else []
        if self.lines and (lead or self.lines[-1].text.strip()):
            lead.append("")
        self.replace(len(self.lines), len(self.lines), lead + texts)

    def headings(self) -> Iterator[tuple[int, Line]]:
        return ((index, line) for index, line in enumerate(self.lines) if line.level)

    def is_table_header(self, index: int) -> bool:
        below = self.lines[index + 1].text if index + 1 < len(self.lines) else ""
        return "-" in below and "|" in below and not below.strip(" \t|:-")

    def quote(self, indexes: list[int]) -> str:
        return "\n".join(f"  line {index + 1}: {self.lines[index].text.strip()[:120]}" for index in indexes[:20])

    def section_end(self, index: int) -> int:
        """The index of the next heading that is not below the one at `index`."""
        level = self.lines[index].level
        following = range(index + 1, len(self.lines))
        return next((i for i in following if 0 < self.lines[i].level <= level), len(self.lines))

    def _classify(self) -> None:
        front_end = front_matter.line_count(line.text for line in self.lines)
        fence, in_comment, depth, archive_level = "", False, 0, 0
        for index, line in enumerate(self.lines):
            line.kind, line.level, line.title = TEXT, 0, ""
            stripped = line.text.strip()
            if index < front_end:
                line.kind = FRONT
            elif fence:
                line.kind = CODE
                if stripped.startswith(fence) and not stripped.strip(fence[0]):
                    fence = ""
            elif in_comment or stripped.startswith("<!--"):
                line.kind, in_comment = COMMENT, "-->" not in stripped
            elif ("```" in stripped or "~~~" in stripped) and (opened := _FENCE.match(line.text)):
                line.kind, fence = CODE, opened[1]
            elif stripped.startswith("#") and (heading := _HEADING.match(line.text)):
                line.level, line.title = len(heading[1]), heading[2].strip().rstrip("#").strip()
            lowered = stripped.lower() if line.kind == TEXT and stripped.startswith("<") else ""
            depth += lowered.count("<details")
            if line.level and (not archive_level or line.level <= archive_level):
                # The title is the project's name, whatever words that holds.
                archive_level = line.level if line.level > 1 and _ARCHIVE.search(line.title) else 0
            line.folded = depth > 0
            line.archived = line.folded or bool(archive_level)
            if depth and line.kind == TEXT:
                depth = max(depth - stripped.lower().count("</details"), 0)
        self._open_fence = fence or ("-->" if in_comment else "")


def normal_name(name: str) -> str:
    """`Stopped at`, `stopped_at` and `STOPPED  AT` are one field."""
    return " ".join(name.lower().replace("_", " ").replace("-", " ").split())


def reading(project: str, name: str) -> Document:
    return Document.read(os.path.join(project, paths.PLANNING, name))


@contextmanager
def locked(project: str) -> Iterator[str]:
    """The `.planning/` folder under its lock, which the hooks take too."""
    folder = os.path.join(project, paths.PLANNING)
    if not os.path.isdir(folder):
        raise Error(f"{folder} does not exist.", "context-md plan init")
    with Lock(folder, timeout=30):
        yield folder


@contextmanager
def editing(project: str, *parts: str) -> Iterator[Document]:
    """A file in `.planning/` under that folder's lock. It is written back only if it changed."""
    with locked(project) as folder:
        path = os.path.join(folder, *parts)
        if not (paths.inside(path, folder) or paths.inside(path, project)):
            raise Error(f"{path} is a link to a file outside the project, so it is not edited.")
        document = Document.read(path)
        before = document.to_bytes()
        yield document
        if (after := document.to_bytes()) != before:
            files.write_atomic(path, after)
