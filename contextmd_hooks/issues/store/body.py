"""Reading an issue's Markdown body, as people and GitHub's forms write it."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass, field

REFERENCES, DOCUMENTATION, DEPENDENCIES, CRITERIA, BLOCKERS = (
    "references",
    "documentation",
    "dependencies",
    "criteria",
    "blockers",
)
_TITLES = {
    REFERENCES: r"(?:code |file )?references?|(?:relevant |affected |code )?files(?: to (?:change|modify))?",
    DOCUMENTATION: r"(?:related |design )?(?:documentation|docs)(?: links?)?",
    DEPENDENCIES: r"dependenc(?:y|ies)|depends on|blocked by",
    CRITERIA: r"acceptance(?: criteri(?:a|on))?|done when|definition of done",
    BLOCKERS: r"blockers?",
}
_MAX_DESCRIPTION_LINES = 50
_BULLET = re.compile(r"(\s*)(?:[-*+•–]|\d{1,3}[.)])\s+(?:\[([ xX]?)\]\s*)?(.*)")
_LABEL = re.compile(r"(?:\*\*|__)([^*_:]{1,60}):?(?:\*\*|__):?(.*)|([A-Za-z][A-Za-z ]{1,40}):(.*)")
_NOTHING = re.compile(
    r"[\s*_.-]*$|[\s*_-]*(?:(?:none|n/?a|no response|nothing|no \w{1,40})[\s*_.-]*$|(?:none|n/a)\b(?! of\b))",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?<![\w/&])#(\d{1,9})\b")
_IN_PASSING = re.compile(
    r"(?i)(?<!no longer )(?<!not )(?<!n't )(?<!never )\b(?:depends on|blocked by):?((?:\s*(?:,|and|issues?)?\s*#\d{1,9}\b){1,50})"
)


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
        return bool(_NOTHING.match(self.text(name)))

    def entries(self, name: str) -> list[Entry]:
        entries: list[Entry] = []
        indent: int | None = None
        lines = [] if self.says_none(name) else [line for line in self.sections[name] if line.strip()]
        listed = any(_BULLET.match(line) for line in lines)
        for line in lines:
            bullet = _BULLET.match(line)
            if bullet and (indent is None or len(bullet[1]) <= indent):
                indent = len(bullet[1])
                entries.append(Entry(bullet[3].strip(), (bullet[2] or "").lower() == "x"))
            elif entries and listed:
                entries[-1].text += "\n" + line.strip()
            elif not listed and re.search(r"\w", line):
                entries.append(Entry(line.strip()))
        return [entry for entry in entries if entry.text]

    def dependencies(self) -> dict[int, str]:
        """Each issue number that this depends on, with the words that describe it."""
        found: dict[int, str] = {}
        current: list[int] = []
        header, described_lines = "", 0
        for line in [] if self.says_none(DEPENDENCIES) else self.sections[DEPENDENCIES]:
            numbers = [int(number) for number in _NUMBER.findall(line)]
            # "Provides: the parser from #2" describes the dependency above it; it is not another.
            if numbers and not (current and re.match(r"[\W\d]*(provide|integrat|verif)", line, re.IGNORECASE)):
                described = re.search(r"provide|integrat|verif", line, re.IGNORECASE) or line.lstrip().startswith("|")
                current, described_lines = numbers[:1] if described else numbers, 0
                if header and line.lstrip().startswith("|"):
                    line = "\n".join(f"{name}: {cell}" for name, cell in zip(header.split("|"), line.split("|")))  # noqa: PLW2901
            elif line.lstrip().startswith("|") and "provide" in line.lower() and "verif" in line.lower():
                header, current = line, []
            described_lines += 1
            for number in current if described_lines <= _MAX_DESCRIPTION_LINES else ():
                found[number] = (found.get(number, "") + line[:2000] + "\n")[:10_000]
        for mention in _IN_PASSING.findall(re.sub(r"`[^`\n]*`", "", self.prose)):
            for number in _NUMBER.findall(mention):
                found.setdefault(int(number), "")
        return found


def parse(text: str) -> Body:
    from markdown_it import MarkdownIt  # slow to import, and most commands read no body

    text = re.sub(r"<!--.*?(?:-->|\Z)", "", text, flags=re.DOTALL).replace("\xa0", " ")
    lines = re.split(r"\r\n?|\n", text)
    headings: dict[int, tuple[int, str]] = {}
    code: set[int] = set()
    tokens = MarkdownIt("commonmark").disable("inline").parse("\n".join(lines))
    for index, token in enumerate(tokens):
        if token.map and token.type == "heading_open" and "\n" not in tokens[index + 1].content:
            headings[token.map[0]] = int(token.tag[1]), tokens[index + 1].content
            code.update(range(token.map[0] + 1, token.map[1]))  # its underline
        elif token.map and token.type == "fence":
            code.update(range(*token.map))
    body = Body(prose="\n".join(line for number, line in enumerate(lines) if number not in code))
    current, level = "", 0
    for number, line in enumerate(lines):
        depth, title = headings.get(number, (0, ""))
        rest = ""
        if not depth and number not in code:
            if tight := re.match(r"(#{2,6})([A-Za-z].*)", line):
                depth, title = len(tight[1]), tight[2]
            elif label := _LABEL.fullmatch(line.rstrip()):
                name, rest = (label[1], label[2]) if label[1] else (label[3], label[4])
                # A label opens a section, but "Provides:" or "Note:" inside one does not end it.
                alone = label[1] and not rest.strip() and level == 7 and not _NUMBER.search(line)
                depth, title = (7, name) if alone or _section_named(name) else (0, "")
        if depth and ((named := _section_named(title)) or depth <= level):
            current, level = named, depth
            if current:
                body.sections.setdefault(current, []).append(rest.strip())
        elif current and (number not in code or (current in (REFERENCES, CRITERIA) and not _is_fence(line))):
            body.sections[current].append(line)
    return body


def _is_fence(line: str) -> bool:
    return line.lstrip().startswith(("```", "~~~"))


def _section_named(title: str) -> str:
    words = " ".join(re.findall(r"[a-z]+", re.sub(r"\(.*", "", unicodedata.normalize("NFKC", title).lower())))
    return next((name for name, pattern in _TITLES.items() if re.fullmatch(pattern, words)), "")


def paths_in(entry: str) -> list[str]:
    """The files or addresses that an entry names: its links, else its code spans, else its path-like words."""
    links = re.findall(r"\]\(<?([^)\s>]+)", entry) or re.findall(r"https?://[^\s)>]+", entry)
    lead = re.split(r"\s[-–—:]\s|:\s|\s\(", entry.split("\n")[0], maxsplit=1)[0]
    found = links or re.findall(r"`([^`]+)`", lead) or [word for word in re.split(r"[\s,;]+", lead) if _pathlike(word)]
    found = [word for word in found if _pathlike(word)] or found  # `parse` in `app.py` names one file
    found = found or [span for span in re.findall(r"`([^`]+)`", entry) if "/" in span][:1]
    cleaned = (
        re.sub(r"(?::\d[\d,:-]*|::.*|#.*|:[A-Za-z_][\w.]*)$", "", path.strip("*\"'“”").rstrip(".,:")) for path in found
    )
    return [path.replace("\\", "/").removeprefix("./") for path in cleaned if path and not path.endswith(")")]


def _pathlike(word: str) -> bool:
    return bool(re.search(r"[/\\]|\w\.[A-Za-z]\w{0,9}\b", word)) and word.lower().rstrip(".,") not in (
        "e.g",
        "i.e",
        "and/or",
    )


def renumbered(text: str, numbers: dict[int, int]) -> str:
    return _NUMBER.sub(lambda match: f"#{numbers.get(int(match[1]), match[1])}", text)
