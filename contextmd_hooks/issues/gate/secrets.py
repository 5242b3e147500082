"""Finding credentials in what a change adds."""

from __future__ import annotations

import re

from ...core import redact
from ...core.git import Git

ALLOW = "pragma: allowlist secret"
REMEDY = f'Remove it, and replace the credential. If it is not real, add "{ALLOW}" to its line.'
REMEDY_IN_HISTORY = f"{REMEDY} Rewrite the commit that added it: a later commit does not take it out of the history."
# Files that are secret by their name alone. Others, such as a .pem, are judged by what they hold.
_NEVER = re.compile(r"(?:^|/)(?:\.env(?:\.local|\.production)?|\.netrc|\.pgpass|\.git-credentials)$")


def added(git: Git, *diff_arguments: str) -> list[str]:
    """Where the diff adds one, never what it is."""
    return _scan(git, "diff", *diff_arguments)


def in_history(git: Git, base: str, commit: str) -> list[str]:
    """Where any commit since `base` adds one. A push publishes them all, even if a later one removes it."""
    each = _scan(git, "log", "--format=", "--no-show-signature", f"{base}..{commit}")
    return list(dict.fromkeys(added(git, f"{base}...{commit}") + each))


def _scan(git: Git, command: str, *arguments: str) -> list[str]:
    options = ("--no-color", "--no-ext-diff", "--no-textconv", "--unified=0", "--src-prefix=a/", "--dst-prefix=b/")
    found, path, line, in_header = [], "", 0, False
    for row in git("-c", "core.quotePath=false", command, *options, *arguments, "--").split("\n"):
        if row.startswith("diff --git "):
            in_header = True
        elif in_header and row.startswith("+++ "):
            path = row[4:].strip('"\t').removeprefix("b/")
            found += [path] if _NEVER.search(path) else []
        elif hunk := re.match(r"@@ \S+ \+(\d+)", row):
            line, in_header = int(hunk[1]), False
        elif row.startswith("+") and not in_header:
            if ALLOW not in row and (redact.TOKEN.search(row[1:]) or redact.PRIVATE_KEY.search(row)):
                found.append(f"{path}:{line}")
            line += 1
    return found
