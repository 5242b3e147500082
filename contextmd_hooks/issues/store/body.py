"""Reading an issue's Markdown body, as people and GitHub's forms write it."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

from . import issue_numbers

REFERENCES = "references"
DOCUMENTATION = "documentation"
DEPENDENCIES = "dependencies"
CRITERIA = "criteria"
BLOCKERS = "blockers"

_TITLES = {
    REFERENCES: r"(?:code |file )?references?|(?:relevant |affected |code )?files(?: to (?:change|modify))?",
    DOCUMENTATION: r"(?:related |design )?(?:documentation|docs)(?: links?)?",
    DEPENDENCIES: r"dependenc(?:y|ies)|depends on|blocked by",
    CRITERIA: r"acceptance(?: criteri(?:a|on))?|done when|definition of done",
    BLOCKERS: r"blockers?",
}
_SECTIONS_WITH_CODE = (REFERENCES, CRITERIA)
_BULLET = re.compile(r"(?P<indent>\s*)(?:[-*+•–]|\d{1,3}[.)])\s+(?:\[(?P<tick>[ xX]?)\]\s*)?(?P<text>.*)")
# "**References:** text" or "References: text".
_LABEL = re.compile(
    r"(?:\*\*|__)(?P<bold>[^*_:]{1,60}):?(?:\*\*|__):?(?P<after_bold>.*)"
    r"|(?P<plain>[A-Za-z][A-Za-z ]{1,40}):(?P<after_plain>.*)"
)
# A label ranks below all six levels of heading.
_LABEL_DEPTH = 7
_NOTHING = re.compile(
    r"[\s*_.-]*$|[\s*_-]*(?:(?:none|n/?a|no response|nothing|no \w{1,40})[\s*_.-]*$|(?:none|n/a)\b(?! of\b))",
    re.IGNORECASE,
)
_NOT_PATHS = ("e.g", "i.e", "and/or")


@dataclass
class Entry:
    """One item of a list or row of a table, with whatever is indented under it."""

    text: str
    ticked: bool = False


@dataclass
class Body:
    sections: dict[str, list[str]] = field(default_factory=dict)
    # The text outside code blocks and comments.
    prose: str = ""

    def text(self, name: str) -> str:
        return "\n".join(self.sections.get(name, [])).strip()

    def says_none(self, name: str) -> bool:
        """Whether a section is missing, is empty, or says something like "None"."""
        return bool(_NOTHING.match(self.text(name)))

    def entries(self, name: str) -> list[Entry]:
        """The items of a section's list. If it has no list, each line is one."""
        if self.says_none(name):
            return []
        lines = [line for line in self.sections[name] if line.strip()]
        if any(_BULLET.match(line) for line in lines):
            return _list_items(lines)
        return [Entry(line.strip()) for line in lines if re.search(r"\w", line)]

    def dependencies(self) -> dict[int, str]:
        """Each issue number that this depends on, with the words that describe it."""
        found: dict[int, str] = {}
        if not self.says_none(DEPENDENCIES):
            found = issue_numbers.listed_dependencies(self.sections[DEPENDENCIES])
        for number in issue_numbers.mentioned_dependencies(self.prose):
            found.setdefault(number, "")
        return found


def _list_items(lines: list[str]) -> list[Entry]:
    entries: list[Entry] = []
    indent = 0
    for line in lines:
        bullet = _BULLET.match(line)
        if bullet and (not entries or len(bullet["indent"]) <= indent):
            indent = len(bullet["indent"])
            entries.append(Entry(bullet["text"].strip(), ticked=bullet["tick"] in ("x", "X")))
        elif entries:
            entries[-1].text += "\n" + line.strip()
    return [entry for entry in entries if entry.text]


class _Heading(NamedTuple):
    depth: int
    # The section that its title names; empty for any other title.
    section: str
    # What follows a label on its line.
    rest: str = ""


class _Outline(NamedTuple):
    """What the Markdown parser found, by line number."""

    headings: dict[int, _Heading]
    # The lines of fenced code, and the underlines of headings.
    code_lines: set[int]


def parse(text: str) -> Body:
    without_comments = re.sub(r"<!--.*?(?:-->|\Z)", "", text, flags=re.DOTALL)
    lines = re.split(r"\r\n?|\n", without_comments.replace("\xa0", " "))
    outline = _outline(lines)
    prose = "\n".join(line for number, line in enumerate(lines) if number not in outline.code_lines)
    return Body(_sections(lines, outline), prose)


def _outline(lines: list[str]) -> _Outline:
    from markdown_it import MarkdownIt  # slow to import, and most commands read no body

    outline = _Outline({}, set())
    tokens = MarkdownIt("commonmark").disable("inline").parse("\n".join(lines))
    for index, token in enumerate(tokens):
        if not token.map:
            continue
        start, end = token.map
        if token.type == "fence":
            outline.code_lines.update(range(start, end))
        elif token.type == "heading_open":
            title = tokens[index + 1].content
            if "\n" not in title:  # Markdown also takes a whole paragraph above a rule for a heading
                outline.headings[start] = _Heading(int(token.tag[1]), _section_named(title))
                outline.code_lines.update(range(start + 1, end))
    return outline


def _sections(lines: list[str], outline: _Outline) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    current = _Heading(depth=0, section="")
    for number, line in enumerate(lines):
        is_code = number in outline.code_lines
        heading = outline.headings.get(number)
        if heading is None and not is_code:
            heading = _informal_heading(line, current.depth)
        # Any other heading is a subheading, and part of the section that it stands in.
        if heading and (heading.section or heading.depth <= current.depth):
            current = heading
            if heading.section:
                sections.setdefault(heading.section, []).append(heading.rest.strip())
        elif _belongs_in(current.section, line, is_code):
            sections[current.section].append(line)
    return sections


def _informal_heading(line: str, current_depth: int) -> _Heading | None:
    """A heading that Markdown does not see as one: "##Title" with no space, or a label."""
    unspaced = re.match(r"(#{2,6})([A-Za-z].*)", line)
    if unspaced:
        return _Heading(len(unspaced[1]), _section_named(unspaced[2]))
    label = _LABEL.fullmatch(line.rstrip())
    if not label:
        return None
    if label["bold"]:
        heading = _Heading(_LABEL_DEPTH, _section_named(label["bold"]), label["after_bold"])
    else:
        heading = _Heading(_LABEL_DEPTH, _section_named(label["plain"]), label["after_plain"])
    if heading.section:
        return heading
    # "Provides:" or "Note:" does not end a section. A bold label on a line of its own ends one that a label began.
    stands_alone = label["bold"] and not heading.rest.strip() and not issue_numbers.NUMBER.search(line)
    if stands_alone and current_depth == _LABEL_DEPTH:
        return heading
    return None


def _belongs_in(section: str, line: str, is_code: bool) -> bool:
    if not is_code:
        return bool(section)
    is_fence = line.lstrip().startswith(("```", "~~~"))
    return section in _SECTIONS_WITH_CODE and not is_fence


def _section_named(title: str) -> str:
    lowered = unicodedata.normalize("NFKC", title).lower()
    before_brackets = re.sub(r"\(.*", "", lowered)
    words = " ".join(re.findall(r"[a-z]+", before_brackets))
    for section, pattern in _TITLES.items():
        if re.fullmatch(pattern, words):
            return section
    return ""


def paths_in(entry: str) -> list[str]:
    """The files or addresses that an entry names: its links, else its code spans, else its path-like words."""
    candidates = _links_in(entry) or _leading_names(entry)
    # "`parse` in `app.py`" names one file, but "`Makefile`" alone names one too.
    names = [name for name in candidates if _looks_like_path(name)] or candidates
    if not names:
        names = _first_span_with_slash(entry)
    paths = []
    for name in names:
        path = _without_position(name)
        if path and not path.endswith(")"):  # a call, such as `parse()`
            paths.append(path.replace("\\", "/").removeprefix("./"))
    return paths


def _links_in(entry: str) -> list[str]:
    markdown_links = re.findall(r"\]\(<?([^)\s>]+)", entry)
    return markdown_links or re.findall(r"https?://[^\s)>]+", entry)


def _code_spans(text: str) -> list[str]:
    return re.findall(r"`([^`]+)`", text)


def _leading_names(entry: str) -> list[str]:
    """What an entry names before the dash, colon or bracket that begins its explanation."""
    first_line = entry.split("\n")[0]
    lead = re.split(r"\s[-–—:]\s|:\s|\s\(", first_line, maxsplit=1)[0]
    spans = _code_spans(lead)
    if spans:
        return spans
    return [word for word in re.split(r"[\s,;]+", lead) if _looks_like_path(word)]


def _first_span_with_slash(entry: str) -> list[str]:
    for span in _code_spans(entry):
        if "/" in span:
            return [span]
    return []


def _without_position(name: str) -> str:
    """A path without the punctuation around it, or a `:12`, `::test`, `#anchor` or `:symbol` after it."""
    bare = name.strip("*\"'“”").rstrip(".,:")
    return re.sub(r"(?::\d[\d,:-]*|::.*|#.*|:[A-Za-z_][\w.]*)$", "", bare)


def _looks_like_path(word: str) -> bool:
    has_slash_or_extension = re.search(r"[/\\]|\w\.[A-Za-z]\w{0,9}\b", word)
    return bool(has_slash_or_extension) and word.lower().rstrip(".,") not in _NOT_PATHS
