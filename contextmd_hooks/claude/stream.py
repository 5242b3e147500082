"""What `claude -p --output-format stream-json` says about one session."""

from __future__ import annotations

import re
import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..core import text
from ..core.fastjson import count, mapping, objects
from ..core.redact import redact
from . import transcript
from .spending import Spending

# How a refused call reads on versions that send no permission_denied event.
_DENIAL = re.compile(r"requested permissions? to|(?:needs|requires?) approval|Permission to use .{1,200} denied")
_TEMPORARY_ERROR = re.compile(r"hit your .*limit|Unable to connect")
_TEMPORARY_ERROR_KINDS = ("rate_limit", "overloaded", "server_error")
_ABOUT_SPENDING = re.compile(r"usage limit|spend|credit|billing|quota|budget", re.IGNORECASE)
# A tool that hangs sends other events, such as `tool_progress`, for ever.
_SIGNS_OF_LIFE = ("assistant", "user", "result", "init", "thinking_tokens", "task_progress", "task_notification")
# The background tasks that report back, as opposed to shells and monitors.
_AGENT_TYPES = ("local_agent", "remote_agent", "local_workflow")
_RETRYING = "Claude Code is retrying"
# The first of these in a tool's input says what the call is about.
_SUBJECT_FIELDS = ("command", "file_path", "pattern", "description")


class Call(NamedTuple):
    tool: str
    # The tool and its subject, in one line.
    description: str = ""
    is_a_subagents: bool = False


@dataclass
class Stream:
    started: bool = False
    # The slash commands that the session has.
    commands: list[str] = field(default_factory=list)
    # When the session ended, on the monotonic clock.
    ended: float = 0.0
    replies: int = 0
    tokens: int = 0
    spending: Spending = field(default_factory=Spending)
    # What the session is doing, in one line.
    action: str = ""
    # The main agent's latest words, and all that it has said since its last tool call.
    last_words: str = ""
    closing_words: list[str] = field(default_factory=list)
    # On the monotonic clock. It is in the future while Claude Code waits to retry.
    last_sign_of_life: float = field(default_factory=time.monotonic)
    # The types of the background tasks that are running, and whether there has been any.
    background: list[str] = field(default_factory=list)
    ran_in_background: bool = False
    # The model's description of each, or else its command.
    background_descriptions: list[str] = field(default_factory=list)
    # A result has come, and nothing has started another turn.
    turn_is_over: bool = False
    # The calls that were denied, by their ids.
    denied_calls: dict[str, Call] = field(default_factory=dict)
    denied_in_a_row: int = 0
    # When the quota comes back, if Claude Code has said.
    resets_at: float = 0.0
    # The HTTP status that Claude Code is retrying after.
    retry_status: int = 0
    error_kind: str = ""
    # The last event of a session that ends by itself.
    result: dict[str, Any] = field(default_factory=dict)
    _open_calls: dict[str, Call] = field(default_factory=dict)
    _announced_denials: set[str] = field(default_factory=set)

    def read(self, event: dict[str, Any]) -> None:
        kind = event.get("type")
        subtype = event.get("subtype")
        if kind in _SIGNS_OF_LIFE or subtype in _SIGNS_OF_LIFE:
            self.last_sign_of_life = time.monotonic()
        if subtype == "init":
            self.started = True
            self.turn_is_over = False
            self.commands = [str(name) for name in event.get("slash_commands") or ()]
        elif subtype == "api_retry":
            self.retry_status = count(event.get("error_status"))
            self.action = f"{_RETRYING} ({event.get('error')})"
            self.last_sign_of_life = time.monotonic() + count(event.get("retry_delay_ms")) / 1000
        elif subtype == "background_tasks_changed":
            tasks = objects(event.get("tasks"))
            self.background = [str(task.get("task_type")) for task in tasks]
            self.background_descriptions = [str(task.get("description") or "") for task in tasks]
            self.ran_in_background = True
        elif subtype == "permission_denied":
            self._announced_denials.add(str(event.get("tool_use_id")))
        elif kind == "rate_limit_event":
            self._read_rate_limit(mapping(event.get("rate_limit_info")))
        elif kind == "assistant":
            self._read_reply(event)
        elif kind == "user":
            self._read_tool_results(event)
        elif kind == "result":
            self._read_result(event)

    def _read_rate_limit(self, info: dict[str, Any]) -> None:
        # With extra usage the quota is spent too, but requests go through.
        is_refused = info.get("status") == "rejected" and not info.get("isUsingOverage")
        self.resets_at = count(info.get("resetsAt")) if is_refused else 0

    def _read_reply(self, event: dict[str, Any]) -> None:
        self.error_kind = str(event.get("error") or "")
        tokens = transcript.row_tokens(event)
        is_from_subagent = bool(event.get("parent_tool_use_id"))
        self.spending.read(event)
        if tokens and not is_from_subagent:
            self.tokens = tokens
            self.replies += 1
            self.retry_status = 0
            self._read_words(event)

        for call in transcript.tool_calls(event):
            self.action = _describe(call.get("name"), call.get("input"))
            self._open_calls[str(call.get("id"))] = Call(str(call.get("name")), self.action, is_from_subagent)

    def _read_words(self, event: dict[str, Any]) -> None:
        words = "\n".join(transcript.texts(transcript.blocks(event))).strip()
        if words:
            self.last_words = words
            self.closing_words.append(words)
        if transcript.tool_calls(event):
            self.closing_words = []

    def _read_tool_results(self, event: dict[str, Any]) -> None:
        for block in transcript.blocks(event):
            if block.get("type") != "tool_result":
                continue
            call_id = str(block.get("tool_use_id"))
            call = self._open_calls.pop(call_id, Call("a tool"))
            if call_id in self._announced_denials or _reads_as_denial(block):
                self.denied_calls[call_id] = call
                self.denied_in_a_row += 1
            else:
                self.denied_in_a_row = 0

    def _read_result(self, event: dict[str, Any]) -> None:
        self.result = event
        self.turn_is_over = True
        for denial in objects(event.get("permission_denials")):
            tool = str(denial.get("tool_name"))
            call = Call(tool, _describe(tool, denial.get("tool_input")))
            self.denied_calls[str(denial.get("tool_use_id"))] = call

    def lacks_command(self, name: str) -> bool:
        """Whether the session has listed its commands, and this is not among them, with or without a plugin's prefix."""
        if not self.commands:
            return False
        return not any(name in (command, command.rpartition(":")[2]) for command in self.commands)

    @property
    def denied_tools(self) -> list[str]:
        return list(dict.fromkeys(call.tool for call in self.denied_calls.values()))

    @property
    def agent_is_running(self) -> bool:
        return any(kind in _AGENT_TYPES for kind in self.background)

    @property
    def seconds_without_life(self) -> float:
        # Claude Code ends such a command itself if it takes too long.
        if any(call.is_a_subagents and call.tool == "Bash" for call in self._open_calls.values()):
            return 0.0
        return time.monotonic() - self.last_sign_of_life

    @property
    def is_retrying(self) -> bool:
        return self.action.startswith(_RETRYING)

    @property
    def cost(self) -> float:
        cost = self.result.get("total_cost_usd")
        reported = float(cost) if isinstance(cost, (int, float)) else 0.0
        return max(reported, self.spending.usd) if self.cost_is_estimated else reported

    @property
    def cost_is_estimated(self) -> bool:
        return not self.turn_is_over and self.spending.tokens > 0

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
        if status == 403:  # Claude Code calls this a failed login too
            return False
        return status == 401 or self._login_failed() or "Not logged in" in self.error

    def _login_failed(self) -> bool:
        return self.error_kind == "authentication_failed" and bool(self.result)

    @property
    def over_budget(self) -> bool:
        return self.result.get("subtype") == "error_max_budget_usd"

    @property
    def ran_out_of_turns(self) -> bool:
        return self.result.get("subtype") == "error_max_turns"

    @property
    def was_refused(self) -> bool:
        """The server has said no, and would say the same to a fresh session."""
        status = self.result.get("api_error_status")
        if status in (402, 403, 404) or self.error_kind in ("billing_error", "model_not_found"):
            return bool(self.error)
        # Otherwise a 400 is about the conversation so far, such as an image that is too large.
        return status == 400 and (not self.replies or bool(_ABOUT_SPENDING.search(self.error)))

    @property
    def was_turned_away(self) -> bool:
        """Before it had begun, so it does not count as a session."""
        return self.throttled and not self.replies

    @property
    def throttled(self) -> bool:
        """A rate limit, an overload or an outage: something that waiting cures."""
        if not self.error:
            return False
        status = count(self.result.get("api_error_status"))
        if status == 429 or status >= 500 or self.error_kind in _TEMPORARY_ERROR_KINDS:
            return True
        return bool(_TEMPORARY_ERROR.search(self.error))


def _describe(tool: object, given: object) -> str:
    tool_input = mapping(given)
    subject = next((tool_input[name] for name in _SUBJECT_FIELDS if name in tool_input), "")
    description = f"{tool} {subject}"
    return text.line(redact(description[:2000]))


def _reads_as_denial(result: dict[str, Any]) -> bool:
    if not result.get("is_error"):
        return False
    content = transcript.content_blocks(result.get("content"))
    output = "".join(transcript.texts(content))[:500]
    # A command that ran and failed may print the same words.
    command_ran = output.startswith("Exit code")
    return not command_ran and bool(_DENIAL.search(output))
