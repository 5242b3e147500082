"""Claude Code's hook events, one type for each. No other module knows their field names.

These are plain classes because every hook builds one, and `dataclasses` would triple its start-up time.
"""

from __future__ import annotations

import os

from ..core import fastjson, paths, text
from ..core.errors import Error
from ..core.settings import Settings
from . import messages, transcript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .mod import Report

_MAX_ID_LENGTH = 128
_IMAGE_TOKENS = 1_600
_MAX_RESULT_DEPTH = 20
# PostToolUse reports these about an edit, but the model never sees them.
_UNSEEN_RESULT_FIELDS = ("originalFile", "structuredPatch")
SCHEDULING_TOOLS = ("CronCreate", "ScheduleWakeup")
_CONTEXT_LIMITS = ("context_limit", "context_window", "token_limit", "max_tokens", "compaction", "context_exhausted")
QUOTA_PERIODS = ("five_hour", "seven_day")


class BadEvent(Error):
    """The input was not an event. There is no session to tell, so it is only logged."""


def valid_session_id(session_id: str) -> bool:
    """Session ids name folders, so they may hold nothing that a path could use."""
    if len(session_id) > _MAX_ID_LENGTH or not session_id.isascii():
        return False
    return session_id.replace("-", "").replace("_", "").isalnum()


class Event:
    """What every event has. One that contextmd does not know is of this type alone."""

    def __init__(self, name: str, payload: dict[str, Any]) -> None:
        self.name = name
        self.session_id = _text(payload, "session_id")
        self.transcript_path = os.path.expanduser(_text(payload, "transcript_path"))
        # Inside a subagent, the session and the transcript are the parent's.
        self.in_subagent = bool(_text(payload, "agent_id"))

        # `cwd` follows `cd` and worktrees, while `start_dir` stays where the session began.
        project_dir = os.environ.get("CLAUDE_PROJECT_DIR")
        self.cwd = _text(payload, "cwd") or project_dir or os.getcwd()
        self.start_dir = project_dir or self.cwd

        # A prompt typed in mid-turn has the running turn's id. One typed after Esc has a new one.
        self.turn = _text_if_any(payload, "prompt_id")
        # Only some events and versions give these two.
        self.model = _text_if_any(payload, "model")
        self.window = fastjson.count(fastjson.mapping(payload.get("context_window")).get("context_window_size"))
        # None where the mod is not loaded.
        self.mod = _mods_report(payload)

        self.loaded_settings: Settings | None = None
        self._project = ""
        if self.session_id and not valid_session_id(self.session_id):
            raise BadEvent(f"session_id {self.session_id[:80]!r} is not a session id")
        if "\0" in self.transcript_path + self.cwd:
            raise BadEvent("a path in the event holds a NUL")

    @property
    def project(self) -> str:
        if not self._project:
            self._project = paths.find_project(self.start_dir)
        return self._project

    @property
    def settings(self) -> Settings:
        if self.loaded_settings is None:
            self.loaded_settings = Settings(self.project)
        return self.loaded_settings


class SessionStart(Event):
    def __init__(self, name: str, payload: dict[str, Any]) -> None:
        super().__init__(name, payload)
        source = _text(payload, "source") or "startup"
        self.at_launch = source == "startup"
        self.after_clear = source == "clear"
        self.after_compaction = source == "compact"
        # `claude --resume` or `--continue`: the conversation is still there.
        self.reopened = source == "resume"

    @property
    def is_empty_context(self) -> bool:
        return self.at_launch or self.after_clear


class SessionEnd(Event):
    def __init__(self, name: str, payload: dict[str, Any]) -> None:
        super().__init__(name, payload)
        self.by_clear = _text(payload, "reason") == "clear"


class Prompt(Event):
    """UserPromptSubmit. It also fires for text that no person typed, such as a background task's report."""

    def __init__(self, name: str, payload: dict[str, Any]) -> None:
        super().__init__(name, payload)
        self.as_sent = _text(payload, "prompt")
        self.text = messages.without_editor_blocks(self.as_sent)
        self.context_is_exhausted = _names_a_context_limit(payload)

    def was_typed(self, scheduled_keys: list[str]) -> bool:
        """Claude Code tells the mod. Without that, the words have to show it."""
        reported = self.mod.prompt_was_typed if self.mod else None
        if reported is not None:
            return reported
        return messages.was_typed(self.as_sent, scheduled_keys, self.start_dir)


class Expansion(Prompt):
    """UserPromptExpansion, for a slash command. Versions differ on whether it comes before UserPromptSubmit."""


class ModCall(Prompt):
    """A call from the mod, which is no hook event. For a slash command, it holds the command as a prompt."""

    def __init__(self, name: str, payload: dict[str, Any]) -> None:
        super().__init__(name, payload)
        self.subject = _text(payload, "subject")
        # After a rewind: the prompts that it took back.
        self.taken_back = [messages.as_typed(prompt) for prompt in _prompts_in(payload.get("taken_back"))]
        # After a compaction or a turn that failed.
        self.is_automatic = _text(payload, "trigger") == "auto"
        error = _text(payload, "error").lower()
        self.was_too_long = "too long" in error or "context limit" in error or "context window" in error
        self.has_another_cause = bool(error) and not self.was_too_long


class ToolBatch(Event):
    """PostToolBatch, or the PostToolUse of a hook that was registered by hand."""

    def __init__(self, name: str, payload: dict[str, Any]) -> None:
        super().__init__(name, payload)
        calls = fastjson.objects(payload.get("tool_calls")) or [payload]
        # The results are not in the transcript's token count yet.
        self.result_tokens = _estimate_tokens([call.get("tool_response") for call in calls])
        scheduling = [call.get("tool_input") for call in calls if call.get("tool_name") in SCHEDULING_TOOLS]
        self.scheduled_prompts = _prompts_in(scheduling)


class BackgroundTask:
    def __init__(self, entry: dict[str, Any]) -> None:
        self.id = str(entry.get("id", ""))
        self.kind = str(entry.get("type", "task"))
        self.description = str(entry.get("command") or entry.get("description"))
        # What the model says that it is for.
        self.purpose = str(entry.get("description") or "")
        self.is_shell = self.kind == "shell"
        # A shell or a monitor may run for ever. An agent reports back, and that starts another turn.
        is_running = entry.get("status") in (None, "running", "pending")
        self.will_report = is_running and self.kind in ("subagent", "workflow")
        self.is_running_shell = is_running and self.is_shell


class Stop(Event):
    """The model has ended its turn. It is not sent after Esc."""

    def __init__(self, name: str, payload: dict[str, Any]) -> None:
        super().__init__(name, payload)
        self.reply = _text(payload, "last_assistant_message")
        self.lists_background_tasks = "background_tasks" in payload
        self.background_tasks = [BackgroundTask(entry) for entry in fastjson.objects(payload.get("background_tasks"))]
        self.scheduled_prompts = _prompts_in(payload.get("session_crons"))
        self.context_is_exhausted = _names_a_context_limit(payload)


class StopFailure(Event):
    """An API error has ended the turn."""

    def __init__(self, name: str, payload: dict[str, Any]) -> None:
        super().__init__(name, payload)
        self.error = str(payload.get("error") or "unknown")
        self.is_rate_limit = self.error in ("rate_limit", "overloaded")


class PreCompact(Event):
    def __init__(self, name: str, payload: dict[str, Any]) -> None:
        super().__init__(name, payload)
        self.is_automatic = _text(payload, "trigger") == "auto"


class PostCompact(Event):
    def __init__(self, name: str, payload: dict[str, Any]) -> None:
        super().__init__(name, payload)
        # The summariser's whole reply.
        self.summary = _text(payload, "compact_summary")


class SubagentStart(Event):
    def __init__(self, name: str, payload: dict[str, Any]) -> None:
        super().__init__(name, payload)
        self.agent_type = _text(payload, "agent_type")


class StatusLine(Event):
    """What the status line's command is given. It is no hook event, and alone tells of the usage quota."""

    def __init__(self, payload: dict[str, Any]) -> None:
        super().__init__("Status", payload)
        self.start_dir = _text_if_any(fastjson.mapping(payload.get("workspace")), "project_dir") or self.start_dir
        self.model = _text_if_any(fastjson.mapping(payload.get("model")), "id")
        usage = fastjson.mapping(fastjson.mapping(payload.get("context_window")).get("current_usage"))
        self.count = transcript.Count(transcript.total(usage), version=payload.get("version"))

        # The percentage used of each period that is reported.
        self.quota: dict[str, int] = {}
        limits = fastjson.mapping(payload.get("rate_limits"))
        for period in QUOTA_PERIODS:
            limit = fastjson.mapping(limits.get(period))
            if "used_percentage" in limit:
                self.quota[period] = fastjson.count(limit["used_percentage"])


_TYPES: dict[str, type[Event]] = {
    "SessionStart": SessionStart,
    "SessionEnd": SessionEnd,
    "UserPromptSubmit": Prompt,
    "UserPromptExpansion": Expansion,
    "PostToolBatch": ToolBatch,
    "PostToolUse": ToolBatch,
    "Stop": Stop,
    "StopFailure": StopFailure,
    "PreCompact": PreCompact,
    "PostCompact": PostCompact,
    "SubagentStart": SubagentStart,
    "ModCall": ModCall,
}


def parse(payload: dict[str, Any], default: type[Event] = Event) -> Event:
    """The typed event. A payload that was written by hand may have no name, and is then taken as `default`."""
    name = _text(payload, "hook_event_name")
    if not name:
        name = next((known for known, kind in _TYPES.items() if kind is default), "")
    return _TYPES.get(name, Event)(name, payload)


def _text(payload: dict[str, Any], field: str) -> str:
    value = payload.get(field)
    if value is not None and not isinstance(value, str):
        raise BadEvent(f"{field} must be a string, not {type(value).__name__}")
    return value or ""


def _text_if_any(payload: dict[str, Any], field: str) -> str:
    """For fields that a hook can do without, so that a change in their type stops nothing."""
    value = payload.get(field)
    return value if isinstance(value, str) else ""


def _mods_report(payload: dict[str, Any]) -> Report | None:
    fields = fastjson.mapping(payload.get("contextmd"))
    if not fields:
        return None
    from .mod import Report  # without the mod, an idle hook has no time for another module

    return Report(fields)


def _prompts_in(entries: object) -> list[str]:
    return [str(entry["prompt"]) for entry in fastjson.objects(entries) if entry.get("prompt")]


def _names_a_context_limit(payload: dict[str, Any]) -> bool:
    reasons = f"{payload.get('stop_reason', '')} {payload.get('reason', '')}".lower()
    return any(limit in reasons for limit in _CONTEXT_LIMITS)


def _estimate_tokens(result: object, depth: int = 0) -> int:
    """Roughly what a tool's result adds to the context."""
    if isinstance(result, str):
        return text.estimate_tokens(result)
    if depth >= _MAX_RESULT_DEPTH:
        return 0
    if isinstance(result, dict):
        if result.get("type") in ("image", "document", "pdf"):
            return _IMAGE_TOKENS
        result = [value for field, value in result.items() if field not in _UNSEEN_RESULT_FIELDS]
    if isinstance(result, list):
        return sum([_estimate_tokens(part, depth + 1) for part in result])
    return 0
