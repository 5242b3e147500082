"""The fields of STATE.md, each read and edited in the style that it was written in.

A field stands in the body, in the front matter, or in both. The one in the front matter is called its twin.
"""

from __future__ import annotations

from typing import NamedTuple

from ..core.errors import Error
from . import field_lines, names, yaml_values
from .document import Document
from .field_lines import FieldLine
from .lines import TEXT
from .yaml_values import Scalar


class _BodyField(NamedTuple):
    line_index: int
    line: FieldLine


class _Places(NamedTuple):
    """At least one of the two is set."""

    body: _BodyField | None
    twin: Scalar | None


def exists(document: Document, name: str) -> bool:
    return in_text(document, name) or bool(yaml_values.find(document, name))


def in_text(document: Document, name: str) -> bool:
    return bool(_only_live(document, _in_body(document, name)))


def get(document: Document, name: str) -> str:
    body, twin = _locate(document, name)
    if body:
        return body.line.value
    return twin.value if twin else ""


def find(document: Document, *candidates: str) -> str | None:
    """The value of the first of these fields that stands exactly once."""
    for name in candidates:
        try:
            return get(document, name)
        except Error:
            continue
    return None


def put(document: Document, name: str, value: str, twin_value: str | None = None) -> None:
    """`twin_value` is the same value in the form that the front matter needs."""
    body, twin = _locate(document, name)
    if twin_value is None:
        twin_value = value
    # The body comes first, because rewriting the twin can move the lines below it.
    if body:
        document.replace_line(body.line_index, body.line.with_value(value))
    if twin and twin.value != twin_value:
        yaml_values.write(document, twin, twin_value)

    read_back = Document(document.to_bytes())
    expected = value if body else twin_value
    if find(read_back, name) != expected:
        raise Error(f"That value cannot be stored in {name!r} so that it reads back the same.")


def _locate(document: Document, name: str) -> _Places:
    """The one live field of this name, and its twin. A missing or repeated field is an error."""
    everywhere = _in_body(document, name)
    live = _only_live(document, everywhere)
    twins = yaml_values.find(document, name)

    if len(live) > 1:
        raise _repeated(document, name, [field.line_index for field in live])
    if len(twins) > 1:
        raise _repeated(document, name, [twin.start for twin in twins])
    if not live and not twins:
        raise _missing(document, name, [field.line_index for field in everywhere])
    return _Places(body=live[0] if live else None, twin=twins[0] if twins else None)


def _in_body(document: Document, name: str) -> list[_BodyField]:
    """Every line that looks like this field, even in code or an archive."""
    wanted = names.field_name(name)
    first_word = wanted.partition(" ")[0]
    found = []
    for index, line in enumerate(document.lines):
        # Looking for the first word spares most lines the slower parse.
        if line.level or first_word not in line.text.lower():
            continue
        parsed = field_lines.parse(line.text)
        if not parsed or parsed.name != wanted:
            continue
        if parsed.in_table and document.is_table_header(index):
            continue
        found.append(_BodyField(index, parsed))
    return found


def _only_live(document: Document, found: list[_BodyField]) -> list[_BodyField]:
    """Those outside code and archives. A footer counts only if there is nothing else."""
    live = [field for field in found if document.lines[field.line_index].is_live]
    without_footers = [field for field in live if not field.line.is_footer]
    return without_footers or live


def _repeated(document: Document, name: str, indexes: list[int]) -> Error:
    fact = f"{name!r} stands more than once in {document.path}:\n{document.quote(indexes)}"
    return Error(fact, "Remove or rename all but one.")


def _missing(document: Document, name: str, ignored_indexes: list[int]) -> Error:
    fact = f"{document.path} has no field {name!r}"
    if ignored_indexes:
        fact += f", other than in code or an archive:\n{document.quote(ignored_indexes)}"
    else:
        fact += "."
    examples = ", ".join(_field_names(document)[:15]) or "none"
    return Error(fact, f"Its fields include: {examples}")


def _field_names(document: Document) -> list[str]:
    """The names near the top of the file, as they are written, each once."""
    found = []
    for line in document.lines[:500]:
        if line.kind != TEXT:
            continue
        parsed = field_lines.parse(line.text)
        if parsed and not parsed.in_table:
            found.append(parsed.written_name)
    return list(dict.fromkeys(found))
