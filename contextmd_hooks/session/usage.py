"""How full the context is, measured against the point where Claude Code would compact."""

from __future__ import annotations

import os

from ..core import fastjson, files
from ..core.settings import switched_on
from . import host, transcript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.settings import Settings
    from .state import State

SMALL_WINDOW, LARGE_WINDOW = 200_000, 1_000_000
# Claude Code reserves this much for a reply, and compacts or gives up this far short of the rest.
_REPLY_RESERVE, _COMPACT_MARGIN, _GIVE_UP_MARGIN = 20_000, 13_000, 3_000
_RUN_MAX_TOKENS = 200_000
_IMAGE_TOKENS = 1_600
# These have a small window unless their name ends in [1m].
_SMALL_MODELS = ("claude-3", "sonnet-4", "opus-4-0", "opus-4-1", "opus-4-2025", "opus-4-5", "opus-4-6")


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
    path: str, settings: Settings, start_dir: str, state: State, *, extra: int = 0, window: int = 0, known: int = 0
) -> Usage:
    """Usage by the transcript at `path`, plus `extra` tokens that are not in it yet, or by a `known` count."""
    size = files.size(path)
    start = state.counts_from if state.counts_from <= size else 0
    counted, offset, model = (known, 0, "") if known else transcript.last_count(path, start)
    window = window or settings["context.window"]
    assumed = False
    if not window:
        window = state.window or _window_of(state.model or os.environ.get("ANTHROPIC_MODEL", ""), model)
        if not state.window and (counted or 0) > (window or SMALL_WINDOW):
            window = LARGE_WINDOW
        assumed = not window and not state.run  # under `run`, turning over early costs little
        window = window or SMALL_WINDOW
    limit, compacts = _host_limit(window, start_dir)
    ceiling = settings["context.max_tokens"] or (_RUN_MAX_TOKENS if state.run else 0)
    if ceiling and ceiling <= limit:
        limit, assumed = ceiling, False
    if counted is not None:
        return Usage(counted + extra, window, limit, estimated=False, assumed=assumed, compacts=compacts)
    tokens = limit * (size - offset) // (settings["context.max_transcript_kb"] * 1024)
    return Usage(tokens, window, limit, estimated=True, assumed=False, compacts=compacts)


def _window_of(chosen: str, answering: str) -> int:
    """The window that the model's name and the environment imply; 0 if they do not settle it.

    `answering` comes from the transcript, which drops the [1m] that `chosen` would show.
    """
    chosen = chosen.lower()
    small_only = switched_on("CLAUDE_CODE_DISABLE_1M_CONTEXT")
    declared = host.number("CLAUDE_CODE_MAX_CONTEXT_TOKENS")
    if "haiku" in (answering or chosen):
        return SMALL_WINDOW
    if "[1m]" in chosen and not small_only:
        return LARGE_WINDOW
    if declared and "claude-" not in (chosen or answering):
        return declared
    return SMALL_WINDOW if small_only or any(name in chosen for name in _SMALL_MODELS) else 0


def _host_limit(window: int, start_dir: str) -> tuple[int, bool]:
    """The token count at which Claude Code steps in, and whether it compacts there or fails."""
    options = {key: value for layer in host.settings(start_dir, "autoCompact") for key, value in layer.items()}
    disabled = switched_on("DISABLE_AUTO_COMPACT") or switched_on("DISABLE_COMPACT")
    if disabled or options.get("autoCompactEnabled") is False:
        return max(window - _REPLY_RESERVE - _GIVE_UP_MARGIN, window // 2, 1), False
    chosen = host.number("CLAUDE_CODE_AUTO_COMPACT_WINDOW") or fastjson.count(options.get("autoCompactWindow"))
    if chosen:
        window = min(window, max(chosen, 100_000))
    limit = max(window - _REPLY_RESERVE - _COMPACT_MARGIN, window // 2, 1)
    percent = host.number("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE")
    if percent and window > 2 * _REPLY_RESERVE:
        limit = min(limit, (window - _REPLY_RESERVE) * percent // 100)
    return limit, True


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
