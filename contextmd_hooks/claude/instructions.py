"""The project's instruction files, gathered as Claude Code gathers them for its main agent."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from ..core import files, front_matter, paths, text
from ..core.errors import Error
from . import host
from .answer import MAX_TEXT

# hooks.json registers the hook once for each part, as the host's limit applies per hook.
PARTS = 3
MAX_CHARACTERS = 25_000
_PART_UNITS = MAX_TEXT - 250
_MAX_HOPS = 4
_MAX_FILES = 500
_MAX_FILE_BYTES = 4 * 1024 * 1024
_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})")
_IMPORT = re.compile(r"(?:^|(?<=[\s(]))@((?:[^\s\\]|\\ ){1,500})")


def parts(start_dir: str, project: str) -> list[str]:
    """The instructions in numbered parts that each reach a subagent whole."""
    pieces = [""]
    cut: list[str] = []
    budget = MAX_CHARACTERS
    for path, content in _Collector(start_dir, project).all():
        name = paths.shown(path, start_dir)
        taken = _pour(pieces, f"Contents of {name}:\n\n", content[:budget]) if budget and not cut else 0
        budget -= taken
        if taken < len(content):
            cut.append(f"the rest of {path}" if taken else path)
    if cut:
        pieces[-1] += text.prompt("instructions-cut", files=text.line(", ".join(cut), 600))
    pieces = [piece.strip("\n") for piece in pieces if piece.strip()]
    return [
        text.prompt("instructions", part=number, parts=len(pieces)) + "\n\n" + piece
        for number, piece in enumerate(pieces, 1)
    ]


def _pour(pieces: list[str], heading: str, content: str) -> int:
    """Add a file to the parts, breaking at the end of a line, and return how much of it fitted."""
    taken = 0
    while taken < len(content):
        last = len(pieces) == PARTS
        room = _PART_UNITS - (700 if last else 0) - text.units(pieces[-1] + heading) - 2
        piece = text.head(content[taken:], room)
        if taken + len(piece) < len(content):
            for boundary in "\n ":
                if (end := piece.rfind(boundary) + 1) and len(piece) - end < 500:
                    piece = piece[:end]
                    break
        if piece:
            pieces[-1] += heading + piece + "\n\n"
            taken += len(piece)
            heading = heading.replace(":\n\n", ", continued:\n\n") if "continued" not in heading else heading
        if taken < len(content):
            if last:
                break
            pieces.append("")
    return taken


class _Collector:
    def __init__(self, start_dir: str, project: str) -> None:
        self._start_dir, self._project = os.path.abspath(start_dir), project
        self._seen: set[str] = set()
        self._excluded = [
            _glob(pattern)
            for layer in host.settings(start_dir, "claudeMdExcludes")
            if isinstance(patterns := layer.get("claudeMdExcludes"), list)
            for pattern in patterns
            if isinstance(pattern, str)
        ]

    def all(self) -> Iterator[tuple[str, str]]:
        folders = [self._start_dir]
        while (parent := os.path.dirname(folders[0])) != folders[0]:
            folders.insert(0, parent)
        for folder in folders:
            # A link in a checkout must not lead to the user's other files.
            home = self._project if paths.inside(folder, self._project) else folder
            own = os.path.join(folder, ".claude")
            found = [os.path.join(folder, "CLAUDE.md")]
            if own != paths.claude_dir() or folder == self._start_dir:
                found += [os.path.join(own, "CLAUDE.md"), *_rules(os.path.join(own, "rules"), home)]
            for path in [*found, os.path.join(folder, "CLAUDE.local.md")]:
                if paths.inside(path, home):
                    yield from self._file(path, 0)

    def _file(self, path: str, hops: int) -> Iterator[tuple[str, str]]:
        real = os.path.realpath(path)
        if real in self._seen or len(self._seen) >= _MAX_FILES or not os.path.isfile(real):
            return
        if any(rule.fullmatch(p.replace(os.sep, "/")) for rule in self._excluded for p in (path, real)):
            return
        try:
            content = files.read_text(real, _MAX_FILE_BYTES) or ""
        except (Error, OSError):
            content = text.prompt("instructions-cut", files=path)
        if not hops and f"{os.sep}rules{os.sep}" in path:
            front, content = front_matter.split(content)
            if re.search(r"(?m)^paths[ \t]*:(?![ \t]*(?:\[[ \t]*\]|[\"']?\*\*[\"']?)[ \t]*$)", front):
                return
        if "\0" in content:
            return
        self._seen.add(real)
        content, imports = _scan(content)
        if content.strip():
            yield path, content.strip("\n")
        for name in imports if hops < _MAX_HOPS else ():
            for candidate in dict.fromkeys((name, name.rstrip(".,;:!?)"))):
                target = os.path.normpath(os.path.join(os.path.dirname(real), os.path.expanduser(candidate)))
                if paths.inside(target, self._project):
                    yield from self._file(target, hops + 1)


def _rules(folder: str, home: str) -> list[str]:
    found: list[str] = []
    visited = set()
    for root, folders, names in os.walk(folder, followlinks=True):
        if not paths.inside(root, home) or os.path.realpath(root) in visited:
            folders.clear()
            continue
        visited.add(os.path.realpath(root))
        found += (os.path.join(root, name) for name in names if name.endswith(".md"))
    return sorted(found)


def _scan(content: str) -> tuple[str, list[str]]:
    """The text less its block comments, which Claude Code also drops, and the imports outside code."""
    kept: list[str] = []
    comment: list[str] = []
    imports: dict[str, None] = {}
    fence = ""
    for line in content.split("\n"):
        marker = _FENCE.match(line)
        if not fence and (comment or line.lstrip().startswith("<!--")):
            comment.append(line)
            if "-->" in line:
                comment = []
                kept += filter(str.strip, [line.partition("-->")[2]])
            continue
        kept.append(line)
        if fence:
            fence = "" if marker and marker[1].startswith(fence) and line.strip() == marker[1] else fence
        elif marker:
            fence = marker[1]
        elif "@" in line and len(imports) < _MAX_FILES:
            prose = re.sub(r"``[^\n]{0,500}?``|`[^`]*`", " ", line)
            imports.update((name.replace("\\ ", " ").partition("#")[0], None) for name in _IMPORT.findall(prose))
    return "\n".join(kept + comment), list(imports)


def _glob(pattern: str) -> re.Pattern[str]:
    meaning = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    out = ""
    for token in re.findall(r"\*\*/|\*\*|\{[^{}]*\}|\[\w[\w-]*\]|.", os.path.expanduser(pattern)):
        if token[0] == "{" and len(token) > 1:
            out += "(?:" + "|".join(_glob(option).pattern for option in token[1:-1].split(",")) + ")"
        else:
            out += token if token[0] == "[" and len(token) > 1 else meaning.get(token, re.escape(token))
    try:
        return re.compile(out)
    except re.error:
        return re.compile(re.escape(pattern))
