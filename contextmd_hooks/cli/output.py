"""Printing. Text from files and users is never read as markup, and cannot steer the terminal."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence

import click

from ..core import paths
from .options import level

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def project() -> str:
    return paths.find_project(os.getcwd())


def plain(text: object) -> str:
    return _CONTROL.sub("", str(text))


def show(text: object = "", colour: str | None = None, bold: bool | None = None) -> None:
    """A result."""
    click.secho(plain(text), fg=None if os.environ.get("NO_COLOR") else colour, bold=bold)


def say(text: object = "", colour: str | None = None) -> None:
    """A confirmation or progress note, which -q drops."""
    if level() >= 0:
        show(text, colour)


def warn(text: str) -> None:
    click.echo(f"warning: {plain(text)}", err=True)


def show_json(value: object) -> None:
    import orjson

    from ..core import fastjson

    try:
        click.echo(orjson.dumps(value, option=orjson.OPT_INDENT_2))
    except TypeError:  # a file name or stored text that is not valid Unicode
        click.echo(fastjson.dumps(value))


def in_words(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "-"
    return "-" if value is None else str(value)


def show_fields(fields: Mapping[str, object]) -> None:
    width = max(map(len, fields), default=0) + 2
    for name, value in fields.items():
        show(f"  {name.replace('_', ' '):<{width}}{in_words(value)}")


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, one row to a line, so that the output also suits grep."""
    from rich.cells import cell_len

    cells = [list(headers), *([" ".join(plain(cell).split()) for cell in row] for row in rows)]
    widths = [max(cell_len(row[column]) for row in cells) for column in range(len(headers))]
    lines = ["  ".join(c + " " * (w - cell_len(c)) for c, w in zip(row, widths)).rstrip() for row in cells]
    show(lines[0], bold=True)
    show("\n".join(lines[1:]))
