"""Single values in YAML front matter, edited without writing the rest of it anew."""

from __future__ import annotations

import datetime
import itertools
import json
import re
from dataclasses import dataclass

import yaml

from .document import FRONT, Document, normal_name

_KEY = re.compile(r"""( *)["']?([\w][\w .-]{0,100}?)["']?[ \t]*:(?=\s|$)""")


@dataclass
class Scalar:
    start: int
    end: int
    # What stands before the value on its first line, and after it on its last.
    before: str
    after: str
    value: str
    style: str


def find(document: Document, name: str) -> list[Scalar]:
    """The scalars under a key; `a.b` is a nested one. Each entry is parsed alone, so a fault elsewhere is no obstacle."""
    lines = [line.text for line in document.lines if line.kind == FRONT][:-1]
    wanted = [normal_name(part) for part in name.split(".")]
    found: list[Scalar] = []
    trail: list[tuple[int, str]] = []
    for index, line in enumerate(lines):
        if not (key := _KEY.match(line)):
            continue
        indent = len(key[1])
        trail = [*(step for step in trail if step[0] < indent), (indent, normal_name(key[2]))]
        if [step[1] for step in trail] == wanted:
            end = index + 1
            while end < len(lines) and (
                lines[end].startswith((" " * (indent + 1), key[1] + "- ")) or not lines[end].strip()
            ):
                end += 1
            while not lines[end - 1].strip():
                end -= 1
            found += filter(None, [_scalar(lines[index:end], index, key.end())])
    return found


def _scalar(lines: list[str], start: int, colon: int) -> Scalar | None:
    text, rest = "\n".join(lines), lines[0][colon:]
    gap = lines[0][:colon] + (rest[: len(rest) - len(rest.lstrip())] or " ")
    if _too_nested(text):
        return None
    try:
        node = next(yaml.compose_all(text, yaml.SafeLoader)).value[0][1]
    except (yaml.YAMLError, RecursionError, IndexError, TypeError):
        return Scalar(start, start + 1, gap, "", rest.strip(), "")  # such as `a: b: c`, which people do write
    if not isinstance(node, yaml.ScalarNode) or node.end_mark is None:
        return None
    after = text[node.end_mark.index :].partition("\n")[0]
    value = node.value.rstrip("\n") if node.style in ("|", ">") else node.value
    return Scalar(start, start + len(lines), gap, after, value, node.style or "")


def _too_nested(text: str) -> bool:
    """PyYAML takes seconds to give up on a long run of opening brackets."""
    depths = itertools.accumulate(1 if mark in "[{" else -1 for mark in re.findall(r"[][{}]", text))
    return any(depth > 50 for depth in depths)


def write(document: Document, scalar: Scalar, value: str) -> None:
    document.replace(scalar.start, scalar.end, [scalar.before + quoted(value, scalar.style) + scalar.after])


def quoted(value: str, style: str = "") -> str:
    """The value as YAML on one line, in the given style of quotes if that can hold it."""
    attempt = "'" + value.replace("'", "''") + "'" if style == "'" else value
    if style != '"' and value.isprintable() and not _too_nested(value):
        try:
            loaded = yaml.safe_load(f"key: {attempt}")["key"]
            if type(loaded) in (str, int, float, datetime.date) and str(loaded) == value:
                return attempt
        except (yaml.YAMLError, ValueError, RecursionError, TypeError):
            pass
    escaped = json.dumps(value, ensure_ascii=False)
    return "".join(
        c if c.isprintable() else f"\\u{ord(c):04x}" if ord(c) < 0x10000 else f"\\U{ord(c):08x}" for c in escaped
    )
