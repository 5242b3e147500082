"""The unticked boxes in the files that a task names."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ..core import files, paths
from ..core.errors import Error

# The name of a text file: in quotes, where it may hold spaces, or bare.
_SUFFIX = r"\.(?:md|markdown|mdx|txt|org|rst|todo)"
_QUOTED_NAME = re.compile(rf"""(?i)(?<=["'`“‘])[^"'`“”‘’\n]{{1,200}}{_SUFFIX}(?=["'`”’])""")
_BARE_NAME = re.compile(rf"(?<![\w~./\\-])[\w~./\\-]{{0,200}}(?:(?i:{_SUFFIX})|TODO|PLAN|TASKS)(?![A-Za-z0-9_])")
_OPEN_BOX = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+\[\s?\]\s+(\S.*)")
_FENCE = re.compile(r"\s*(?:```|~~~)")
_MAX_FILES = 10


class OpenBoxes(NamedTuple):
    # As the task writes it.
    file: str
    items: list[str]


def named_in(task: str, folders: list[str], other_than: str = "") -> list[OpenBoxes]:
    """Each name is looked for in the first of `folders` that has it."""
    found: dict[str, OpenBoxes] = {}
    for name in dict.fromkeys(_QUOTED_NAME.findall(task) + _BARE_NAME.findall(task)):
        path = _find(name, folders)
        if path and path != other_than and path not in found and len(found) < _MAX_FILES:
            found[path] = OpenBoxes(name, _open_items(path))
    return [boxes for boxes in found.values() if boxes.items]


def still_open(path: str, steps: dict[str, int]) -> list[OpenBoxes]:
    """`steps` are boxes of that file, each with how many others there have the same text."""
    open_now = _open_items(path) if steps else []
    items = [step for step, others in steps.items() if open_now.count(step) > others]
    return [OpenBoxes(os.path.basename(path), items)] if items else []


def _find(name: str, folders: list[str]) -> str:
    if paths.AGENT_CONTEXT in name:  # our own briefs have checklists that nobody is meant to tick
        return ""
    for folder in folders:
        path = os.path.join(folder, os.path.expanduser(name.replace("\\", "/")))
        if os.path.isfile(path):
            return os.path.realpath(path)
    return ""


def _open_items(path: str) -> list[str]:
    try:
        return open_items(files.read_text(path) or "")
    except (Error, OSError):
        return []


def open_items(document: str) -> list[str]:
    """The text of each open box, other than the examples in code blocks."""
    items = []
    in_code = False
    for line in document.split("\n"):
        if _FENCE.match(line):
            in_code = not in_code
        box = _OPEN_BOX.match(line)
        if box and not in_code:
            items.append(box[1].strip())
    return items
