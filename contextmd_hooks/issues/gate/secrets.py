"""Finding credentials in what a change adds. A finding says where one is, and never what it is."""

from __future__ import annotations

import re

from ...core import redact
from ...core.git import Git

ALLOW = "pragma: allowlist secret"
REMEDY = f'Remove it, and replace the credential. If it is not real, add "{ALLOW}" to its line.'
REMEDY_IN_HISTORY = f"{REMEDY} Rewrite the commit that added it: a later commit does not take it out of the history."

# Files that are secret by their name alone. Others, such as a .pem, are judged by what they hold.
_SECRET_FILE = re.compile(r"(?:^|/)(?:\.env(?:\.local|\.production)?|\.netrc|\.pgpass|\.git-credentials)$")
_HUNK_HEADER = re.compile(r"@@ \S+ \+(\d+)")
# These fix the form of the diff, whatever the user's git settings are.
_DIFF_OPTIONS = ("--no-color", "--no-ext-diff", "--no-textconv", "--unified=0", "--src-prefix=a/", "--dst-prefix=b/")


def added(git: Git, *diff_arguments: str) -> list[str]:
    """Where the diff adds a secret."""
    return _scan(_patch(git, "diff", *diff_arguments))


def in_history(git: Git, base: str, commit: str) -> list[str]:
    """Where any commit since `base` adds a secret. A push publishes them all, even if a later one removes it."""
    in_each_commit = _scan(_patch(git, "log", "--format=", "--no-show-signature", f"{base}..{commit}"))
    in_result = added(git, f"{base}...{commit}")
    return list(dict.fromkeys(in_result + in_each_commit))


def _patch(git: Git, command: str, *arguments: str) -> str:
    return git("-c", "core.quotePath=false", command, *_DIFF_OPTIONS, *arguments, "--")


def _scan(patch: str) -> list[str]:
    found = []
    path = ""
    line_number = 0
    in_header = False
    for row in patch.split("\n"):
        if row.startswith("diff --git "):
            in_header = True
        elif in_header and row.startswith("+++ "):
            path = row.removeprefix("+++ ").strip('"\t').removeprefix("b/")
            if _SECRET_FILE.search(path):
                found.append(path)
        elif hunk := _HUNK_HEADER.match(row):
            line_number = int(hunk[1])
            in_header = False
        elif row.startswith("+") and not in_header:
            if _holds_secret(row[1:]):
                found.append(f"{path}:{line_number}")
            line_number += 1
    return found


def _holds_secret(line: str) -> bool:
    if ALLOW in line:
        return False
    return bool(redact.TOKEN.search(line) or redact.PRIVATE_KEY.search(line))
