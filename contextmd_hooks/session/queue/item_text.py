"""How the model is told a queue item."""

from __future__ import annotations

import os

from ...claude import messages
from ...core import files, paths, text
from ..state.store import Session

_LONGEST_INLINE = 8_000
_START_OF_A_LONG_ONE = 7_000


def describe(session: Session, item: str) -> str:
    """An item that is too long for a hook's answer is written to a file."""
    if text.units(item) > _LONGEST_INLINE:
        path = os.path.join(paths.agent_context(session.project), f"item-{session.id[:8]}.md")
        files.write_atomic(path, item.encode("utf-8", "replace"), mode=0o600)
        item = text.prompt("long-text", start=text.head(item, _START_OF_A_LONG_ONE), path=path)
    name, _ = messages.slash_command(item)
    return text.prompt("queued-command" if name else "queued-task", item=item, name=name)
