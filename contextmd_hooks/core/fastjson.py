"""JSON for hooks with nothing to do.

Importing `json` doubles the interpreter's start-up time, because it imports `re`. Its C
scanner alone is nearly free. That scanner is private, so it is used only here, and any
trouble with it falls back to `json`, which also produces the error message for bad input.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


MAX_VALUES, MAX_DEPTH = 500_000, 200
_TOO_DEEP = f"it is nested deeper than the limit of {MAX_DEPTH} levels"


class _Options:
    strict = True
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


def loads(text: str) -> Any:
    """Parse one JSON value, or raise ValueError."""
    if len(text) > 2 * MAX_VALUES and _count_values(text) > MAX_VALUES:
        raise ValueError(f"it has more than the limit of {MAX_VALUES:,} values")
    value = _parse(text)
    level = [value] if text.count("[") + text.count("{") > MAX_DEPTH else []
    for _ in range(MAX_DEPTH + 1):
        if not (holders := [item for item in level if isinstance(item, (dict, list))]):
            return value
        level = [inner for item in holders for inner in (item.values() if isinstance(item, dict) else item)]
    raise ValueError(_TOO_DEEP)


def _count_values(text: str) -> int:
    """Roughly, and before parsing: as objects, small values take forty times the room of their text."""
    if (upper := sum(map(text.count, ",[{"))) <= MAX_VALUES:
        return upper
    text, found, in_string = text.replace("\\\\", "").replace('\\"', ""), 0, 0
    for start in range(0, len(text), 1 << 18):
        pieces = text[start : start + (1 << 18)].split('"')
        found += sum(map("".join(pieces[in_string::2]).count, ",[{"))
        in_string ^= (len(pieces) - 1) & 1
    return found


def _parse(text: str) -> Any:
    try:
        import _json

        stripped = text.strip()
        value, end = _json.make_scanner(_Options)(stripped, 0)  # type: ignore[arg-type]
        if end == len(stripped):
            return value
    except Exception:
        pass
    import json

    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None


def dumps(value: object) -> str:
    """Compact, ASCII-only JSON."""
    try:
        from _json import encode_basestring_ascii as quote

        def encode(item: object) -> str:
            if isinstance(item, str):
                return quote(item)
            if item is None or isinstance(item, bool):
                return {None: "null", True: "true", False: "false"}[item]
            if isinstance(item, (int, float)) and item - item == 0:
                return repr(item)
            if isinstance(item, dict):
                return "{" + ", ".join([f"{quote(k)}: {encode(v)}" for k, v in item.items()]) + "}"
            if isinstance(item, (list, tuple)):
                return "[" + ", ".join([encode(v) for v in item]) + "]"
            raise TypeError

        return encode(value)
    except Exception:
        import json

        return json.dumps(value)


def pretty(value: object) -> bytes:
    """JSON for files that people edit."""
    import json

    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode("utf-8", "backslashreplace")


def mapping(value: object) -> dict[str, Any]:
    """The value if it is an object, else an empty one: for data that other programs write."""
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[dict[str, Any]]:
    """The objects in a list, ignoring anything else."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def count(value: object) -> int:
    """The value if it is a sane, non-negative number, else 0."""
    if isinstance(value, (int, float)) and not isinstance(value, bool) and 0 <= value < 1e15:
        return int(value)
    return 0
