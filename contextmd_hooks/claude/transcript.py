"""Reading the end of a Claude Code transcript, in time that does not depend on its size."""

from __future__ import annotations

from ..core import fastjson, files
from . import messages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, BinaryIO

# Longer rows are tool results and images, which hold nothing that is looked for here.
MAX_ROW_BYTES = 16 * 1024 * 1024
_TOKEN_FIELDS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
# What is looked for is usually in the last row, so the first read is small.
_FIRST_CHUNK_BYTES = 8 * 1024
_LARGEST_CHUNK_BYTES = 256 * 1024
# A tool result says what it is within this many bytes.
_ROW_START_BYTES = 600
# How far back a turn is searched. A model that is told to stop does little after that.
_TURN_BYTES = 1024 * 1024


class Count:
    """A token count, where its row is, and the model and the Claude Code that it comes from."""

    def __init__(self, tokens: int | None, offset: int = 0, model: object = "", version: object = "") -> None:
        self.tokens = tokens
        self.offset = offset
        self.model = str(model or "")
        self.version = str(version or "")


# --- One row


def parse(line: bytes) -> dict[str, Any]:
    """A main-thread row. Half-written lines and subagents' rows come back empty."""
    try:
        value = fastjson.loads(line.decode("utf-8", "replace").lstrip("\ufeff"))
    except ValueError:
        return {}
    row = fastjson.mapping(value)
    return {} if row.get("isSidechain") else row


def blocks(row: dict[str, Any]) -> list[dict[str, Any]]:
    """The content blocks of a row's message."""
    message = fastjson.mapping(row.get("message"))
    return content_blocks(message.get("content"))


def content_blocks(content: object) -> list[dict[str, Any]]:
    """Content is either a list of blocks or a bare string."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return fastjson.objects(content)


def is_mid_turn_prompt(attachment: dict[str, Any]) -> bool:
    return attachment.get("type") == "queued_command" and attachment.get("commandMode", "prompt") == "prompt"


def texts(content: list[dict[str, Any]]) -> list[str]:
    return [block["text"] for block in content if block.get("type") == "text" and isinstance(block.get("text"), str)]


def tool_calls(row: dict[str, Any]) -> list[dict[str, Any]]:
    return [block for block in blocks(row) if block.get("type") == "tool_use"]


def is_reply(row: dict[str, Any]) -> bool:
    """Whether the model wrote the row. Claude Code stores an API error as an assistant row too."""
    return row.get("type") == "assistant" and not row.get("isApiErrorMessage")


def from_machine(row: dict[str, Any]) -> bool:
    """Whether Claude Code marks a prompt's row as something that no person typed."""
    if row.get("isMeta") or row.get("isCompactSummary") or row.get("promptSource") == "system":
        return True
    origin: object = fastjson.mapping(row.get("origin")).get("kind", "human")
    return origin != "human"


def row_tokens(row: dict[str, Any]) -> int:
    """The context size that an assistant row reports; 0 for an error row or any other row."""
    if row.get("type") != "assistant":
        return 0
    message = fastjson.mapping(row.get("message"))
    usage = fastjson.mapping(message.get("usage"))
    # With iterations the top level is their sum, an advisor's included.
    own_steps = [step for step in fastjson.objects(usage.get("iterations")) if step.get("type") == "message"]
    return total(own_steps[-1] if own_steps else usage)


def total(usage: dict[str, Any]) -> int:
    return sum([fastjson.count(usage.get(field)) for field in _TOKEN_FIELDS])


# --- Questions about the latest rows


def last_count(path: str, stop: int = 0) -> Count:
    """With no count since the last compaction, `tokens` is None and `offset` is where to estimate from."""
    for offset, row in _rows_backwards(path, (b'"usage"', b'"compact_boundary"'), stop):
        if row.get("subtype") == "compact_boundary":
            metadata = fastjson.mapping(row.get("compactMetadata"))
            tokens_after = fastjson.count(metadata.get("postTokens"))
            return Count(tokens_after or None, offset, version=row.get("version"))
        tokens = row_tokens(row)
        if tokens:
            return Count(tokens, offset, row["message"].get("model"), row.get("version"))
    return Count(None, stop)


def compacted_since(path: str, offset: int) -> bool:
    rows = _rows_holding(path, '"compact_boundary"', offset)
    return any(row.get("subtype") == "compact_boundary" for row in rows)


def used_a_tool(path: str, since: int) -> bool:
    return any(tool_calls(row) for row in _rows_holding(path, '"tool_use"', since))


def last_todos(path: str) -> list[dict[str, Any]]:
    """The list given to the latest TodoWrite call."""
    since = max(files.size(path) - 2 * MAX_ROW_BYTES, 0)
    for row in _rows_holding(path, '"TodoWrite"', since):
        for block in reversed(blocks(row)):
            if block.get("name") == "TodoWrite":
                tool_input = fastjson.mapping(block.get("input"))
                return fastjson.objects(tool_input.get("todos"))
    return []


def held_prompts(path: str, since: int) -> list[str]:
    """What the user has typed in mid-turn, and has not taken back."""
    held = []
    taken_back = set()
    for row in _rows_holding(path, '"queue-operation"', since):
        prompt = "\n".join(texts(content_blocks(row.get("content"))))
        if row.get("type") != "queue-operation" or not prompt:
            continue
        if row.get("operation") == "popAll":
            taken_back.add(prompt)
        elif row.get("operation") == "enqueue" and prompt not in taken_back:
            held.append(prompt)
    return held


def holds_an_unnamed_command(path: str) -> bool:
    """With a mod loaded, a slash command that waits for the turn's end is stored without its words."""
    since = max(files.size(path) - _TURN_BYTES, 0)
    for row in _rows_holding(path, '"queue-operation"', since):
        if row.get("operation") in ("dequeue", "popAll"):
            return False
        if row.get("operation") == "enqueue" and "content" not in row:
            return True
    return False


def last_mid_turn_prompt(path: str) -> str:
    """What the user last typed during this turn. Claude Code 2.1.240 tells no hook of such a prompt."""
    since = max(files.size(path) - _TURN_BYTES, 0)
    for _, row in _rows_backwards(path, (b'"queued_command"', b'"user"'), since):
        if _prompts_in(row):
            break  # the prompt that began the turn
        attachment = fastjson.mapping(row.get("attachment"))
        if is_mid_turn_prompt(attachment) and not from_machine(attachment):
            return "\n".join(texts(content_blocks(attachment.get("prompt"))))
    return ""


def replies(path: str, since: int = 0) -> Iterator[dict[str, Any]]:
    """The model's rows, last first."""
    return filter(is_reply, _rows_holding(path, '"assistant"', since))


def has_reply(path: str, since: int = 0) -> bool:
    return any(replies(path, since))


def was_interrupted(path: str, since: int) -> bool:
    """Whether the user has pressed Esc."""
    return any(_interruptions(path, since))


def first_interrupted_at(path: str, since: int) -> float:
    """0 if the user has not pressed Esc."""
    from ..core import clock  # an idle hook has no use for it

    times = [clock.seconds(str(row.get("timestamp"))) for row in _interruptions(path, since)]
    return min(times, default=0)


def _interruptions(path: str, since: int) -> Iterator[dict[str, Any]]:
    for row in _rows_holding(path, messages.INTERRUPTED, since):
        if any(prompt.startswith(messages.INTERRUPTED) for prompt in _prompts_in(row)):
            yield row


def prompts_holding(path: str, word: str, since: int) -> Iterator[tuple[str, bool]]:
    """Each prompt that holds `word`, with whether a person typed it."""
    for row in _rows_holding(path, word, since):
        for prompt in _prompts_in(row):
            yield messages.as_typed(prompt), not from_machine(row)


def _prompts_in(row: dict[str, Any]) -> list[str]:
    return texts(blocks(row)) if row.get("type") == "user" else []


def goal_was_met(path: str, since: int) -> bool:
    """Whether the latest word on a `/goal` is that it is met."""
    for row in _rows_holding(path, '"goal_status"', since):
        attachment = fastjson.mapping(row.get("attachment"))
        if attachment.get("type") == "goal_status":
            return bool(attachment.get("met"))
    return False


def ends_with_a_plan(path: str) -> bool:
    """Whether the model's last step was to offer a plan. Approving one with "clear context" arrives as a `/clear`."""
    for row in _rows_holding(path, '"assistant"', since=0):
        if row.get("type") == "assistant":
            return any(block.get("name") == "ExitPlanMode" for block in blocks(row))
    return False


def turn_is_over(path: str, offset: int) -> bool:
    for row in _rows_holding(path, '"type"', offset):
        if row.get("subtype") == "turn_duration":
            return True
        if row.get("subtype") == "stop_hook_summary":
            sent_back_by_a_hook = row.get("hookErrors") or row.get("hookAdditionalContext")
            return not sent_back_by_a_hook
        if row.get("type") in ("user", "assistant"):
            return False
    return False


# --- Reading backwards


def _rows_holding(path: str, needle: str, since: int) -> Iterator[dict[str, Any]]:
    """Rows whose line holds `needle`, last first, down to offset `since`."""
    for _, row in _rows_backwards(path, (needle.encode(),), since):
        yield row


def _rows_backwards(path: str, needles: tuple[bytes, ...], stop: int) -> Iterator[tuple[int, dict[str, Any]]]:
    """Rows whose line holds one of `needles`, last first, with their offsets, down to offset `stop`."""
    file = files.open_regular(path) if path else None
    if file is None:
        return
    # A tool result has no token count, and skipping a long one spares reading megabytes twice.
    skip_tool_results = b'"usage"' in needles
    with file:
        for offset, line in _lines_backwards(file, stop, skip_tool_results):
            if not any(needle in line for needle in needles):
                continue
            row = parse(line)
            if row:
                yield offset, row


def _lines_backwards(file: BinaryIO, stop: int, skip_tool_results: bool) -> Iterator[tuple[int, bytes]]:
    """Each line with its offset. One that spans chunks is read again when its start is found, if it is worth that."""
    size = file.seek(0, 2)
    line_end = size
    for chunk_start, chunk in _chunks_backwards(file, stop, size):
        for index in _line_starts(chunk, starts_with_a_line=chunk_start == stop):
            line_start = chunk_start + index
            length = line_end - line_start
            line_end = line_start - 1

            if index + length <= len(chunk):
                yield line_start, chunk[index : index + length]
                continue
            is_unwanted = skip_tool_results and b'"tool_result"' in chunk[index : index + _ROW_START_BYTES]
            if length <= MAX_ROW_BYTES and not is_unwanted:
                file.seek(line_start)
                yield line_start, file.read(length)


def _chunks_backwards(file: BinaryIO, stop: int, end: int) -> Iterator[tuple[int, bytes]]:
    chunk_bytes = _FIRST_CHUNK_BYTES
    while end > stop:
        start = max(end - chunk_bytes, stop)
        file.seek(start)
        yield start, file.read(end - start)
        end = start
        chunk_bytes = min(chunk_bytes * 4, _LARGEST_CHUNK_BYTES)


def _line_starts(chunk: bytes, starts_with_a_line: bool) -> Iterator[int]:
    """Where lines start in a chunk, last first."""
    newline = chunk.rfind(b"\n")
    while newline >= 0:
        yield newline + 1
        newline = chunk.rfind(b"\n", 0, newline)
    if starts_with_a_line:
        yield 0
