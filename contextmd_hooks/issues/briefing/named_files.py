"""The files that an issue's text names, and whether the repository has them."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote

from ...core import paths
from ..store import body
from ..store.body import Body
from ..store.model import Issue
from ..store.repo import Repo

# "(new)", "- new" or "Create ...".
_TO_BE_CREATED = re.compile(r"(?i)[(\[]\s*(?:new|create|to be created)\b|[-–—:] *new\b|^(?:new|create)\b")
_SOURCE_FILE = re.compile(r"[a-z_][\w.-]*\.(?:py|[jt]sx?|go|rs|rb|java|cs|c|h|cpp|md|json|toml|ya?ml|sql|sh)")


class NamedFiles(NamedTuple):
    named: list[str]
    # Those of them that should be in the repository and are not.
    missing: list[str]


def file_finder(repo: Repo, issue: Issue) -> Callable[[str], bool]:
    """A function that says whether a path, folder or pattern is in the checkout or on the issue's branch."""
    tracked = repo.git.ask("ls-files", "-z").split("\0")
    tracked += repo.git.ask("ls-tree", "-r", "-z", "--name-only", f"refs/heads/{issue.branch}").split("\0")

    def exists(written: str) -> bool:
        path = os.path.normpath(unquote(written).lstrip("/")).replace(os.sep, "/")
        full_path = os.path.join(repo.root, path)
        if "\0" in path or not paths.inside(full_path, repo.root):
            return False
        if os.path.exists(full_path):
            return True
        return any(_covers(path, name) for name in tracked)

    return exists


def _covers(path: str, tracked_name: str) -> bool:
    """Whether `path` is the tracked file, a folder above it, or a pattern that matches it."""
    if tracked_name == path or tracked_name.startswith(path + "/"):
        return True
    return "*" in path and fnmatch.fnmatch(tracked_name, path)


def is_url(path: str) -> bool:
    """A URL is taken on trust, because these checks work offline."""
    return "://" in path


def in_section(parsed: Body, section: str, exists: Callable[[str], bool]) -> NamedFiles:
    named = []
    missing = []
    for entry in parsed.entries(section):
        found = _in_entry(entry.text, exists)
        named += found.named
        missing += found.missing
    return NamedFiles(named, missing)


def _in_entry(entry: str, exists: Callable[[str], bool]) -> NamedFiles:
    named = []
    missing = []
    names_a_real_file = False
    for line in entry.split("\n"):
        in_line = body.paths_in(line.removeprefix("- "))
        named += in_line
        if not _TO_BE_CREATED.search(line):
            missing += [path for path in in_line if not is_url(path) and not exists(path)]
        if any(path not in missing for path in in_line):
            names_a_real_file = True

    # Beside a real file, a word such as Node.js or `row.split` is prose, unless it has a folder.
    if names_a_real_file:
        missing = [path for path in missing if "/" in path or _SOURCE_FILE.fullmatch(path)]
    return NamedFiles(named, missing)
