"""Symbolic links in `.planning/` that lead nowhere."""

from __future__ import annotations

import os


def is_broken(path: str) -> bool:
    """Also true of a link that leads back to itself."""
    return os.path.islink(path) and not os.path.exists(path)


def broken(root: str) -> list[str]:
    """Their paths. Hidden names are passed over, as Emacs locks a file with such a link."""
    found: list[str] = []
    for folder, _, file_names in os.walk(root):
        visible = [os.path.join(folder, name) for name in file_names if not name.startswith(".")]
        found += filter(is_broken, visible)
    return sorted(found)


def describe(path: str) -> str:
    return f"is a link to {os.readlink(path)}, which leads nowhere"
