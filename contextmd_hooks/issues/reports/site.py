"""The dashboard as static pages. They hold no script and load nothing, so they can be opened or hosted anywhere."""

from __future__ import annotations

import os
from typing import Any

from ...core import files
from ...core.errors import Error
from ..rendering import render
from . import metrics

PAGES = {"index": "Overview", "trends": "Trends", "agents": "Agents", "quality": "Quality"}
_OURS = b'<meta name="generator" content="contextmd">'


def write(folder: str, board: dict[str, Any]) -> list[str]:
    targets = {page: os.path.join(os.path.abspath(folder), f"{page}.html") for page in PAGES}
    for path in targets.values():
        if _OURS not in (files.read_bytes(path) or _OURS):
            raise Error(f"{path} was not written by contextmd, so it is not replaced.", "Choose another folder.")
    os.makedirs(folder, exist_ok=True)
    for page, path in targets.items():
        html = render(f"site/{page}.html", page=page, pages=PAGES, labels=metrics.LABELS, shown=metrics.shown, **board)
        files.write_atomic(path, html.encode("utf-8", "replace"))
    return list(targets.values())
