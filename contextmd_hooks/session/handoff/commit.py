"""The wrap-up commit: staged work only, and only when committing cannot do harm."""

from __future__ import annotations

from ...core import text
from ...core.errors import Error
from ...core.git import Git, complaint, operation_in_progress
from ...core.redact import redact

_SECONDS = 90
_MESSAGE = "wip: save staged work at a context handoff"


def commit_staged(folder: str) -> str:
    """Commit what is staged, and say in one sentence what happened. If nothing is staged, say nothing."""
    git = Git.find(folder)
    if git is None or not _has_staged_changes(git):
        return ""
    obstacle = _obstacle(git)
    if obstacle:
        return _not_committed(obstacle)

    before = git.resolve("HEAD")
    try:
        problem = complaint(git.run("commit", "-m", _MESSAGE, timeout=_SECONDS))
    except Error as error:
        problem = error.fact
    # Go by HEAD, because the commit can exist although its post-commit hook ran out of time.
    after = git.resolve("HEAD")
    if after == before:
        return _not_committed(problem)
    return f"Staged work was committed as {after[:7]}."


def _has_staged_changes(git: Git) -> bool:
    return git.run("diff", "--cached", "--quiet").returncode == 1


def _not_committed(reason: str) -> str:
    return f"Staged work was not committed: {text.line(redact(reason), 300).rstrip('.')}."


def _obstacle(git: Git) -> str:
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
