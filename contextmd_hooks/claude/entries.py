"""A transcript read forwards, as entries: who said what, and which tools were called.

The whole of a long transcript may pass through here, so a row is parsed only if its bytes show that it may hold an entry.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, NamedTuple

from ..core import files
from ..core.fastjson import mapping
from ..core.redact import redact
from . import machine_text, messages, transcript, user_requests

# The kinds. They are strings because they are stored, and because an Enum's members are slow to look up.
PROMPT = "prompt"  # the user starts a turn; `id` is the row's, and `name` its parent's
ASIDE = "aside"  # the user speaks during a turn: a correction, an answer, a refusal or an approval
INTERRUPT = "interrupt"
TEXT = "text"  # the model speaks
PLAN = "plan"  # a plan that the user approved
CALL = "call"  # `name` is the tool, and the text is what it was called on
FAILED = "failed"  # the call `id` failed, and the text is its output
REFUSED = "refused"  # the user refused the call `id`
STARTED = "started"  # the call `id` started the background task `name`
NOTICE = "notice"  # news of the background task `name`
REPORT = "report"  # a subagent's; `name` is what it was for
SUMMARY = "summary"  # Claude Code's, at a compaction
GOAL = "goal"  # the condition of a /goal; empty once it is over

EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
SHELL_TOOLS = ("Bash", "PowerShell")
# The `name` of a prompt whose row does not say what came before it.
UNKNOWN_PARENT = "?"

# The field of a call that says most about it is the first of these that it has.
_SUBJECTS = ("command", "file_path", "notebook_path", "pattern", "url", "query", "skill", "subject", "description")
_LONGEST_SUBJECT = 5_000
_LONGEST_FAILURE = 20_000
_BATCH_BYTES = 2 * 1024 * 1024
_BUFFER_BYTES = 256 * 1024
_ROW_START_BYTES = 400
_LONG_ROW_BYTES = 64 * 1024
_decode = json.JSONDecoder().raw_decode


class Entry(NamedTuple):
    kind: str
    # Where its row starts in the transcript.
    offset: int
    time: str
    text: str
    name: str = ""
    id: str = ""


class Reader:
    """Reads on from `offset`, which it advances. `is_request` says which typed prompts are about the work."""

    def __init__(self, path: str, offset: int, is_request: Callable[[str], bool]) -> None:
        self.offset = offset
        self._path = path
        self._is_request = is_request
        self._found: list[Entry] = []
        # Typed in mid-turn, and not yet given to the model.
        self.queued: list[str] = []
        self._time = ""

    def batches(self, skim_until: int = 0) -> Iterator[list[Entry]]:
        """Before the offset `skim_until`, only what the user or the summariser said is sure to be found."""
        file = files.open_regular(self._path, _BUFFER_BYTES) if self._path else None
        if file is None:
            return
        with file:
            file.seek(self.offset)
            while self._read_batch(file, skim_until):
                yield self._found
                self._found = []

    def _read_batch(self, file: BinaryIO, skim_until: int) -> bool:
        """False if there was nothing to read."""
        start = self.offset
        end = start + _BATCH_BYTES
        is_wanted = _may_hold_users_words if end <= skim_until else _may_hold_an_entry
        while self.offset < end:
            line = file.readline(transcript.MAX_ROW_BYTES)
            if not line.endswith(b"\n") and _is_being_written(line):
                file.seek(self.offset)
                break
            if is_wanted(line):
                self._read_row(_parse(line))
            self.offset += len(line)
        return self.offset > start

    def _add(self, kind: str, text: str, name: object = "", id_: object = "") -> None:
        self._found.append(Entry(kind, self.offset, self._time, text, str(name), str(id_)))

    def _read_row(self, row: dict[str, Any]) -> None:
        self._time = str(row.get("timestamp", ""))
        kind = row.get("type")
        if kind == "assistant":
            self._read_reply(row)
        elif kind == "user":
            self._read_user_row(row)
        elif kind == "attachment":
            self._read_attachment(mapping(row.get("attachment")))
        elif kind == "queue-operation":
            self._read_queue_operation(row)

    def _read_reply(self, row: dict[str, Any]) -> None:
        if not transcript.is_reply(row):
            return
        for block in transcript.blocks(row):
            kind = block.get("type")
            if kind == "tool_use":
                self._add(CALL, _subject(mapping(block.get("input"))), block.get("name"), block.get("id"))
            elif kind == "text":
                words = str(block.get("text") or "").strip()
                if words:
                    self._add(TEXT, words)

    def _read_user_row(self, row: dict[str, Any]) -> None:
        content = transcript.blocks(row)
        results = [block for block in content if block.get("type") == "tool_result"]
        words = "\n".join(transcript.texts(content))
        if row.get("isCompactSummary"):
            self._add(SUMMARY, machine_text.summary(words))
        elif results:
            for block in results:
                self._read_result(block, mapping(row.get("toolUseResult")))
            self._add_aside(user_requests.beside_results(row))
        elif words.startswith(messages.INTERRUPTED):
            self._add(INTERRUPT, "")
        elif not self._read_notice(words) and words and not transcript.from_machine(row):
            request = user_requests.typed(content, self._is_request)
            self._add(PROMPT, request, row.get("parentUuid", UNKNOWN_PARENT), row.get("uuid"))

    def _read_result(self, block: dict[str, Any], details: dict[str, Any]) -> None:
        call = block.get("tool_use_id")
        if block.get("is_error") is True:
            output = user_requests.result_text(block)
            if output.startswith(user_requests.REFUSAL):
                self._add(REFUSED, "", id_=call)
            else:
                self._add(FAILED, _end_of(output), id_=call)
        elif details.get("backgroundTaskId"):
            self._add(STARTED, "", details["backgroundTaskId"], call)
        elif details.get("isAsync") and details.get("agentId"):
            self._add(STARTED, str(details.get("description", "")), details["agentId"], call)
        elif details.get("agentId"):
            report = "\n\n".join(transcript.texts(transcript.content_blocks(details.get("content"))))
            self._add(REPORT, report, details.get("agentType", ""))
        elif details.get("task_id"):
            self._add(NOTICE, "", details["task_id"])  # the model has stopped the task
        elif mapping(details.get("task")).get("result"):
            self._add(REPORT, str(details["task"]["result"]), details["task"].get("description", ""))
        elif details.get("plan") and user_requests.is_approval(block):
            self._add(PLAN, str(details["plan"]))

    def _read_attachment(self, attachment: dict[str, Any]) -> None:
        content = transcript.content_blocks(attachment.get("prompt"))
        if attachment.get("type") == "goal_status":
            is_over = attachment.get("met") or attachment.get("failed")
            self._add(GOAL, "" if is_over else str(attachment.get("condition", "")))
        elif self._read_notice("\n".join(transcript.texts(content))):
            return
        elif transcript.is_mid_turn_prompt(attachment) and not transcript.from_machine(attachment):
            self._add_aside(user_requests.typed(content, self._is_request))

    def _read_queue_operation(self, row: dict[str, Any]) -> None:
        """Older versions store a mid-turn prompt only here. A `remove` with no content gives it to the model."""
        content = transcript.content_blocks(row.get("content"))
        operation = row.get("operation")
        if operation == "enqueue":
            self.queued.append(user_requests.typed(content, self._is_request))
            return
        if operation == "remove" and not content:
            for words in self.queued:
                if not words.startswith("/"):
                    self._add_aside(words)
        self.queued = []

    def _read_notice(self, words: str) -> bool:
        notice = machine_text.notice(words)
        if notice is None:
            return False
        self._add(NOTICE, "", notice.task_id)
        if notice.report:
            self._add(REPORT, notice.report, notice.subject)
        return True

    def _add_aside(self, words: str) -> None:
        if words:
            self._add(ASIDE, words)


def _is_being_written(last_line: bytes) -> bool:
    """For a line with no end. One of the largest size is only a piece of a longer line."""
    return len(last_line) < transcript.MAX_ROW_BYTES and not transcript.parse(last_line)


def _may_hold_an_entry(line: bytes) -> bool:
    if b'"tool_result"' not in line:
        return not line.startswith(b'{"type":"api-request')
    # Most results are plain output. Of the others, a failure has `true`, and words or a report have "text".
    if b"true" in line or b'"text"' in line:
        return True
    if b'"toolUseResult"' not in line:
        return False
    return any(field in line for field in (b'"answers"', b'"plan"', b'"backgroundTaskId"', b'"task_id"'))


def _may_hold_users_words(line: bytes) -> bool:
    """A row says what it is near its start, so most need no more than a glance."""
    start = line[:_ROW_START_BYTES]
    if b'"assistant"' in start:
        return False
    return b'"tool_result"' not in start or b'"text' in line or b'"answers' in line or b"the user said" in line


def _parse(line: bytes) -> dict[str, Any]:
    """A short row needs none of the limits that make `transcript.parse` slower."""
    if len(line) > _LONG_ROW_BYTES or not line.startswith(b"{"):
        return transcript.parse(line)
    try:
        row: dict[str, Any] = _decode(line.decode("utf-8", "replace"))[0]
    except (ValueError, RecursionError):
        return {}
    return {} if row.get("isSidechain") else row


def _end_of(output: str) -> str:
    """A secret that is cut in two is not recognised, so it is redacted first."""
    return output if len(output) <= _LONGEST_FAILURE else redact(output)[-_LONGEST_FAILURE:]


def _subject(tool_input: dict[str, Any]) -> str:
    for field in _SUBJECTS:
        if tool_input.get(field):
            return str(tool_input[field])[:_LONGEST_SUBJECT]
    plain_fields = [f"{field}={value}" for field, value in tool_input.items() if not isinstance(value, (dict, list))]
    return " ".join(plain_fields)[:_LONGEST_SUBJECT]
