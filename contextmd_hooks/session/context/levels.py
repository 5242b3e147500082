"""Which level the context is at. `left` is the percentage that is left."""

from __future__ import annotations

from ..state import wrap_up

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.settings import Settings

# Without a margin, a batch whose size was overestimated would pass for a rewind at the next count.
_REWIND_MARGIN = 15


def level(left: float, settings: Settings) -> int:
    if left <= settings["context.wrap_up_at"]:
        return wrap_up.FULL
    if left <= settings["context.warn_at"]:
        return wrap_up.WARNING
    return wrap_up.ROOMY


def tokens_at_next(known_level: int, limit: int, settings: Settings) -> int:
    """The token count at which a level above `known_level` is reached."""
    left: int = settings["context.wrap_up_at"]
    if known_level == wrap_up.ROOMY:
        left = max(left, settings["context.warn_at"])
    return limit * (100 - left) // 100


def is_well_clear(left: float, settings: Settings) -> bool:
    """Whether so much is left that a level which was reached earlier must have been undone."""
    first_level: int = max(settings["context.warn_at"], settings["context.wrap_up_at"])
    return left > min(first_level + _REWIND_MARGIN, 99)


def is_nearly_out(left: float, settings: Settings) -> bool:
    """Whether the model has used two thirds of what it was given to wind down in."""
    wrap_up_at: int = settings["context.wrap_up_at"]
    return left <= wrap_up_at / 3
