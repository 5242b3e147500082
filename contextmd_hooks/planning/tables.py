"""The rows of a Markdown file's tables, read and edited by the names of their columns."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from .document import Document
from .lines import TEXT, Line

_BETWEEN_CELLS = re.compile(r"(?<!\\)\|")


class Row(NamedTuple):
    line: Line
    # The table's column names, in lower case. The first is empty: it stands for what comes before the first `|`.
    columns: list[str]

    def get(self, column: str) -> str:
        """Nothing if the table has no such column."""
        if column not in self.columns:
            return ""
        return cells(self.line.text)[self.columns.index(column)]

    def put(self, column: str, value: str) -> None:
        """In a table that is padded to line up, the cell keeps its width."""
        parts = _BETWEEN_CELLS.split(self.line.text)
        index = self.columns.index(column)
        is_padded = parts[index].endswith("  ")
        width = len(parts[index]) if is_padded else 0
        parts[index] = f" {value} ".ljust(width)
        self.line.text = "|".join(parts)


def is_row(text: str) -> bool:
    return text.lstrip().startswith("|")


def cells(text: str) -> list[str]:
    return [cell.strip(" \t\xa0*") for cell in _BETWEEN_CELLS.split(text)]


def rows(document: Document) -> Iterator[Row]:
    """Every row that has a cell for each column of its table."""
    columns: list[str] = []
    for index, line in enumerate(document.lines):
        if line.kind != TEXT or not is_row(line.text):
            continue
        if document.is_table_header(index):
            columns = cells(line.text.lower())
        elif len(cells(line.text)) == len(columns):
            yield Row(line, columns)
