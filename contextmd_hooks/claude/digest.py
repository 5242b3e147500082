"""What a handoff needs from a transcript, gathered in one pass with bounded memory.

The pass only sorts lines by the bytes they hold and keeps their positions. Just the
latest few of each kind are parsed.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from ..core import files
from ..core.fastjson import mapping
from . import messages
from .transcript import MAX_ROW_BYTES, blocks, content_blocks, from_machine, parse, texts

_EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_REFUSAL = "The user doesn't want to proceed"
_APPROVAL = "User has approved your plan"
_KEPT = {"first": 1, "prompt": 300, "call": 200, "edit": 500, "error": 100, "text": 10, "goal": 1, "job": 100}
_LONGEST_KEPT = 200_000
# These fields follow a result's text, so only the end of a line is searched for them.
_RARE_RESULT = re.compile(rb'"(?:answers|backgroundTaskId|outputFile|task_id)"')


@dataclass
class Digest:
    requests: list[str] = field(default_factory=list)
    # None when the transcript never mentions a goal, so that an inherited one stands.
    goal: str | None = None
    reply: str = ""
    commands: list[str] = field(default_factory=list)
    failure: str = ""
    edited: list[str] = field(default_factory=list)
    # Background tasks that were started and have not reported back.
    background: list[str] = field(default_factory=list)


def read(path: str, since: int, is_request: Callable[[str], bool]) -> Digest:
    """`is_request` says which of the user's messages are about the work."""
    digest = Digest()
    file = files.open_regular(path) if path else None
    if file is None:
        return digest
    with file:
        file.seek(since)
        found = _index(file, is_request)

        def row_at(offset: int) -> dict[str, Any]:
            file.seek(offset)
            return parse(file.readline(MAX_ROW_BYTES))

        withdrawn = _rewound((offset, row_at(offset)) for offset in (*found["first"], *found["prompt"]))

        def rows(*kinds: str) -> Iterator[dict[str, Any]]:
            offsets = (offset for kind in kinds for offset in found[kind])
            return (row_at(offset) for offset in offsets if not any(offset in span for span in withdrawn))

        digest.requests += filter(None, (request_of(row, is_request) for row in rows("first", "prompt")))
        for row in rows("goal"):
            goal = mapping(row.get("attachment"))
            if goal.get("type") == "goal_status":
                digest.goal = "" if goal.get("met") or goal.get("failed") else str(goal.get("condition", ""))
        for row in rows("text"):
            if row.get("type") == "assistant" and not row.get("isApiErrorMessage"):
                digest.reply = "\n\n".join(texts(blocks(row))).strip() or digest.reply
        edits = {str(c.get("id")): _subject(c) for c in _calls(rows("edit")) if c.get("name") in _EDIT_TOOLS}
        calls = {str(c.get("id")): (c.get("name"), _subject(c)) for c in _calls(rows("call"))}
        digest.commands = [what for tool, what in calls.values() if tool in ("Bash", "PowerShell") and what][-15:]
        for row in rows("error"):
            for block in blocks(row):
                if block.get("is_error") is not True:
                    continue
                edits.pop(call := str(block.get("tool_use_id")), None)
                if not (output := _result_text(block)).startswith(_REFUSAL):
                    tool, what = calls.get(call, ("A tool", ""))
                    digest.failure = f"{tool}: {what}\n{output[-20_000:]}"
        digest.edited = list(dict.fromkeys(filter(None, edits.values())))
        digest.background = _running(rows("job"), calls)
    return digest


def _rewound(prompts: Iterable[tuple[int, dict[str, Any]]]) -> list[range]:
    """The parts of the file that `/rewind` took back. The prompt that follows one has the same parent as the first it undid."""
    spans, seen = [], dict[object, tuple[int, object]]()
    for offset, row in prompts:
        typed = row.get("type") == "user" and not from_machine(row) and texts(blocks(row))
        if typed and isinstance(parent := row.get("parentUuid", 0), (str, type(None))):
            start, undone = seen.setdefault(parent, (offset, row.get("uuid")))
            if undone != row.get("uuid"):
                spans.append(range(start, offset))
                seen[parent] = offset, row.get("uuid")
    return spans


def _running(rows: Iterable[dict[str, Any]], calls: dict[str, tuple[Any, str]]) -> list[str]:
    running: dict[str, str] = {}
    for row in rows:
        result = mapping(row.get("toolUseResult"))
        job = str(result.get("backgroundTaskId") or (result.get("isAsync") and result.get("agentId")) or "")
        for block in blocks(row) if job else ():
            what = calls.get(str(block.get("tool_use_id")), ("", ""))[1] or result.get("description", "")
            running[job] = f"{job}: {what}"
        if not job:  # a report that a task has ended, or the result of stopping one
            mentions = str(row)
            running = {job: what for job, what in running.items() if job not in mentions}
    return list(running.values())


def _index(file: BinaryIO, is_request: Callable[[str], bool]) -> dict[str, deque[int]]:
    found = {kind: deque[int](maxlen=kept) for kind, kept in _KEPT.items()}
    offset = file.tell()
    while line := file.readline(MAX_ROW_BYTES):
        for kind in _kinds(line):
            if kind != "prompt" or found["first"]:
                found[kind].append(offset)
            elif request_of(parse(line), is_request):  # kept however many follow it
                found["first"].append(offset)
        offset += len(line)
    return found


def _kinds(line: bytes) -> Iterator[str]:
    if b'"tool_result"' in line:
        if b'"is_error":true' in line or b'"is_error": true' in line:
            yield "error"
            if b"the user said" in line:
                yield "prompt"
        elif line.find(_APPROVAL.encode(), 0, 1000) >= 0:
            yield "prompt"
        elif _RARE_RESULT.search(line, max(len(line) - 4000, 0)):
            yield "prompt" if b'"answers"' in line else "job"
    elif b'"assistant"' in line:
        if b'"isSidechain":true' in line[:200]:
            return
        if b'"text"' in line:
            yield "text"
        if b'"tool_use"' in line:
            yield "call"
            if b'Edit"' in line or b'"Write"' in line:
                yield "edit"
    elif b'"goal_status"' in line:
        yield "goal"
    elif b'"<task-notification>' in line:
        yield "job"
    elif (b'"user"' in line or b'"queued_command"' in line) and b'"isMeta":true' not in line:
        yield "prompt"


def request_of(row: dict[str, Any], is_request: Callable[[str], bool]) -> str:
    """The user's own words in a row, if it holds any."""
    attachment = mapping(row.get("attachment"))
    if attachment.get("type") == "queued_command" and attachment.get("commandMode", "prompt") == "prompt":
        row, content = attachment, content_blocks(attachment.get("prompt"))
    elif row.get("type") == "user":
        content = blocks(row)
    else:
        return ""
    if from_machine(row):
        return ""
    result = mapping(row.get("toolUseResult"))
    if "questions" in result and (answers := mapping(result.get("answers"))):
        return "\n".join(f"(Asked: {question}) {answer}" for question, answer in answers.items())
    if "plan" in result and any(_result_text(block).startswith(_APPROVAL) for block in content):
        plan = f"in {result['filePath']}" if result.get("filePath") else f"that follows.\n{result['plan']}"
        return f"(Approved the plan {plan})"[:_LONGEST_KEPT]
    for block in content:
        if block.get("is_error") and (output := _result_text(block)).startswith(_REFUSAL):
            return output.partition("the user said:")[2].strip()
    text = "\n".join(part for part in texts(content) if not messages.is_machine_text(part)).strip()
    if text.startswith("<command-"):
        text = " ".join(_tag(name, text) for name in ("command-name", "command-args")).strip()
    name = messages.slash_command(text)[0]
    return "" if name in messages.BUILT_IN_COMMANDS or not is_request(text) else text[:_LONGEST_KEPT]


def _tag(name: str, text: str) -> str:
    return text.partition(f"<{name}>")[2].rpartition(f"</{name}>")[0]


def _calls(rows: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    return (block for row in rows for block in blocks(row) if block.get("type") == "tool_use")


def _subject(call: dict[str, Any]) -> str:
    given = mapping(call.get("input"))
    return str(given.get("command") or given.get("file_path") or given.get("notebook_path") or "")[:5_000]


def _result_text(block: dict[str, Any]) -> str:
    text = "\n".join(texts(content_blocks(block.get("content"))))
    return re.sub(r"\x1b\[[0-9;?]{0,20}[A-Za-z]", "", text[-_LONGEST_KEPT:])
