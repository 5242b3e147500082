"""Reading the todo files.

This uses no YAML library, because a hook lists them in a handoff. It must accept broken YAML anyway.
"""

from __future__ import annotations

import json
import os
import posixpath
import re
from typing import NamedTuple

from ..core import paths
from ..core.errors import Error
from . import planning_dir
from .document import Document
from .lines import TEXT

# Statuses. Each is also the name of a folder.
IN_PROGRESS = "in-progress"
PENDING = "pending"
COMPLETED = "completed"
# Some projects keep their completed todos in a folder of this name.
DONE_FOLDER = "done"
_STATUS_BY_FOLDER = {IN_PROGRESS: IN_PROGRESS, PENDING: PENDING, COMPLETED: COMPLETED, DONE_FOLDER: COMPLETED}

_BLOCK_MARKS = (">", "|", ">-", "|-")
# A YAML string in either kind of quotes, and any comment after it.
_QUOTED = re.compile(r"""("(?:[^"\\]|\\.)*"|'(?:[^']|'')*')(?:\s+#.*)?""")
# What may follow a path: line numbers such as `:12-20` or `#L12`, and a remark.
_AFTER_PATH = re.compile(r"(?::L?\d[\dL,:\s–-]*|#L\d.*)?(?:\s+[(#].*)?$")


class Todo(NamedTuple):
    """The fields are the keys of `todo list --json`."""

    file: str
    path: str
    status: str
    title: str
    # The files that the work touches.
    files: list[str]


def folder(project: str, name: str) -> str:
    return planning_dir.path(project, "todos", name)


def read_all(project: str, only: str = "") -> list[Todo]:
    """Those in progress come first. `only` is a status."""
    found = []
    for folder_name, status in _STATUS_BY_FOLDER.items():
        if only and status != only:
            continue
        parent = folder(project, folder_name)
        if not os.path.isdir(parent):
            continue
        for name in paths.entries(parent):
            if name.lower().endswith(".md") and not name.startswith("."):
                found.append(read(os.path.join(parent, name), status))
    return found


def read(path: str, status: str) -> Todo:
    name = os.path.basename(path)
    document = _read_or_empty(path)
    return Todo(
        file=name,
        path=path,
        status=status,
        title=_title(document) or stem(name),
        files=_touched_files(_entry(document.front_matter(), "files")),
    )


def stem(file_name: str) -> str:
    """The name without `.md`, which may be in any case."""
    return file_name[:-3]


def _read_or_empty(path: str) -> Document:
    """A todo that cannot be read, or that links out of its folder, is still listed under its file name."""
    try:
        if paths.inside(path, os.path.dirname(path)):
            return Document.read(path)
    except (Error, OSError):
        pass
    return Document(b"")


def _title(document: Document) -> str:
    """The title in the front matter, or else the main heading. A file without front matter may just begin with it."""
    front = document.front_matter()
    parts = [part for part in _entry(front, "title") if part not in _BLOCK_MARKS]
    title = _unquoted(" ".join(parts)) or _main_heading(document)
    if title or front:
        return title
    return _first_text(document)[:100]


def _main_heading(document: Document) -> str:
    return next((line.title for line in document.lines if line.level == 1), "")


def _first_text(document: Document) -> str:
    for line in document.lines:
        if line.kind == TEXT and not line.is_rule and not line.is_blank:
            return line.title or line.text.strip()
    return ""


def _entry(front: list[str], key: str) -> list[str]:
    """What follows a top-level key: the rest of its line, and the lines under it. Blank lines are left out."""
    start = next((index for index, line in enumerate(front) if re.match(rf"(?i){key}\s*:", line)), None)
    if start is None:
        return []

    parts = [front[start].partition(":")[2]]
    for line in front[start + 1 :]:
        starts_next_key = re.match(r"[^\s-]", line)
        if starts_next_key:
            break
        parts.append(line)
    return [part.strip() for part in parts if part.strip()]


def _unquoted(text: str) -> str:
    match = _QUOTED.fullmatch(text)
    if not match:
        return text
    quoted = match[1]
    inside = quoted[1:-1]
    if quoted.startswith("'"):
        return inside.replace("''", "'")
    try:
        return str(json.loads(quoted))
    except ValueError:
        return inside


def _touched_files(entry: list[str]) -> list[str]:
    found = []
    for item in _list_items(entry):
        path = _unquoted(item.strip().removeprefix("-").strip()).strip("`")
        path = _AFTER_PATH.sub("", path)
        # Splitting `a.py:1-5, 9-12` at its comma leaves an item that is only line numbers.
        is_only_numbers = not re.search(r"[^\d\s-]", path)
        if not is_only_numbers and path != "TBD":
            found.append(posixpath.normpath(path.replace("\\", "/")))
    return list(dict.fromkeys(found))


def _list_items(entry: list[str]) -> list[str]:
    """A list is written with a `-` on each line, as `[a, b]`, or as `a, b`."""
    if not entry or entry[0].startswith("-"):
        return entry
    inline = " ".join(entry)
    if inline.startswith("[") and inline.endswith("]"):
        inline = inline[1:-1]
    return inline.split(",")


def overlap(one: Todo, other: Todo) -> list[str]:
    """The paths of `one` that are the same as, inside, or a folder of, a path of `other`."""
    return [path for path in one.files if any(_paths_overlap(path, other_path) for other_path in other.files)]


def _paths_overlap(one: str, other: str) -> bool:
    return one == other or one.startswith(other + "/") or other.startswith(one + "/")
