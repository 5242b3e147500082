"""The two forms in which a handoff lists things."""

from __future__ import annotations

from ...core import text
from ...core.redact import redact


def bullets(items: list[str]) -> str:
    return "\n".join(f"- {text.line(redact(item), 300)}" for item in items)


def code_block(content: str) -> str:
    return "\n".join(f"    {line}" for line in content.strip("\n").splitlines())
