"""What a handoff needs from a transcript: the requests, the last reply, and what was run and edited."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ..core import files
from ..core.fastjson import mapping
from . import row_index, transcript, user_requests

_EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_SHELL_TOOLS = ("Bash", "PowerShell")
_COMMANDS_KEPT = 15
_LONGEST_SUBJECT = 5_000
_LONGEST_FAILURE = 20_000


class Digest(NamedTuple):
    requests: list[str]
    # None when the transcript never mentions a goal, so that an inherited one stands.
    goal: str | None
    reply: str
    commands: list[str]
    failure: str
    edited: list[str]
    # Background tasks that were started and have not reported back.
    background: list[str]


class _Call(NamedTuple):
    tool: str
    # Its command or its file.
    subject: str


_UNKNOWN_CALL = _Call("A tool", "")


def read(path: str, since: int, is_request: Callable[[str], bool]) -> Digest:
    """`is_request` says which of the user's messages are about the work."""
    file = files.open_regular(path) if path else None
    if file is None:
        return Digest(requests=[], goal=None, reply="", commands=[], failure="", edited=[], background=[])

    with file:
        index = row_index.RowIndex(file, since, is_request)
        calls = _calls_by_id(index.rows(row_index.CALL))
        errors = _errors(index.rows(row_index.ERROR), calls)
        return Digest(
            requests=_requests(index.rows(row_index.FIRST_REQUEST, row_index.PROMPT), is_request),
            goal=_goal(index.rows(row_index.GOAL)),
            reply=_last_reply(index.rows(row_index.TEXT)),
            commands=_commands(calls),
            failure=errors.last_failure,
            edited=_edited(index.rows(row_index.EDIT), errors.call_ids),
            background=_running_tasks(index.rows(row_index.BACKGROUND), calls),
        )


def _requests(rows: Iterable[dict[str, Any]], is_request: Callable[[str], bool]) -> list[str]:
    found = [user_requests.request_in(row, is_request) for row in rows]
    return [request for request in found if request]


def _goal(rows: Iterable[dict[str, Any]]) -> str | None:
    goal = None
    for row in rows:
        status = mapping(row.get("attachment"))
        if status.get("type") == "goal_status":
            is_over = status.get("met") or status.get("failed")
            goal = "" if is_over else str(status.get("condition", ""))
    return goal


def _last_reply(rows: Iterable[dict[str, Any]]) -> str:
    last_reply = ""
    for row in rows:
        if transcript.is_reply(row):
            reply = "\n\n".join(transcript.texts(transcript.blocks(row))).strip()
            last_reply = reply or last_reply
    return last_reply


def _calls_by_id(rows: Iterable[dict[str, Any]]) -> dict[str, _Call]:
    calls = {}
    for row in rows:
        for block in transcript.tool_calls(row):
            calls[str(block.get("id"))] = _Call(str(block.get("name")), _subject(block))
    return calls


def _subject(call: dict[str, Any]) -> str:
    tool_input = mapping(call.get("input"))
    subject = tool_input.get("command") or tool_input.get("file_path") or tool_input.get("notebook_path") or ""
    return str(subject)[:_LONGEST_SUBJECT]


def _commands(calls: dict[str, _Call]) -> list[str]:
    commands = [call.subject for call in calls.values() if call.tool in _SHELL_TOOLS and call.subject]
    return commands[-_COMMANDS_KEPT:]


class _Errors(NamedTuple):
    # The calls that failed, or that the user refused.
    call_ids: set[str]
    # The last call that failed, with its output. A refusal is not a failure.
    last_failure: str


def _errors(rows: Iterable[dict[str, Any]], calls: dict[str, _Call]) -> _Errors:
    call_ids = set()
    last_failure = ""
    for row in rows:
        for block in transcript.blocks(row):
            if block.get("is_error") is not True:
                continue
            call_id = str(block.get("tool_use_id"))
            call_ids.add(call_id)

            output = user_requests.result_text(block)
            if not output.startswith(user_requests.REFUSAL):
                call = calls.get(call_id, _UNKNOWN_CALL)
                last_failure = f"{call.tool}: {call.subject}\n{output[-_LONGEST_FAILURE:]}"
    return _Errors(call_ids, last_failure)


def _edited(rows: Iterable[dict[str, Any]], failed_ids: set[str]) -> list[str]:
    """Each file once, in the order of its first edit."""
    edited = []
    for call_id, call in _calls_by_id(rows).items():
        is_edit = call.tool in _EDIT_TOOLS and call_id not in failed_ids
        if is_edit and call.subject and call.subject not in edited:
            edited.append(call.subject)
    return edited


def _running_tasks(rows: Iterable[dict[str, Any]], calls: dict[str, _Call]) -> list[str]:
    running: dict[str, str] = {}
    for row in rows:
        result = mapping(row.get("toolUseResult"))
        started_id = _started_task(result)
        if started_id:
            for block in transcript.blocks(row):
                call = calls.get(str(block.get("tool_use_id")), _UNKNOWN_CALL)
                description = call.subject or result.get("description", "")
                running[started_id] = f"{started_id}: {description}"
        else:
            # The row reports that a task has ended, or is the result of stopping one.
            report = str(row)
            running = {task_id: line for task_id, line in running.items() if task_id not in report}
    return list(running.values())


def _started_task(result: dict[str, Any]) -> str:
    """The id of the background command or agent that a tool result announces."""
    if result.get("backgroundTaskId"):
        return str(result["backgroundTaskId"])
    if result.get("isAsync") and result.get("agentId"):
        return str(result["agentId"])
    return ""
