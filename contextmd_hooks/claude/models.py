"""The size of a model's context window, for when Claude Code has not reported it."""

from __future__ import annotations

import os

from ..core import switches
from . import host

SMALL_WINDOW = 200_000
LARGE_WINDOW = 1_000_000
# These have a small window unless their name ends in [1m].
_SMALL_MODELS = ("claude-3", "sonnet-4", "opus-4-0", "opus-4-1", "opus-4-2025", "opus-4-5", "opus-4-6")


def is_small(model: str) -> bool:
    return any(name in model for name in _SMALL_MODELS)


def window_of(chosen: str, answering: str) -> int:
    """The window that the model's name and the environment imply. 0 if they do not settle it.

    `answering` comes from the transcript, which drops the [1m] that `chosen` would show.
    """
    chosen = (chosen or os.environ.get("ANTHROPIC_MODEL", "")).lower()
    small_only = switches.is_on("CLAUDE_CODE_DISABLE_1M_CONTEXT")
    declared = host.number("CLAUDE_CODE_MAX_CONTEXT_TOKENS")
    in_use = answering or chosen
    if "haiku" in in_use and "haiku-5" not in in_use:
        return SMALL_WINDOW
    if "[1m]" in chosen and not small_only:
        return LARGE_WINDOW
    if declared and "claude-" not in (chosen or answering):
        return declared
    if small_only or is_small(chosen):
        return SMALL_WINDOW
    return 0
