"""What `claude -p --output-format stream-json` says about one session."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from ..core import text
from ..core.fastjson import count, mapping, objects
from ..core.redact import redact
from . import transcript

# How a refused call reads on versions that send no permission_denied event.
_DENIAL = re.compile(r"requested permissions? to|(?:needs|requires?) approval|Permission to use .{1,200} denied")
RETRYING = "Claude Code is retrying"


@dataclass
class Stream:
    started: bool = False
    commands: list[str] = field(default_factory=list)
    ended: float = 0.0
    replies: int = 0
    tokens: int = 0
    action: str = ""
    denied: Counter[str] = field(default_factory=Counter)
    denied_in_a_row: int = 0
    # When the quota comes back, if Claude Code has said.
    resets_at: float = 0.0
    retry_status: int = 0
    error_kind: str = ""
    result: dict[str, Any] = field(default_factory=dict)
    _tools: dict[str, str] = field(default_factory=dict)
    _refused: set[str] = field(default_factory=set)

    def read(self, event: dict[str, Any]) -> None:
        kind, subtype = event.get("type"), event.get("subtype")
        if subtype == "init":
            self.started = True
            self.commands = [str(name) for name in event.get("slash_commands") or ()]
        elif subtype == "api_retry":
            self.retry_status = count(event.get("error_status"))
            self.action = f"{RETRYING} ({event.get('error')})"
        elif subtype == "permission_denied":
            self._refused.add(str(event.get("tool_use_id")))
        elif kind == "rate_limit_event" and mapping(event.get("rate_limit_info")).get("status") == "rejected":
            self.resets_at = count(event["rate_limit_info"].get("resetsAt"))
        elif kind == "assistant":
            self._reply(event)
        elif kind == "user":
            for block in transcript.blocks(event):
                if block.get("type") == "tool_result":
                    self._result(block)
        elif kind == "result":
            self.result = event
            self.denied |= Counter(str(call.get("tool_name")) for call in objects(event.get("permission_denials")))

    def _reply(self, event: dict[str, Any]) -> None:
        self.error_kind = str(event.get("error") or "")
        if (tokens := transcript.row_tokens(event)) and not event.get("parent_tool_use_id"):
            self.tokens, self.replies, self.retry_status = tokens, self.replies + 1, 0
        for block in transcript.blocks(event):
            if block.get("type") == "tool_use":
                given = mapping(block.get("input"))
                subject = next((given[k] for k in ("command", "file_path", "pattern", "description") if k in given), "")
                self._tools[str(block.get("id"))] = str(block.get("name"))
                self.action = text.line(redact(f"{block.get('name')} {subject}"[:2000]))

    def _result(self, block: dict[str, Any]) -> None:
        call = str(block.get("tool_use_id"))
        said = "".join(transcript.texts(transcript.content_blocks(block.get("content"))))[:500]
        tool = self._tools.pop(call, "a tool")
        if call in self._refused or (
            block.get("is_error") and not said.startswith("Exit code") and _DENIAL.search(said)
        ):
            self.denied[tool] += 1
            self.denied_in_a_row += 1
        else:
            self.denied_in_a_row = 0

    @property
    def cost(self) -> float:
        cost = self.result.get("total_cost_usd")
        return float(cost) if isinstance(cost, (int, float)) else 0.0

    @property
    def error(self) -> str:
        if not self.result.get("is_error"):
            return ""
        return text.line(
            redact(str(self.result.get("result") or self.result.get("errors") or self.result.get("subtype"))), 300
        )

    @property
    def logged_out(self) -> bool:
        status = self.result.get("api_error_status") or self.retry_status
        return status == 401 or self.error_kind == "authentication_failed" or "Not logged in" in self.error

    @property
    def throttled(self) -> bool:
        """A rate limit, an overload or an outage: something that waiting cures."""
        status = count(self.result.get("api_error_status"))
        waitable = status == 429 or status >= 500 or self.error_kind in ("rate_limit", "overloaded", "server_error")
        return bool(self.error) and (waitable or bool(re.search(r"hit your .*limit|Unable to connect", self.error)))
