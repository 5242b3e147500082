"""Single values in YAML front matter, edited without rewriting the rest of it."""

from __future__ import annotations

import datetime
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

import yaml

from . import names
from .document import Document

_KEY = re.compile(r"""(?P<indent> *)["']?(?P<name>[\w][\w .-]{0,100}?)["']?[ \t]*:(?=\s|$)""")
_MAX_BRACKET_DEPTH = 50


class Scalar(NamedTuple):
    # Its lines in the document, from `start` up to `end`.
    start: int
    end: int
    # What stands before the value on its first line, and after it on its last.
    before: str
    after: str
    value: str
    # The quote or block mark that it is written with, if any.
    style: str


class _Key(NamedTuple):
    name: str
    indent: int
    line_index: int
    after_colon: int


def find(document: Document, name: str) -> list[Scalar]:
    """The scalars under a key; `a.b` is a nested one. Each is parsed alone, so that broken YAML elsewhere does no harm."""
    lines = document.front_matter()
    wanted = [names.field_name(part) for part in name.split(".")]
    found = []
    for key in _keys_at(lines, wanted):
        scalar = _read_scalar(lines, key)
        if scalar:
            found.append(scalar)
    return found


def get(document: Document, name: str) -> str:
    """The first value under a key, or nothing."""
    found = find(document, name)
    return found[0].value if found else ""


def _keys_at(lines: list[str], wanted: list[str]) -> Iterator[_Key]:
    """The keys whose own name and whose parents' names are `wanted`, outermost first."""
    path: list[_Key] = []
    for index, line in enumerate(lines):
        match = _KEY.match(line)
        if not match:
            continue
        key = _Key(names.field_name(match["name"]), len(match["indent"]), index, match.end())
        path = [parent for parent in path if parent.indent < key.indent]
        path.append(key)
        if [step.name for step in path] == wanted:
            yield key


def _entry_end(lines: list[str], key: _Key) -> int:
    """The index after the last line of the key's value."""
    deeper = " " * (key.indent + 1)
    list_item = " " * key.indent + "- "
    end = key.line_index + 1
    for index in range(key.line_index + 1, len(lines)):
        if not lines[index].strip():
            continue
        if not lines[index].startswith((deeper, list_item)):
            break
        end = index + 1
    return end


def _read_scalar(lines: list[str], key: _Key) -> Scalar | None:
    """None if the value is a list or a mapping."""
    start = key.line_index
    end = _entry_end(lines, key)
    entry = "\n".join(lines[start:end])
    if _is_too_nested(entry):
        return None

    rest = lines[start][key.after_colon :]
    gap = rest.removesuffix(rest.lstrip()) or " "
    before = lines[start][: key.after_colon] + gap
    try:
        mapping = next(yaml.compose_all(entry, yaml.SafeLoader))
        node = mapping.value[0][1]
    except (yaml.YAMLError, RecursionError, IndexError, TypeError):
        # People write lines such as `a: b: c`, which are not YAML. The rest of the line is taken as the value.
        return Scalar(start, start + 1, before, after="", value=rest.strip(), style="")
    if not isinstance(node, yaml.ScalarNode) or node.end_mark is None:
        return None

    after = entry[node.end_mark.index :].partition("\n")[0]
    is_block = node.style in ("|", ">")
    value = node.value.rstrip("\n") if is_block else node.value
    return Scalar(start, end, before, after, value, style=node.style or "")


def _is_too_nested(text: str) -> bool:
    """PyYAML takes seconds to give up on a long run of opening brackets."""
    depth = 0
    for bracket in re.findall(r"[][{}]", text):
        depth += 1 if bracket in "[{" else -1
        if depth > _MAX_BRACKET_DEPTH:
            return True
    return False


def write(document: Document, scalar: Scalar, value: str) -> None:
    text = scalar.before + quoted(value, scalar.style) + scalar.after
    document.replace(scalar.start, scalar.end, [text])


def quoted(value: str, style: str = "") -> str:
    """The value as YAML on one line, in the given style of quotes if that can hold it."""
    if style == '"' or not value.isprintable() or _is_too_nested(value):
        return _double_quoted(value)
    written = _single_quoted(value) if style == "'" else value
    if _reads_back_as(written, value):
        return written
    return _double_quoted(value)


def _reads_back_as(written: str, value: str) -> bool:
    try:
        loaded = yaml.safe_load(f"key: {written}")["key"]
        return type(loaded) in (str, int, float, datetime.date) and str(loaded) == value
    except (yaml.YAMLError, ValueError, RecursionError, TypeError):
        return False


def _single_quoted(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"


def _double_quoted(value: str) -> str:
    as_json = json.dumps(value, ensure_ascii=False)
    return "".join(_printable(character) for character in as_json)


def _printable(character: str) -> str:
    if character.isprintable():
        return character
    code = ord(character)
    return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"
