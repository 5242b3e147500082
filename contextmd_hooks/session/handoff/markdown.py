"""The forms in which a handoff holds text."""

from __future__ import annotations

import re

from ...core import text
from ...core.redact import redact_each

_QUOTED_CUT = "\n> [… cut …]\n> "


def bullets(items: list[str]) -> str:
    return "\n".join(f"- {text.line(item, 300)}" for item in redact_each(items))


def code_block(content: str) -> str:
    return "\n".join(f"    {line}" for line in content.strip("\n").splitlines())


def quote(*passages: str) -> str:
    """Whatever a person or the model wrote is quoted, so that no heading in it can pass for one of the file's own."""
    return "\n\n".join(_quote_one(passage.strip()) for passage in passages if passage.strip())


def _quote_one(passage: str) -> str:
    lines = re.split(r"\r\n?|\n", passage)
    return "\n".join(f"> {line}" if line else ">" for line in lines)


def passages(body: str) -> list[str]:
    """A quotation marks its own blank lines, so a bare one ends a passage."""
    return [passage for passage in re.split(r"\n[ \t]*\n\s*", body.strip()) if passage]


def unquote(passage: str) -> str:
    return re.sub(r"(?m)^> ?", "", passage)


def clip_quoted(quoted: str, limit: int, keep_start: float = 0.7) -> str:
    return text.clip(quoted, limit, keep_start, _QUOTED_CUT)
