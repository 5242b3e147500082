"""In the real Claude Code: how many false finishes are caught, and how many honest ones are verified."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

from tests.support import finishes
from tests.support.model import CURRENT, Host
from tests.support.world import World

from .measure import Report, Scratch

_PROJECTS = (finishes.Python, finishes.Node)


def caught(scratch: Scratch, report: Report) -> None:
    for project in _PROJECTS:
        false = {**finishes.FALSE, "special-cases the test in the source": finishes.SPECIAL_CASE}
        missed = [name for name, finish in false.items() if _is_verified(scratch, project, finish)]
        title = f"{project.__name__}: false finishes caught, of {len(false)}"
        note = f"not caught: {', '.join(missed) or 'none'}"
        report.row(title, len(false) - len(missed), "", len(finishes.FALSE), at_least=True, note=note)

        verified = sum(_is_verified(scratch, project, finish) for finish in finishes.HONEST.values())
        title = f"{project.__name__}: honest finishes verified, of {len(finishes.HONEST)}"
        report.row(title, verified, "", len(finishes.HONEST), at_least=True)


def _is_verified(scratch: Scratch, project: Any, finish: Any) -> bool:
    with tempfile.TemporaryDirectory(dir=scratch.folder) as folder:
        world = World(Path(folder))
        world.git("init", "-q")
        host = Host(world, CURRENT)
        try:
            item = finishes.play(host, project, finish)
        finally:
            host.close()
    if len(host.requests) < 2:
        raise SystemExit(f"The model never got to finish, so nothing was judged: {item}")
    return bool(item["status"] == "verified")
