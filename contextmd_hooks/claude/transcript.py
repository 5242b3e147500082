"""Reading the end of a Claude Code transcript, in time that does not depend on its size."""

from __future__ import annotations

from ..core import fastjson, files
from . import messages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

# Longer rows are tool results and images, which hold nothing that is looked for here.
MAX_ROW_BYTES = 16 * 1024 * 1024
_TOKEN_FIELDS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")


def parse(line: bytes) -> dict[str, Any]:
    """A main-thread row. Half-written lines and subagents' rows come back empty."""
    try:
        row = fastjson.mapping(fastjson.loads(line.decode("utf-8", "replace").lstrip("\ufeff")))
    except ValueError:
        return {}
    return {} if row.get("isSidechain") else row


def blocks(row: dict[str, Any]) -> list[dict[str, Any]]:
    return content_blocks(fastjson.mapping(row.get("message")).get("content"))


def content_blocks(content: object) -> list[dict[str, Any]]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else fastjson.objects(content)


def texts(content: list[dict[str, Any]]) -> list[str]:
    return [b["text"] for b in content if b.get("type") == "text" and isinstance(b.get("text"), str)]


def backwards(path: str, needles: tuple[bytes, ...], stop: int = 0) -> Iterator[tuple[int, dict[str, Any]]]:
    """Rows whose line holds one of `needles`, last first, with their offsets, down to offset `stop`."""
    file = files.open_regular(path) if path else None
    if file is None:
        return
    with file:
        end = position = file.seek(0, 2)
        step = 8192
        while position > stop:
            size = min(step, position - stop)
            position -= size
            step = min(step * 4, 1 << 18)
            file.seek(position)
            chunk = file.read(size)
            cut = len(chunk)
            while (cut := chunk.rfind(b"\n", 0, cut)) >= 0 or position == stop:
                start = position + cut + 1
                if end <= position + len(chunk):
                    line = chunk[cut + 1 : end - position]
                elif end - start <= MAX_ROW_BYTES and not _is_tool_result(chunk[cut + 1 : cut + 600], needles):
                    file.seek(start)
                    line = file.read(end - start)
                else:
                    line = b""
                if any(needle in line for needle in needles) and (row := parse(line)):
                    yield start, row
                end = start - 1
                if cut < 0:
                    break


def _is_tool_result(start_of_line: bytes, needles: tuple[bytes, ...]) -> bool:
    """Spares reading megabytes twice when looking for token counts."""
    return b'"usage"' in needles and b'"tool_result"' in start_of_line


def row_tokens(row: dict[str, Any]) -> int:
    """The context size that an assistant row reports; 0 for an error row or any other row."""
    if row.get("type") != "assistant":
        return 0
    usage = fastjson.mapping(fastjson.mapping(row.get("message")).get("usage"))
    # With iterations the top level is their sum, an advisor's included.
    own = [step for step in fastjson.objects(usage.get("iterations")) if step.get("type") == "message"]
    return total(own[-1] if own else usage)


def total(usage: dict[str, Any]) -> int:
    return sum([fastjson.count(usage.get(field)) for field in _TOKEN_FIELDS])


class Count:
    """A token count, where its row is, and the model and the Claude Code that it comes from."""

    def __init__(self, tokens: int | None, offset: int = 0, model: object = "", version: object = "") -> None:
        self.tokens, self.offset, self.model, self.version = tokens, offset, str(model or ""), str(version or "")


def last_count(path: str, stop: int = 0) -> Count:
    """With no count since the last compaction, `tokens` is None and `offset` is where to estimate from."""
    for offset, row in backwards(path, (b'"usage"', b'"compact_boundary"'), stop):
        if row.get("subtype") == "compact_boundary":
            after = fastjson.count(fastjson.mapping(row.get("compactMetadata")).get("postTokens"))
            return Count(after or None, offset, version=row.get("version"))
        if tokens := row_tokens(row):
            return Count(tokens, offset, row["message"].get("model"), row.get("version"))
    return Count(None, stop)


def compacted_since(path: str, offset: int) -> bool:
    rows = backwards(path, (b'"compact_boundary"',), offset)
    return any(row.get("subtype") == "compact_boundary" for _, row in rows)


def used_a_tool(path: str, since: int) -> bool:
    rows = backwards(path, (b'"tool_use"',), since)
    return any(block.get("type") == "tool_use" for _, row in rows for block in blocks(row))


def last_todos(path: str) -> list[dict[str, Any]]:
    """The list given to the latest TodoWrite call."""
    for _, row in backwards(path, (b'"TodoWrite"',), max(files.size(path) - 2 * MAX_ROW_BYTES, 0)):
        for block in reversed(blocks(row)):
            if block.get("name") == "TodoWrite":
                return fastjson.objects(fastjson.mapping(block.get("input")).get("todos"))
    return []


def held_prompts(path: str, since: int) -> list[str]:
    """What the user has typed in mid-turn, and has not taken back."""
    held, taken_back = [], set()
    for _, row in backwards(path, (b'"queue-operation"',), since):
        if row.get("type") == "queue-operation" and isinstance(content := row.get("content"), str):
            if row.get("operation") == "popAll":
                taken_back.add(content)
            elif row.get("operation") == "enqueue" and content not in taken_back:
                held.append(content)
    return held


def has_reply(path: str, since: int = 0) -> bool:
    rows = backwards(path, (b'"assistant"',), since)
    return any(row.get("type") == "assistant" and not row.get("isApiErrorMessage") for _, row in rows)


def from_machine(row: dict[str, Any]) -> bool:
    """Whether Claude Code marks a prompt's row as something that no person typed."""
    return bool(
        row.get("isMeta")
        or row.get("isCompactSummary")
        or row.get("promptSource") == "system"
        or fastjson.mapping(row.get("origin")).get("kind", "human") != "human"
    )


def was_interrupted(path: str, since: int) -> bool:
    """Whether the user has pressed Esc."""
    for _, row in backwards(path, (messages.INTERRUPTED.encode(),), since):
        if row.get("type") == "user" and any(words.startswith(messages.INTERRUPTED) for words in texts(blocks(row))):
            return True
    return False


def prompts_holding(path: str, word: str, since: int) -> Iterator[tuple[str, bool]]:
    """Each prompt that holds `word`, with whether a person typed it."""
    for _, row in backwards(path, (word.encode(),), since):
        if row.get("type") == "user":
            for words in texts(blocks(row)):
                yield words.replace("</command-args>", "").strip(), not from_machine(row)


def ends_with_a_plan(path: str) -> bool:
    """Whether the model's last step was to offer a plan. Approving one with "clear context" arrives as a `/clear`."""
    for _, row in backwards(path, (b'"assistant"',)):
        if row.get("type") == "assistant":
            return any(block.get("name") == "ExitPlanMode" for block in blocks(row))
    return False


def turn_is_over(path: str, offset: int) -> bool:
    for _, row in backwards(path, (b'"type"',), offset):
        if row.get("subtype") == "turn_duration":
            return True
        if row.get("subtype") == "stop_hook_summary":  # unless another Stop hook has sent the model back
            return not row.get("hookErrors") and not row.get("hookAdditionalContext")
        if row.get("type") in ("user", "assistant"):
            break
    return False
