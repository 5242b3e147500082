"""JSON for hooks with nothing to do.

Importing `json` doubles the interpreter's start-up time, because it imports `re`. Its C
scanner alone is nearly free. That scanner is private, so it is used only here, and any
trouble with it falls back to `json`, which also produces the error message for bad input.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MAX_VALUES = 500_000
MAX_DEPTH = 200
_TOO_DEEP = f"it is nested deeper than the limit of {MAX_DEPTH} levels"
_CHUNK_LENGTH = 256 * 1024


class _ScannerOptions:
    """The attributes that the C scanner reads from a `json.JSONDecoder`."""

    strict = True
    object_hook = None
    object_pairs_hook = None
    parse_float = float
    parse_constant = float
    parse_int = int


def loads(text: str) -> Any:
    """Parse one JSON value, or raise ValueError."""
    # Values are counted before parsing, because as objects small ones take forty times the room of their text.
    may_be_too_large = len(text) > 2 * MAX_VALUES
    if may_be_too_large and _has_too_many_values(text):
        raise ValueError(f"it has more than the limit of {MAX_VALUES:,} values")

    value = _parse(text)

    may_be_too_deep = text.count("[") + text.count("{") > MAX_DEPTH
    if may_be_too_deep and _is_too_deep(value):
        raise ValueError(_TOO_DEEP)
    return value


def _has_too_many_values(text: str) -> bool:
    """An estimate, from the punctuation that is outside strings."""
    if _count_punctuation(text) <= MAX_VALUES:
        return False

    # With the escapes gone, each quote opens or closes a string.
    text = text.replace("\\\\", "").replace('\\"', "")
    values = 0
    quotes = 0
    for start in range(0, len(text), _CHUNK_LENGTH):  # in chunks, to bound the memory that the pieces take
        pieces = text[start : start + _CHUNK_LENGTH].split('"')
        outside_strings = pieces[quotes % 2 :: 2]
        values += _count_punctuation("".join(outside_strings))
        quotes += len(pieces) - 1
    return values > MAX_VALUES


def _count_punctuation(text: str) -> int:
    """Each value in a list or an object follows one of these characters."""
    return text.count(",") + text.count("[") + text.count("{")


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        containers = [item for item in level if isinstance(item, (dict, list))]
        if not containers:
            return False
        level = []
        for container in containers:
            level.extend(container.values() if isinstance(container, dict) else container)
    return True


def _parse(text: str) -> Any:
    try:
        import _json

        stripped = text.strip()
        scan = _json.make_scanner(_ScannerOptions)  # type: ignore[arg-type]
        value, end = scan(stripped, 0)
        if end == len(stripped):
            return value
    except Exception:
        pass
    import json  # too slow to load for an idle hook

    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None


def dumps(value: object) -> str:
    """Compact, ASCII-only JSON."""
    try:
        import _json

        return _encode(value, _json.encode_basestring_ascii)
    except Exception:
        import json  # too slow to load for an idle hook

        return json.dumps(value)


def _encode(value: object, quote: Callable[[str], str]) -> str:
    """Encode the usual types. Anything else raises TypeError."""
    if isinstance(value, str):
        return quote(value)
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (int, float)) and value - value == 0:  # infinity and NaN fail this test
        return repr(value)
    if isinstance(value, dict):
        members = [f"{quote(key)}: {_encode(item, quote)}" for key, item in value.items()]
        return "{" + ", ".join(members) + "}"
    if isinstance(value, (list, tuple)):
        items = [_encode(item, quote) for item in value]
        return "[" + ", ".join(items) + "]"
    raise TypeError


def pretty(value: object) -> bytes:
    """JSON for files that people edit."""
    import json  # too slow to load for an idle hook

    text = json.dumps(value, indent=2, ensure_ascii=False) + "\n"
    return text.encode("utf-8", "backslashreplace")


def mapping(value: object) -> dict[str, Any]:
    """The value if it is an object, else an empty one: for data that other programs write."""
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[dict[str, Any]]:
    """The objects in a list, ignoring anything else."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def count(value: object) -> int:
    """The value if it is a sane, non-negative number, else 0."""
    if isinstance(value, bool) or not isinstance(value, (int, float)):
        return 0
    return int(value) if 0 <= value < 1e15 else 0
