"""Reading the todo files. Handoffs list them, so this uses no YAML library; it must accept broken YAML anyway."""

from __future__ import annotations

import json
import os
import posixpath
import re
from dataclasses import dataclass

from ..core import paths
from ..core.errors import Error
from .document import FRONT, TEXT, Document

IN_PROGRESS, PENDING, COMPLETED = "in-progress", "pending", "completed"
_FOLDERS = {IN_PROGRESS: IN_PROGRESS, PENDING: PENDING, COMPLETED: COMPLETED, "done": COMPLETED}


@dataclass
class Todo:
    file: str
    path: str
    status: str
    title: str
    files: list[str]


def folder(project: str, name: str) -> str:
    return os.path.join(project, paths.PLANNING, "todos", name)


def read_all(project: str, only: str = "") -> list[Todo]:
    """Those in progress first."""
    return [
        read(os.path.join(folder(project, name), file), status)
        for name, status in _FOLDERS.items()
        if only in ("", status)
        for file in paths.entries(folder(project, name))
        if file.lower().endswith(".md") and not file.startswith(".")
    ]


def read(path: str, status: str) -> Todo:
    try:
        lines = Document.read(path).lines if paths.inside(path, os.path.dirname(path)) else []
    except (Error, OSError):
        lines = []  # it is still listed, under its file name
    front = [line.text for line in lines if line.kind == FRONT][:-1]
    words = (line.title or line.text.strip() for line in lines if line.kind == TEXT and not line.is_rule)
    heading = next((line.title for line in lines if line.level == 1), "")
    title = _unquoted(" ".join(part for part in _entry(front, "title") if part not in (">", "|", ">-", "|-")))
    name = os.path.basename(path)
    first = "" if front else next(filter(None, words), "")[:100]
    return Todo(name, path, status, title or heading or first or name[:-3], _files(_entry(front, "files")))


def _entry(front: list[str], key: str) -> list[str]:
    """What follows a top-level key: the rest of its line, and the lines under it."""
    start = next((i for i, line in enumerate(front) if re.match(rf"(?i){key}\s*:", line)), None)
    if start is None:
        return []
    end = next((i for i in range(start + 1, len(front)) if re.match(r"[^\s-]", front[i])), len(front))
    return [part.strip() for part in (front[start].partition(":")[2], *front[start + 1 : end]) if part.strip()]


def _unquoted(text: str) -> str:
    if quoted := re.fullmatch(r"""("(?:[^"\\]|\\.)*"|'(?:[^']|'')*')(?:\s+#.*)?""", text):
        try:
            return str(json.loads(quoted[1])) if text[0] == '"' else quoted[1][1:-1].replace("''", "'")
        except ValueError:
            return quoted[1][1:-1]
    return text


def _files(parts: list[str]) -> list[str]:
    if parts and not parts[0].startswith("-"):
        inline = " ".join(parts)
        parts = (inline[1:-1] if inline.startswith("[") and inline.endswith("]") else inline).split(",")
    found = (_unquoted(part.strip().removeprefix("-").strip()).strip("`") for part in parts)
    bare = (re.sub(r"(?::L?\d[\dL,:\s–-]*|#L\d.*)?(?:\s+[(#].*)?$", "", path) for path in found)
    return list(
        dict.fromkeys(
            posixpath.normpath(p.replace("\\", "/")) for p in bare if re.search(r"[^\d\s-]", p) and p != "TBD"
        )
    )


def overlap(one: Todo, other: Todo) -> list[str]:
    """The paths of `one` that `other` names too, or names a folder of."""
    return [a for a in one.files if any(a == b or a.startswith(b + "/") or b.startswith(a + "/") for b in other.files)]
