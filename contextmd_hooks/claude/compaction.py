"""Where Claude Code compacts. Only the mod is told, so without it this follows the rules as they were measured."""

from __future__ import annotations

from ..core import fastjson, switches
from . import host, models

# Claude Code reserves this much for a reply, and compacts or gives up a margin short of the rest.
_REPLY_RESERVE = 20_000
_COMPACT_MARGIN = 13_000
_GIVE_UP_MARGIN = 3_000
# A smaller window is raised to this.
_SMALLEST_CHOICE = 100_000
# From this version on, "auto" keeps the models that have a large window to a part of it.
_AUTO_SINCE = [2, 1, 339]
_AUTO_WINDOW = 400_000
_PERCENT_VARIABLE = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"
# Stands for a window that is left to Claude Code.
AUTO = -1


def limit(
    window: int, start_dir: str, model: str, version: str, flag: int, settings_at_launch: str
) -> tuple[int, bool]:
    """The token count at which Claude Code steps in, and whether it compacts there or fails.

    `flag` is the window that --autocompact gave. It holds for as long as `windows_in` is `settings_at_launch`.
    """
    layers = settings(start_dir)
    if not _is_enabled(layers):
        return _short_of(window, _GIVE_UP_MARGIN), False

    if flag and settings_at_launch != windows_in(layers):
        flag = 0
    chosen = host.number("CLAUDE_CODE_AUTO_COMPACT_WINDOW") or flag or _window_in_settings(layers, model)
    if chosen > 0:
        window = min(window, max(chosen, _SMALLEST_CHOICE))
    elif not host.number(_PERCENT_VARIABLE) and _has_auto_window(model, version):
        window = min(window, _AUTO_WINDOW)

    return _lowered(_short_of(window, _COMPACT_MARGIN), window), True


def reported_limit(window: int, compacts_at: int) -> tuple[int, bool]:
    """The same, from the count that Claude Code gives the mod, which is 0 if compaction is off."""
    if not compacts_at:
        return _short_of(window, _GIVE_UP_MARGIN), False
    compaction_window = compacts_at + _REPLY_RESERVE + _COMPACT_MARGIN
    return _lowered(compacts_at, compaction_window), True


def _lowered(tokens: int, window: int) -> int:
    """Claude Code obeys this variable, but leaves it out of the count that it reports."""
    percent = host.number(_PERCENT_VARIABLE)
    if percent and window > 2 * _REPLY_RESERVE:
        return min(tokens, (window - _REPLY_RESERVE) * percent // 100)
    return tokens


def settings(start_dir: str) -> list[dict[str, object]]:
    """Claude Code's settings files that say something about compaction, weakest first."""
    return host.settings(start_dir, "autoCompact")


def windows_in(layers: list[dict[str, object]]) -> str:
    """Every window that the settings name, as a text that changes when `/autocompact` is run."""
    windows = []
    for layer in layers:
        for entry in (layer, *_model_entries(layer).values()):
            if "autoCompactWindow" in entry:
                windows.append(entry["autoCompactWindow"])
    return repr(windows)


def _is_enabled(layers: list[dict[str, object]]) -> bool:
    if switches.is_on("DISABLE_AUTO_COMPACT") or switches.is_on("DISABLE_COMPACT"):
        return False
    for layer in reversed(layers):
        if "autoCompactEnabled" in layer:
            return layer["autoCompactEnabled"] is not False
    return True


def _short_of(window: int, margin: int) -> int:
    """The window less the reserve and a margin. A tiny window keeps half of itself."""
    return max(window - _REPLY_RESERVE - margin, window // 2, 1)


def _has_auto_window(model: str, version: str) -> bool:
    release = version[:30].partition("-")[0]
    numbers = [int(part) for part in release.split(".") if part.isdecimal()]
    may_be_claude = not model or "claude-" in model
    return numbers >= _AUTO_SINCE and may_be_claude and not models.is_small(model)


def _window_in_settings(layers: list[dict[str, object]], model: str) -> int:
    """The strongest file that sets a window decides. Within it, the model's own entry comes first."""
    for layer in reversed(layers):
        own_entries = [entry for key, entry in _model_entries(layer).items() if _key_means(key, model)]
        for entry in (*own_entries, layer):
            if "autoCompactWindow" in entry:
                return fastjson.count(entry["autoCompactWindow"]) or AUTO
    return AUTO


def _model_entries(layer: dict[str, object]) -> dict[str, dict[str, object]]:
    entries = fastjson.mapping(layer.get("modelSettings"))
    return {key: fastjson.mapping(entry) for key, entry in entries.items()}


def _key_means(key: str, model: str) -> bool:
    """Whether a settings key means this model: by its family, or by its name with a date or a cloud's additions."""
    name = key.lower().removesuffix("[1m]")
    if not name or name not in model:
        return False
    is_family = name.isalpha()
    suffix = model.partition(name)[2]
    return is_family or not suffix or suffix.startswith(("[", "@", "-v", "-20"))
