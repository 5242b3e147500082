"""Committing on the user's branch with nobody watching: only when that cannot do harm, and never a secret."""

from __future__ import annotations

import os

from . import added_secrets, files, secret_files, text
from .errors import Error
from .git import Git, complaint, operation_in_progress

_LONGEST_LIST = 150
_MOST_BYTES_READ_AS_TEXT = 16 * 2**20


def try_to_commit(git: Git, message: str, seconds: float, *options: str) -> str:
    """Commit what is staged, with the user's hooks. Returns why there is no commit, if there is none."""
    before = git.resolve("HEAD")
    try:
        secrets = _staged_secrets(git)
        if secrets:
            return _about_secrets(secrets)
        done = git.run("commit", "--file=-", *options, stdin=message.encode("utf-8", "replace"), timeout=seconds)
        problem = complaint(done)
    except Error as error:
        problem = error.fact
    # Go by HEAD, because the commit can exist although its post-commit hook ran out of time.
    return problem if git.resolve("HEAD") == before else ""


def obstacle_to_a_commit(git: Git) -> str:
    """Why a commit made for the user could do harm; nothing if it could not."""
    operation = operation_in_progress(git)
    if operation:
        return operation
    if git("ls-files", "--unmerged"):
        return "there are unresolved conflicts"
    if not git.branch():
        return "HEAD is detached"
    if not _has_identity(git):
        return "git has no user.name and user.email"
    return ""


def _has_identity(git: Git) -> bool:
    """Without `useConfigOnly`, git would make one up from the machine's name."""
    variables = ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT")
    return all(git.succeeds("-c", "user.useConfigOnly=true", "var", variable) for variable in variables)


def _staged_secrets(git: Git) -> list[str]:
    """Where they are. Unlike a gate, which a person can answer, it counts every new file with a secret's name."""
    staged = _staged(git, "d")
    by_name = [path for path in _staged(git, "A") if secret_files.named_as_secret(path)]

    # Git shows nothing of a file that is marked `-diff`, as bundles often are, unless it is to show binary ones too.
    is_small = sum(files.size(os.path.join(git.folder, path)) for path in staged) <= _MOST_BYTES_READ_AS_TEXT
    options = ["--text"] if is_small else []
    # A deleted file adds nothing, and may be of any size.
    by_content = added_secrets.added_unwatched(git, "--cached", "--diff-filter=d", *options)
    return list(dict.fromkeys(by_name + by_content))


def _staged(git: Git, diff_filter: str) -> list[str]:
    listing = git("diff", "--cached", "--name-only", "--no-renames", f"--diff-filter={diff_filter}", "-z")
    return [path for path in listing.split("\0") if path]


def _about_secrets(places: list[str]) -> str:
    fix = f'Take it out of the commit. A line that has no real one can be marked "{added_secrets.ALLOW}".'
    return f"there may be a secret in {text.line(', '.join(places), _LONGEST_LIST)}. {fix}"
