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
_TEMPORARY_ERROR = re.compile(r"hit your .*limit|Unable to connect")
_TEMPORARY_ERROR_KINDS = ("rate_limit", "overloaded", "server_error")
_RETRYING = "Claude Code is retrying"
# The first of these in a tool's input says what the call is about.
_SUBJECT_FIELDS = ("command", "file_path", "pattern", "description")


@dataclass
class Stream:
    started: bool = False
    # The slash commands that the session has.
    commands: list[str] = field(default_factory=list)
    # When the session ended, on the monotonic clock.
    ended: float = 0.0
    replies: int = 0
    tokens: int = 0
    # What the session is doing, in one line.
    action: str = ""
    # How often each tool was denied.
    denied: Counter[str] = field(default_factory=Counter)
    denied_in_a_row: int = 0
    # When the quota comes back, if Claude Code has said.
    resets_at: float = 0.0
    # The HTTP status that Claude Code is retrying after.
    retry_status: int = 0
    error_kind: str = ""
    # The last event of a session that ends by itself.
    result: dict[str, Any] = field(default_factory=dict)
    _tools_by_call: dict[str, str] = field(default_factory=dict)
    _denied_calls: set[str] = field(default_factory=set)

    def read(self, event: dict[str, Any]) -> None:
        kind = event.get("type")
        subtype = event.get("subtype")
        if subtype == "init":
            self.started = True
            self.commands = [str(name) for name in event.get("slash_commands") or ()]
        elif subtype == "api_retry":
            self.retry_status = count(event.get("error_status"))
            self.action = f"{_RETRYING} ({event.get('error')})"
        elif subtype == "permission_denied":
            self._denied_calls.add(str(event.get("tool_use_id")))
        elif kind == "rate_limit_event":
            self._read_rate_limit(mapping(event.get("rate_limit_info")))
        elif kind == "assistant":
            self._read_reply(event)
        elif kind == "user":
            self._read_tool_results(event)
        elif kind == "result":
            self._read_result(event)

    def _read_rate_limit(self, info: dict[str, Any]) -> None:
        if info.get("status") == "rejected":
            self.resets_at = count(info.get("resetsAt"))

    def _read_reply(self, event: dict[str, Any]) -> None:
        self.error_kind = str(event.get("error") or "")
        tokens = transcript.row_tokens(event)
        is_from_subagent = event.get("parent_tool_use_id")
        if tokens and not is_from_subagent:
            self.tokens = tokens
            self.replies += 1
            self.retry_status = 0

        for call in transcript.tool_calls(event):
            self._tools_by_call[str(call.get("id"))] = str(call.get("name"))
            self.action = _describe(call)

    def _read_tool_results(self, event: dict[str, Any]) -> None:
        for block in transcript.blocks(event):
            if block.get("type") != "tool_result":
                continue
            call_id = str(block.get("tool_use_id"))
            tool = self._tools_by_call.pop(call_id, "a tool")
            if call_id in self._denied_calls or _reads_as_denial(block):
                self.denied[tool] += 1
                self.denied_in_a_row += 1
            else:
                self.denied_in_a_row = 0

    def _read_result(self, event: dict[str, Any]) -> None:
        self.result = event
        denials = objects(event.get("permission_denials"))
        # The result lists denials that were counted already, so each tool keeps the larger count.
        self.denied |= Counter(str(call.get("tool_name")) for call in denials)

    def lacks_command(self, name: str) -> bool:
        """Whether the session has listed its commands, and this is not among them, with or without a plugin's prefix."""
        if not self.commands:
            return False
        return not any(name in (command, command.rpartition(":")[2]) for command in self.commands)

    @property
    def is_retrying(self) -> bool:
        return self.action.startswith(_RETRYING)

    @property
    def cost(self) -> float:
        cost = self.result.get("total_cost_usd")
        return float(cost) if isinstance(cost, (int, float)) else 0.0

    @property
    def answer(self) -> object:
        """What a session that was given a schema has answered. None if it has not."""
        return self.result.get("structured_output")

    @property
    def error(self) -> str:
        if not self.result.get("is_error"):
            return ""
        message = self.result.get("result") or self.result.get("errors") or self.result.get("subtype")
        return text.line(redact(str(message)), 300)

    @property
    def logged_out(self) -> bool:
        status = self.result.get("api_error_status") or self.retry_status
        return status == 401 or self.error_kind == "authentication_failed" or "Not logged in" in self.error

    @property
    def over_budget(self) -> bool:
        return self.result.get("subtype") == "error_max_budget_usd"

    @property
    def billing_failed(self) -> bool:
        return self.error_kind == "billing_error"

    @property
    def throttled(self) -> bool:
        """A rate limit, an overload or an outage: something that waiting cures."""
        if not self.error:
            return False
        status = count(self.result.get("api_error_status"))
        if status == 429 or status >= 500 or self.error_kind in _TEMPORARY_ERROR_KINDS:
            return True
        return bool(_TEMPORARY_ERROR.search(self.error))


def _describe(call: dict[str, Any]) -> str:
    tool_input = mapping(call.get("input"))
    subject = next((tool_input[name] for name in _SUBJECT_FIELDS if name in tool_input), "")
    description = f"{call.get('name')} {subject}"
    return text.line(redact(description[:2000]))


def _reads_as_denial(result: dict[str, Any]) -> bool:
    if not result.get("is_error"):
        return False
    content = transcript.content_blocks(result.get("content"))
    output = "".join(transcript.texts(content))[:500]
    # A command that ran and failed may print the same words.
    command_ran = output.startswith("Exit code")
    return not command_ran and bool(_DENIAL.search(output))
