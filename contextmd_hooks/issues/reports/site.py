"""The dashboard as static pages. They hold no script and load nothing, so they can be opened or hosted anywhere."""

from __future__ import annotations

import os

from ...core import files
from ...core.errors import Error
from ..rendering import GENERATOR_TAG, render
from . import metrics
from .board import Board

PAGES = {"index": "Overview", "trends": "Trends", "agents": "Agents", "quality": "Quality"}


def write(folder: str, board: Board) -> list[str]:
    """Returns the paths of the pages, the index first."""
    targets = {page: os.path.join(os.path.abspath(folder), f"{page}.html") for page in PAGES}
    for path in targets.values():
        existing = files.read_bytes(path)
        if existing and GENERATOR_TAG not in existing:
            raise Error(f"{path} was not written by contextmd, so it is not replaced.", "Choose another folder.")

    os.makedirs(folder, exist_ok=True)
    for page, path in targets.items():
        files.write_atomic(path, _html(page, board).encode("utf-8", "replace"))
    return list(targets.values())


def _html(page: str, board: Board) -> str:
    return render(
        f"site/{page}.html", page=page, pages=PAGES, labels=metrics.LABELS, shown=metrics.shown, **board._asdict()
    )
