"""Where Claude Code compacts. No event says, so this follows its rules as they were measured."""

from __future__ import annotations

from ..core import fastjson, switches
from . import host, models

# Claude Code reserves this much for a reply, and compacts or gives up this far short of the rest.
_REPLY_RESERVE, _COMPACT_MARGIN, _GIVE_UP_MARGIN = 20_000, 13_000, 3_000
# From this version on, "auto" keeps the models that have a large window to a part of it.
_AUTO_WINDOW, _AUTO_SINCE = 400_000, [2, 1, 339]
AUTO = -1


def limit(
    window: int, start_dir: str, model: str, version: str, flag: int, settings_at_launch: str
) -> tuple[int, bool]:
    """The token count at which Claude Code steps in, and whether it compacts there or fails.

    `flag` is the window that --autocompact gave. It holds for as long as `windows_in` is `settings_at_launch`.
    """
    layers = settings(start_dir)
    enabled = [True, *(layer["autoCompactEnabled"] for layer in layers if "autoCompactEnabled" in layer)][-1]
    if enabled is False or switches.is_on("DISABLE_AUTO_COMPACT") or switches.is_on("DISABLE_COMPACT"):
        return max(window - _REPLY_RESERVE - _GIVE_UP_MARGIN, window // 2, 1), False
    percent = host.number("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE")
    if flag and settings_at_launch != windows_in(layers):
        flag = 0
    chosen = host.number("CLAUDE_CODE_AUTO_COMPACT_WINDOW") or flag or _setting(layers, model)
    if chosen > 0:
        window = min(window, max(chosen, 100_000))
    elif not percent and _has_auto_window(model, version):
        window = min(window, _AUTO_WINDOW)
    tokens = max(window - _REPLY_RESERVE - _COMPACT_MARGIN, window // 2, 1)
    if percent and window > 2 * _REPLY_RESERVE:
        tokens = min(tokens, (window - _REPLY_RESERVE) * percent // 100)
    return tokens, True


def settings(start_dir: str) -> list[dict[str, object]]:
    return host.settings(start_dir, "autoCompact")


def windows_in(layers: list[dict[str, object]]) -> str:
    """Changes when `/autocompact` is run."""
    entries = [
        entry
        for layer in layers
        for entry in map(fastjson.mapping, (layer, *fastjson.mapping(layer.get("modelSettings")).values()))
    ]
    return repr([entry["autoCompactWindow"] for entry in entries if "autoCompactWindow" in entry])


def _has_auto_window(model: str, version: str) -> bool:
    numbers = [int(part) for part in version[:30].partition("-")[0].split(".") if part.isdecimal()]
    return numbers >= _AUTO_SINCE and (not model or "claude-" in model) and not models.is_small(model)


def _setting(layers: list[dict[str, object]], model: str) -> int:
    """The strongest file that sets a window decides. Within it, the model's own entry comes first."""
    for layer in reversed(layers):
        own = [entry for name, entry in fastjson.mapping(layer.get("modelSettings")).items() if _names(name, model)]
        for entry in map(fastjson.mapping, (*own, layer)):
            if "autoCompactWindow" in entry:
                return fastjson.count(entry["autoCompactWindow"]) or AUTO
    return AUTO


def _names(name: str, model: str) -> bool:
    """Whether a settings key means this model: by its family, or by its name with a date or a cloud's additions."""
    name = name.lower().removesuffix("[1m]")
    _, found, rest = model.partition(name or "\0")
    return bool(found) and (name.isalpha() or not rest or rest.startswith(("[", "@", "-v", "-20")))
