"""What the mod in `mod/` reports. It adds these facts to a hook's event, under the key `contextmd`."""

from __future__ import annotations

from ..core import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Where a prompt can come from. Any other origin, such as a script's `sdk`, says nothing about who wrote the words.
_TYPED_ORIGINS = ("composer", "bridge")
_MACHINE_ORIGINS = (
    "task-notification",
    "scheduled-trigger",
    "plugin",
    "peer",
    "peer-send-message",
    "channel",
    "coordinator",
    "observer",
    "observer-activity",
)


class Report:
    def __init__(self, fields: dict[str, Any]) -> None:
        # There are no tokens before a context's first reply.
        self.tokens = fastjson.count(fields.get("tokens"))
        self.window = fastjson.count(fields.get("window"))
        # 0 if compaction is off, and None if Claude Code has not said.
        self.compacts_at = fastjson.count(fields["compacts_at"]) if "compacts_at" in fields else None
        # When this context began, in seconds since the epoch.
        self.started_at = fastjson.count(fields.get("started_at_ms")) / 1000
        # There is a prompt to draw above, and the mod can clear the session.
        self.has_terminal = fields.get("has_terminal") is True
        # No turn or agent is running, and no dialog is open.
        self.is_idle = fields.get("is_idle") is True
        self._origin = fields.get("origin")

    @property
    def prompt_was_typed(self) -> bool | None:
        """None if the origin does not settle it."""
        if self._origin in _TYPED_ORIGINS:
            return True
        if self._origin in _MACHINE_ORIGINS:
            return False
        return None
