"""`--body` and `--body-file`."""

from __future__ import annotations

from typing import BinaryIO

import click

from ...core import files
from ...issues.store import texts
from ..output import warn

# A character takes up to four bytes. The rest is room for a byte order mark, and for one character too many.
_MAX_BODY_BYTES = texts.MAX_BODY * 4 + 8

body_option = click.option("--body", metavar="TEXT", help="Markdown.")
body_file_option = click.option(
    "--body-file", type=click.File("rb"), metavar="FILE", help="Read the body from FILE, or - for standard input."
)


def read_body(body: str | None, body_file: BinaryIO | None) -> str | None:
    if body is not None and body_file:
        raise click.UsageError("Give --body or --body-file, not both.")
    if body_file:
        body = files.decode(body_file.read(_MAX_BODY_BYTES), body_file.name)
    return body


def read_comment(body: str | None, body_file: BinaryIO | None) -> str:
    comment = read_body(body, body_file) or ""
    warn_of_secrets(texts.about_secrets(comment, "the comment"))
    return comment


def warn_of_secrets(remarks: list[str]) -> None:
    for remark in remarks:
        warn(f"{remark}.")
