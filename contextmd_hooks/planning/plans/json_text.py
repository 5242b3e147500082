"""The fields of a JSON plan as Markdown, for a model or an issue. It does no I/O."""

from __future__ import annotations

import re
import textwrap
from typing import Any

from ...core import text
from .plan import PRIORITIES

_LONGEST_TITLE = 200
_LONGEST_INLINE = 60


def title_in(fields: dict[str, Any]) -> str:
    """Empty if no field could be one."""
    for name in ("title", "name", "description"):
        value = fields.get(name)
        if isinstance(value, str) and value.strip():
            return text.line(value, _LONGEST_TITLE)
    return ""


def priority_in(fields: dict[str, Any]) -> float | None:
    value = fields.get("priority")
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return value
    written = str(value).strip().lower()
    number = re.fullmatch(r"p?(\d{1,9})", written)
    return int(number[1]) if number else PRIORITIES.get(written)


def describe(fields: dict[str, Any]) -> str:
    """Every field that holds something, under its name."""
    return "\n\n".join(_field(name, value) for name, value in fields.items() if _holds_something(value))


def _holds_something(value: object) -> bool:
    return value not in (None, "", [], {})


def _field(name: str, value: object) -> str:
    label = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).capitalize()
    written = _value(value)
    is_short = not isinstance(value, (list, dict)) and "\n" not in written and len(written) <= _LONGEST_INLINE
    return f"**{label}:** {written}" if is_short else f"**{label}:**\n{written}"


def _value(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(_bullet(_value(each)) for each in value)
    if isinstance(value, dict):
        return "\n".join(_inner_field(name, each) for name, each in value.items() if _holds_something(each))
    return str(value).strip()


def _inner_field(name: str, value: object) -> str:
    separator = "\n" if isinstance(value, (list, dict)) else " "
    return f"{name}:{separator}{_value(value)}"


def _bullet(content: str) -> str:
    return "- " + textwrap.indent(content, "  ").lstrip()
