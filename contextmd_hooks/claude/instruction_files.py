"""The project's instruction files, gathered as Claude Code gathers them for its main agent."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..core import fastjson, files, front_matter, paths, text
from ..core.errors import Error
from . import host

# How deep imports are followed.
_MAX_HOPS = 4
_MAX_FILES = 500
_MAX_FILE_BYTES = 4 * 1024 * 1024

# Two values of Claude Code's option `instructionFiles`. The first is its default, and any other leaves AGENTS.md out.
_EITHER = "claude-md-or-agents-md"
_BOTH = "claude-md-and-agents-md"
_CLAUDE_NAMES = ("CLAUDE.md", "CLAUDE.local.md")
_AGENTS_NAME = "AGENTS.md"

_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})")
_INLINE_CODE = re.compile(r"``[^\n]{0,500}?``|`[^`]*`")
_IMPORT = re.compile(r"(?:^|(?<=[\s(]))@((?:[^\s\\]|\\ ){1,500})")
# A rule's `paths:` keeps it to some files, unless the value is `[]` or `**`.
_FOR_SOME_PATHS = re.compile(r"(?m)^paths[ \t]*:(?![ \t]*(?:\[[ \t]*\]|[\"']?\*\*[\"']?)[ \t]*$)")
_GLOB_TOKEN = re.compile(r"\*\*/|\*\*|\{[^{}]*\}|\[\w[\w-]*\]|.")
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class InstructionFile(NamedTuple):
    path: str
    content: str


def gather(start_dir: str, project: str) -> Iterator[InstructionFile]:
    """From the outermost folder inwards, with each file followed by those that it imports."""
    reader = _Reader(project, _exclusions(start_dir))
    start_dir = os.path.abspath(start_dir)
    candidates = [path for folder in _folders_down_to(start_dir) for path in _candidates_in(folder, start_dir, project)]
    takes_agents_md = _takes_agents_md(start_dir, candidates, reader)
    for path in candidates:
        if takes_agents_md or os.path.basename(path) != _AGENTS_NAME or _is_in_rules(path):
            yield from reader.read(path, hops=0)


def _takes_agents_md(start_dir: str, candidates: list[str], reader: _Reader) -> bool:
    choice = _EITHER
    for layer in host.settings(start_dir, "instructionFiles"):
        plugin = fastjson.mapping(fastjson.mapping(layer.get("pluginConfigs")).get("agents-md@builtin"))
        choice = fastjson.mapping(plugin.get("options")).get("instructionFiles", choice)
    if choice != _EITHER:
        return choice == _BOTH
    claude_files = [path for path in candidates if os.path.basename(path) in _CLAUDE_NAMES]
    return not any(files.size(path) and reader.is_wanted(path) for path in claude_files)


def _is_in_rules(path: str) -> bool:
    return f"{os.sep}.claude{os.sep}rules{os.sep}" in path


def _folders_down_to(start_dir: str) -> list[str]:
    folders = [start_dir]
    while os.path.dirname(folders[0]) != folders[0]:
        folders.insert(0, os.path.dirname(folders[0]))
    return folders


def _candidates_in(folder: str, start_dir: str, project: str) -> list[str]:
    # A link in a checkout must not lead to the user's other files.
    boundary = project if paths.inside(folder, project) else folder
    claude_folder = os.path.join(folder, ".claude")
    is_users_own = claude_folder == paths.claude_dir() and folder != start_dir

    candidates = [os.path.join(folder, "CLAUDE.md")]
    if not is_users_own:
        candidates.append(os.path.join(claude_folder, "CLAUDE.md"))
        candidates += _rule_files(os.path.join(claude_folder, "rules"), boundary)
    candidates.append(os.path.join(folder, _AGENTS_NAME))
    if not is_users_own:
        candidates.append(os.path.join(claude_folder, _AGENTS_NAME))
    candidates.append(os.path.join(folder, "CLAUDE.local.md"))
    return [path for path in candidates if paths.inside(path, boundary)]


def _rule_files(rules_folder: str, boundary: str) -> list[str]:
    found = []
    visited = set()
    for folder, subfolders, names in os.walk(rules_folder, followlinks=True):
        real_folder = os.path.realpath(folder)
        if real_folder in visited or not paths.inside(folder, boundary):
            subfolders.clear()
            continue
        visited.add(real_folder)
        found += [os.path.join(folder, name) for name in names if name.endswith(".md")]
    return sorted(found)


class _Reader:
    """Reads each file once, and follows its imports inside the project."""

    def __init__(self, project: str, exclusions: list[re.Pattern[str]]) -> None:
        self._project = project
        self._exclusions = exclusions
        self._seen: set[str] = set()

    def read(self, path: str, hops: int) -> Iterator[InstructionFile]:
        if not self.is_wanted(path):
            return
        real_path = os.path.realpath(path)
        content = _content(path, real_path, is_imported=hops > 0)
        if content is None:
            return
        self._seen.add(real_path)

        scanned = _scan(content)
        if scanned.content.strip():
            yield InstructionFile(path, scanned.content.strip("\n"))
        if hops < _MAX_HOPS:
            for target in self._import_targets(scanned.imports, os.path.dirname(real_path)):
                yield from self.read(target, hops + 1)

    def is_wanted(self, path: str) -> bool:
        real_path = os.path.realpath(path)
        if real_path in self._seen or len(self._seen) >= _MAX_FILES or not os.path.isfile(real_path):
            return False
        return not self._is_excluded(path) and not self._is_excluded(real_path)

    def _is_excluded(self, path: str) -> bool:
        with_slashes = path.replace(os.sep, "/")
        return any(pattern.fullmatch(with_slashes) for pattern in self._exclusions)

    def _import_targets(self, imports: list[str], folder: str) -> Iterator[str]:
        for name in imports:
            # An import at the end of a sentence has the punctuation attached.
            for spelling in dict.fromkeys((name, name.rstrip(".,;:!?)"))):
                target = os.path.normpath(os.path.join(folder, os.path.expanduser(spelling)))
                if paths.inside(target, self._project):
                    yield target


def _content(path: str, real_path: str, is_imported: bool) -> str | None:
    """None for a binary file, and for a rule that applies to some paths only."""
    try:
        content = files.read_text(real_path, _MAX_FILE_BYTES) or ""
    except (Error, OSError):
        content = text.prompt("instructions-cut", files=path)

    has_nul = "\0" in content
    if has_nul and not path.lower().endswith(".md"):
        files.undecoded.discard(real_path)  # nobody should be told to save a picture as UTF-8
        return None
    if has_nul:
        # PowerShell's `>>` appends UTF-16, whose ASCII is right without the NULs. Its CRLF has been read as two breaks.
        content = content.replace("\n\0\n", "\n").replace("\0", "")
        files.undecoded.add(real_path)

    if not is_imported and _is_in_rules(path):
        front, content = front_matter.split(content)
        if _FOR_SOME_PATHS.search(front):
            return None
    if real_path in files.undecoded:
        return f"{text.prompt('instructions-undecoded')}\n{content}"
    return content


class _Scanned(NamedTuple):
    content: str
    imports: list[str]


def _scan(content: str) -> _Scanned:
    """The text less its block comments, which Claude Code also drops, and the imports outside code."""
    kept = []
    open_comment: list[str] = []
    open_fence = ""
    imports: dict[str, None] = {}  # an ordered set
    for line in content.split("\n"):
        if open_fence:
            kept.append(line)
            if _closes(open_fence, line):
                open_fence = ""
        elif open_comment or line.lstrip().startswith("<!--"):
            _, comment_end, rest = line.partition("-->")
            open_comment.append(line)
            if comment_end:
                open_comment = []
            if rest.strip():
                kept.append(rest)
        else:
            kept.append(line)
            open_fence = _fence_of(line)
            if not open_fence and len(imports) < _MAX_FILES:
                imports.update(dict.fromkeys(_imports_in(line)))

    # A comment that is never closed is ordinary text.
    return _Scanned("\n".join(kept + open_comment), list(imports))


def _fence_of(line: str) -> str:
    match = _FENCE.match(line)
    return match[1] if match else ""


def _closes(open_fence: str, line: str) -> bool:
    fence = _fence_of(line)
    return fence.startswith(open_fence) and line.strip() == fence


def _imports_in(line: str) -> list[str]:
    if "@" not in line:
        return []
    prose = _INLINE_CODE.sub(" ", line)
    names = [written.replace("\\ ", " ") for written in _IMPORT.findall(prose)]
    return [name.partition("#")[0] for name in names]


def _exclusions(start_dir: str) -> list[re.Pattern[str]]:
    exclusions = []
    for layer in host.settings(start_dir, "claudeMdExcludes"):
        globs = layer.get("claudeMdExcludes")
        if isinstance(globs, list):
            exclusions += [_compile_glob(glob) for glob in globs if isinstance(glob, str)]
    return exclusions


def _compile_glob(glob: str) -> re.Pattern[str]:
    tokens = _GLOB_TOKEN.findall(os.path.expanduser(glob))
    try:
        return re.compile("".join(_regex_for(token) for token in tokens))
    except re.error:
        return re.compile(re.escape(glob))


def _regex_for(token: str) -> str:
    if token in _WILDCARDS:
        return _WILDCARDS[token]
    if len(token) == 1:
        return re.escape(token)
    if token.startswith("{"):
        options = [_compile_glob(option).pattern for option in token[1:-1].split(",")]
        return "(?:" + "|".join(options) + ")"
    return token  # a class such as [a-z] is written the same way in both
