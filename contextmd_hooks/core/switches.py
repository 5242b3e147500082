"""Reading a word, or an environment variable, as on or off."""

from __future__ import annotations

import os

# bin/launch.sh repeats the first list, to spare a disabled hook the start of Python.
_ON = ("1", "true", "yes", "on")
_OFF = ("0", "false", "no", "off")


def parse(text: str) -> bool | None:
    """True for on, False for off, and None for any other word. Case and spaces do not matter."""
    word = text.strip().lower()
    if word in _ON:
        return True
    if word in _OFF:
        return False
    return None


def is_on(variable: str) -> bool:
    return parse(os.environ.get(variable, "")) is True


def hooks_are_disabled() -> bool:
    return is_on("CONTEXTMD_DISABLE")
