"""The `#N` references in an issue's text: finding those that are dependencies, and rewriting them."""

from __future__ import annotations

import re

NUMBER = re.compile(r"(?<![\w/&])#(\d{1,9})\b")
# "Depends on #1 and #2" or "blocked by #3" in a sentence, unless it is negated.
_DEPENDENCY_PHRASE = re.compile(
    r"(?i)(?<!no longer )(?<!not )(?<!n't )(?<!never )\b(?:depends on|blocked by):?((?:\s*(?:,|and|issues?)?\s*#\d{1,9}\b){1,50})"
)
# The words that describe a dependency: what it provides, how it is integrated, and how that is verified.
_DESCRIPTION_WORD = r"(?:provide|integrat|verif)"
_MAX_DESCRIPTION_LINES = 50
_MAX_LINE_LENGTH = 2000
_MAX_DESCRIPTION_LENGTH = 10_000


def listed_dependencies(lines: list[str]) -> dict[int, str]:
    """Each issue number in the lines of a Dependencies section, with the words that describe it."""
    descriptions: dict[int, str] = {}
    current: list[int] = []
    table_header = ""
    lines_read = 0
    for line in lines:
        words = line
        named = _named_by(line, after_dependency=bool(current))
        if named:
            current = named
            lines_read = 0
            if table_header and _is_table_row(line):
                words = _with_column_names(line, table_header)
        elif _is_table_header(line):
            table_header = line
            current = []
        lines_read += 1
        if lines_read > _MAX_DESCRIPTION_LINES:
            continue
        for number in current:
            description = descriptions.get(number, "") + words[:_MAX_LINE_LENGTH] + "\n"
            descriptions[number] = description[:_MAX_DESCRIPTION_LENGTH]
    return descriptions


def _named_by(line: str, after_dependency: bool) -> list[int]:
    """The dependencies that a line introduces. A number inside a description is not one."""
    numbers = _numbers_in(line)
    if not numbers:
        return []
    # "Provides: the parser from #2" describes the dependency above it.
    if after_dependency and re.match(r"[\W\d]*" + _DESCRIPTION_WORD, line, re.IGNORECASE):
        return []
    # In "#1 provides the parser for #2", all that follows the first number describes it.
    if re.search(_DESCRIPTION_WORD, line, re.IGNORECASE) or _is_table_row(line):
        return [numbers[0]]
    return numbers


def _numbers_in(text: str) -> list[int]:
    return [int(number) for number in NUMBER.findall(text)]


def _is_table_row(line: str) -> bool:
    return line.lstrip().startswith("|")


def _is_table_header(line: str) -> bool:
    return _is_table_row(line) and "provide" in line.lower() and "verif" in line.lower()


def _with_column_names(row: str, header: str) -> str:
    cells = zip(header.split("|"), row.split("|"))
    return "\n".join(f"{name}: {cell}" for name, cell in cells)


def mentioned_dependencies(prose: str) -> list[int]:
    """The numbers that a sentence names as dependencies, outside code spans."""
    without_code = re.sub(r"`[^`\n]*`", "", prose)
    numbers = []
    for phrase in _DEPENDENCY_PHRASE.findall(without_code):
        numbers += _numbers_in(phrase)
    return numbers


def renumbered(text: str, numbers: dict[int, int]) -> str:
    """The text with each `#N` that is a key of `numbers` replaced by its value."""
    return NUMBER.sub(lambda match: f"#{numbers.get(int(match[1]), match[1])}", text)
