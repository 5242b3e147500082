"""Finding the latest rows of each kind in a whole transcript, in one pass with bounded memory.

The pass only sorts lines by the bytes they hold and keeps their offsets. Just the latest few of
each kind are parsed. So a kind is a guess, and whoever reads a row checks what it is.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, NamedTuple

from . import transcript, user_requests

# The kinds. They are strings because an Enum's members are slow to look up, and every line needs some.
FIRST_REQUEST = "first request"  # kept apart, so that it stays however many prompts follow it
PROMPT = "prompt"
TEXT = "text"
CALL = "call"
EDIT = "edit"
ERROR = "error"
GOAL = "goal"
BACKGROUND = "background"

_ROWS_KEPT = {
    FIRST_REQUEST: 1,
    PROMPT: 300,
    TEXT: 10,
    CALL: 200,
    EDIT: 500,
    ERROR: 100,
    GOAL: 1,
    BACKGROUND: 100,
}
_APPROVAL = user_requests.APPROVAL.encode()
# These fields follow a result's text, so only the end of a line is searched for them.
_ANSWER_OR_TASK_FIELD = re.compile(rb'"(?:answers|backgroundTaskId|outputFile|task_id)"')


class _Prompt(NamedTuple):
    offset: int
    uuid: object


class RowIndex:
    """The rows from offset `since` on, less those that `/rewind` took back. The file must stay open."""

    def __init__(self, file: BinaryIO, since: int, is_request: Callable[[str], bool]) -> None:
        self._file = file
        self._offsets = _offsets_by_kind(file, since, is_request)
        self._rewound = self._rewound_spans()

    def rows(self, *kinds: str) -> Iterator[dict[str, Any]]:
        for kind in kinds:
            for offset in self._offsets[kind]:
                if not any(offset in span for span in self._rewound):
                    yield self._row_at(offset)

    def _row_at(self, offset: int) -> dict[str, Any]:
        self._file.seek(offset)
        return transcript.parse(self._file.readline(transcript.MAX_ROW_BYTES))

    def _rewound_spans(self) -> list[range]:
        """The prompt that follows a rewind has the same parent as the first prompt that the rewind undid."""
        spans = []
        by_parent: dict[str | None, _Prompt] = {}
        for offset in (*self._offsets[FIRST_REQUEST], *self._offsets[PROMPT]):
            row = self._row_at(offset)
            if not _is_typed(row) or not _names_its_parent(row):
                continue
            parent = row["parentUuid"]
            prompt = _Prompt(offset, row.get("uuid"))
            earlier = by_parent.setdefault(parent, prompt)
            if earlier.uuid != prompt.uuid:
                spans.append(range(earlier.offset, offset))
                by_parent[parent] = prompt
        return spans


def _is_typed(row: dict[str, Any]) -> bool:
    if row.get("type") != "user" or transcript.from_machine(row):
        return False
    return bool(transcript.texts(transcript.blocks(row)))


def _names_its_parent(row: dict[str, Any]) -> bool:
    """The first row of a conversation has null for its parent, which counts."""
    return "parentUuid" in row and isinstance(row["parentUuid"], (str, type(None)))


def _offsets_by_kind(file: BinaryIO, since: int, is_request: Callable[[str], bool]) -> dict[str, deque[int]]:
    offsets = {kind: deque[int](maxlen=kept) for kind, kept in _ROWS_KEPT.items()}
    first_request = offsets[FIRST_REQUEST]
    offset = file.seek(since)
    while line := file.readline(transcript.MAX_ROW_BYTES):
        for kind in _kinds(line):
            if first_request or kind != PROMPT:
                offsets[kind].append(offset)
            elif user_requests.request_in(transcript.parse(line), is_request):
                first_request.append(offset)
        offset += len(line)
    return offsets


def _kinds(line: bytes) -> list[str]:
    if b'"tool_result"' in line:
        return _kinds_of_result(line)
    if b'"assistant"' in line:
        return _kinds_of_reply(line)
    if b'"goal_status"' in line:
        return [GOAL]
    if b'"<task-notification>' in line:
        return [BACKGROUND]

    may_be_a_prompt = b'"user"' in line or b'"queued_command"' in line
    if may_be_a_prompt and b'"isMeta":true' not in line:
        return [PROMPT]
    return []


def _kinds_of_result(line: bytes) -> list[str]:
    """A result counts as a prompt when it carries the user's refusal, approval or answers."""
    if b'"is_error":true' in line or b'"is_error": true' in line:
        if b"the user said" in line:
            return [ERROR, PROMPT]
        return [ERROR]
    if line.find(_APPROVAL, 0, 1000) >= 0:
        return [PROMPT]
    end_of_line = max(len(line) - 4000, 0)
    if not _ANSWER_OR_TASK_FIELD.search(line, end_of_line):
        return []
    if b'"answers"' in line:
        return [PROMPT]
    return [BACKGROUND]


def _kinds_of_reply(line: bytes) -> list[str]:
    if b'"isSidechain":true' in line[:200]:
        return []
    kinds = []
    if b'"text"' in line:
        kinds.append(TEXT)
    if b'"tool_use"' in line:
        kinds.append(CALL)
        if b'Edit"' in line or b'"Write"' in line:
            kinds.append(EDIT)
    return kinds
