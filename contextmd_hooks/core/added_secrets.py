"""Finding credentials in what a change adds. A finding says where one is, and never what it is.

A finding stops a commit or a merge, and with it a run that nobody is watching. Tests and manuals are full of made-up
passwords, so only what is unmistakable counts.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from . import redact, secret_files
from .git import Git
from .redact import Certainty

ALLOW = "pragma: allowlist secret"
REMEDY = f'Remove it, and replace the credential. If it is not real, add "{ALLOW}" to its line.'
REMEDY_IN_HISTORY = f"{REMEDY} Rewrite the commit that added it: a later commit does not take it out of the history."

# Files that are secret by their name alone. Others, such as a .pem, are judged by what they hold.
_SECRET_FILE = re.compile(r"(?:^|/)(?:\.env(?:\.local|\.production)?|\.netrc|\.pgpass|\.git-credentials)$")
_HUNK_HEADER = re.compile(r"@@ \S+ \+(\d+)")
# An encrypted key's body begins this far below its BEGIN line.
_CONTEXT_LINES = 4
# These fix the form of the diff, whatever the user's git settings are.
_DIFF_OPTIONS = (
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    f"--unified={_CONTEXT_LINES}",
    "--src-prefix=a/",
    "--dst-prefix=b/",
)


class _Hunk(NamedTuple):
    first_line: int
    # The lines of the new file, each after its "+" or " ".
    rows: list[str]


def added(git: Git, *diff_arguments: str) -> list[str]:
    """Where the diff adds a secret."""
    return in_patch(_patch(git, "diff", *diff_arguments))


def added_unwatched(git: Git, *diff_arguments: str) -> list[str]:
    """The same, but in a file that is named as a secret, such as a tracked `.npmrc`, what is sure counts too."""
    return in_patch(_patch(git, "diff", *diff_arguments), in_named_files=Certainty.SURE)


def in_history(git: Git, base: str, commit: str) -> list[str]:
    """Where any commit since `base` adds a secret. A push publishes them all, even if a later one removes it."""
    in_each_commit = in_patch(_patch(git, "log", "--format=", "--no-show-signature", f"{base}..{commit}"))
    in_result = added(git, f"{base}...{commit}")
    return list(dict.fromkeys(in_result + in_each_commit))


def _patch(git: Git, command: str, *arguments: str) -> str:
    return git("-c", "core.quotePath=false", command, *_DIFF_OPTIONS, *arguments, "--")


def in_patch(patch: str, in_named_files: Certainty = Certainty.UNMISTAKABLE) -> list[str]:
    found = []
    for path, hunks in _files(patch):
        if _SECRET_FILE.search(path):
            found.append(path)
        at_least = in_named_files if secret_files.named_as_secret(path) else Certainty.UNMISTAKABLE
        for hunk in hunks:
            found += [f"{path}:{number}" for number in _lines_with_a_secret(hunk, at_least)]
    return list(dict.fromkeys(found))


def _files(patch: str) -> list[tuple[str, list[_Hunk]]]:
    files: list[tuple[str, list[_Hunk]]] = []
    hunk = None
    for row in patch.split("\n"):
        if row.startswith("diff --git "):
            hunk = None
        elif hunk is None and row.startswith("+++ "):
            files.append((row.removeprefix("+++ ").strip('"\t').removeprefix("b/"), []))
        elif header := _HUNK_HEADER.match(row):
            hunk = _Hunk(first_line=int(header[1]), rows=[])
            files[-1][1].append(hunk)
        elif hunk and not row.startswith(("-", "\\")):
            hunk.rows.append(row)
    return files


def _lines_with_a_secret(hunk: _Hunk, at_least: Certainty) -> list[int]:
    """A hunk is searched whole, since a key's body is known by the line above it."""
    content = "\n".join(row[1:] for row in hunk.rows)
    spans = redact.find(content, at_least, with_environment=False)
    found = []
    for lines in redact.lines_of(content, spans):
        added_lines = [line for line in lines if hunk.rows[line - 1].startswith("+")]
        if added_lines and not _is_allowed(hunk, lines):
            found.append(hunk.first_line + added_lines[0] - 1)
    return found


def _is_allowed(hunk: _Hunk, lines: range) -> bool:
    """A key has no room for a comment in its body, so the words may be on its BEGIN line."""
    first = lines[0] - 1
    headers = [row for row in hunk.rows[max(first - _CONTEXT_LINES, 0) : first] if "-----BEGIN " in row]
    return any(ALLOW in row for row in headers + hunk.rows[first : lines[-1]])
