"""How full the context is, measured against the point where Claude Code would compact."""

from __future__ import annotations

import os

from ...claude import compaction, host, transcript
from ...core import files, switches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.settings import Settings
    from ..state.store import State

SMALL_WINDOW, LARGE_WINDOW = 200_000, 1_000_000
_RUN_MAX_TOKENS = 200_000
_IMAGE_TOKENS = 1_600


class Usage:
    def __init__(self, tokens: int, window: int, limit: int, *, estimated: bool, assumed: bool, compacts: bool):
        self.tokens, self.window, self.limit = tokens, window, limit
        self.estimated = estimated
        # The limit rests on a guessed window, so nothing drastic may follow from it.
        self.assumed = assumed
        self.compacts = compacts
        self.left = max(0.0, 100 * (limit - tokens) / limit)

    @property
    def percent_left(self) -> int:
        return round(self.left)

    def __str__(self) -> str:
        basis = "estimated from the transcript's size"
        if not self.estimated:
            basis = f"{self.tokens:,} of {self.limit:,} tokens used"
        return f"{self.percent_left}% of the context is left ({basis})"


def measure(
    path: str,
    settings: Settings,
    start_dir: str,
    state: State,
    *,
    extra: int = 0,
    window: int = 0,
    known: transcript.Count | None = None,
) -> Usage:
    """Usage by the transcript at `path`, plus `extra` tokens that are not in it yet, or by a `known` count."""
    size = files.size(path)
    start = state.counts_from if state.counts_from <= size else 0
    last = known if known and known.tokens else transcript.last_count(path, start)
    counted, model = last.tokens, last.model
    window = window or settings["context.window"]
    assumed = False
    if not window:
        window = state.window or _window_of(state.model or os.environ.get("ANTHROPIC_MODEL", ""), model)
        if not state.window and (counted or 0) > (window or SMALL_WINDOW):
            window = LARGE_WINDOW
        assumed = not window and not state.run  # under `run`, turning over early costs little
        window = window or SMALL_WINDOW
    limit, compacts = compaction.limit(window, start_dir, (state.model or model).lower(), last.version, state)
    ceiling = settings["context.max_tokens"] or (_RUN_MAX_TOKENS if state.run else 0)
    if ceiling and ceiling <= limit:
        limit, assumed = ceiling, False
    if counted is not None:
        return Usage(counted + extra, window, limit, estimated=False, assumed=assumed, compacts=compacts)
    tokens = limit * (size - last.offset) // (settings["context.max_transcript_kb"] * 1024)
    return Usage(tokens, window, limit, estimated=True, assumed=False, compacts=compacts)


def _window_of(chosen: str, answering: str) -> int:
    """The window that the model's name and the environment imply; 0 if they do not settle it.

    `answering` comes from the transcript, which drops the [1m] that `chosen` would show.
    """
    chosen = chosen.lower()
    small_only = switches.is_on("CLAUDE_CODE_DISABLE_1M_CONTEXT")
    declared = host.number("CLAUDE_CODE_MAX_CONTEXT_TOKENS")
    if "haiku" in (answering or chosen) and "haiku-5" not in (answering or chosen):
        return SMALL_WINDOW
    if "[1m]" in chosen and not small_only:
        return LARGE_WINDOW
    if declared and "claude-" not in (chosen or answering):
        return declared
    return SMALL_WINDOW if small_only or compaction.is_small(chosen) else 0


def estimate_tokens(result: object, depth: int = 0) -> int:
    """Roughly what a tool result adds to the context: four bytes to a token."""
    if isinstance(result, str):
        return (len(result) if result.isascii() else len(result.encode("utf-8", "replace"))) // 4
    if isinstance(result, dict) and depth < 20:
        if result.get("type") in ("image", "document", "pdf"):
            return _IMAGE_TOKENS
        # PostToolUse reports these two about an edit, but the model never sees them.
        result = [value for key, value in result.items() if key not in ("originalFile", "structuredPatch")]
    if isinstance(result, list) and depth < 20:
        return sum([estimate_tokens(item, depth + 1) for item in result])
    return 0
