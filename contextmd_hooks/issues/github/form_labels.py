"""The `type:` labels. An issue form applies a label only if the repository has it."""

from __future__ import annotations

from collections.abc import Callable

from ..store.model import TYPE_LABEL, TYPES
from ..store.repo import Repo
from .api import GitHub

NAMES = tuple(TYPE_LABEL + name for name in TYPES)
_COLOUR = "c5def5"


def create_missing(repo: Repo, say: Callable[[str], None]) -> list[str]:
    """Returns those that it created."""
    github = GitHub(repo, say)
    existing = {label["name"].lower() for label in github.pages("labels")}
    missing = [name for name in NAMES if name not in existing]
    for name in missing:
        github.send("POST", "labels", {"name": name, "color": _COLOUR})
    return missing
