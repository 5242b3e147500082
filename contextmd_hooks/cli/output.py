"""Printing. Text from files and users is never read as markup, and cannot steer the terminal."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import click

from ..core import fastjson, paths, process_info
from .options import level

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def project() -> str:
    """The root of the project that the command was run in."""
    return paths.find_project(os.getcwd())


def is_attended() -> bool:
    """Whether a person is at the terminal, and can be asked something."""
    return level() >= 0 and os.isatty(0) and sys.stdout.isatty() and process_info.owns_terminal()


def plain(text: object) -> str:
    """Without control characters, other than tabs and newlines."""
    return _CONTROL.sub("", str(text))


def show(text: object = "", colour: str | None = None, bold: bool | None = None) -> None:
    """A result."""
    if os.environ.get("NO_COLOR"):
        colour = None
    click.secho(plain(text), fg=colour, bold=bold)


def say(text: object = "", colour: str | None = None) -> None:
    """A confirmation or progress note, which -q drops."""
    if level() >= 0:
        show(text, colour)


def warn(text: str) -> None:
    click.echo(f"warning: {plain(text)}", err=True)


def show_json(value: object) -> None:
    import orjson  # slow to load, and needed only with --json

    try:
        click.echo(orjson.dumps(value, option=orjson.OPT_INDENT_2))
    except TypeError:  # a file name or stored text that is not valid Unicode
        click.echo(fastjson.dumps(value))


def show_patch(make_patch: Callable[..., bytes]) -> None:
    """In colour on a terminal, and otherwise as `git apply` takes it. `make_patch` is given options for git."""
    if not sys.stdout.isatty():
        click.echo(make_patch("--binary"), nl=False)
        return
    for line in plain(make_patch().decode("utf-8", "replace")).removesuffix("\n").split("\n"):
        show(line, _DIFF_COLOURS.get(line[:1]), bold=line.startswith("diff "))


def in_words(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "-"
    return "-" if value is None else str(value)


def show_fields(fields: Mapping[str, object]) -> None:
    width = max(map(len, fields), default=0) + 2
    for name, value in fields.items():
        label = name.replace("_", " ").ljust(width)
        show(f"  {label}{in_words(value)}")


class Indented(NamedTuple):
    """A table's cell that keeps the spaces before its text."""

    indent: str
    text: str


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, one row to a line, so that the output also suits grep."""
    from rich.cells import cell_len  # slow to load, and needed only for tables

    all_rows = [list(headers)]
    for row in rows:
        all_rows.append([_one_line(cell) for cell in row])

    widths = []
    for column in range(len(headers)):
        widths.append(max(cell_len(row[column]) for row in all_rows))

    lines = []
    for cells in all_rows:
        # Not ljust, which counts characters: a wide one takes two columns.
        padded = [cell + " " * (width - cell_len(cell)) for cell, width in zip(cells, widths)]
        lines.append("  ".join(padded).rstrip())
    show(lines[0], bold=True)
    show("\n".join(lines[1:]))


def _one_line(value: object) -> str:
    if isinstance(value, Indented):
        return value.indent + _one_line(value.text)
    return " ".join(plain(value).split())
