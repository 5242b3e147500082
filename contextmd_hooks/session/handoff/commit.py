"""The wrap-up commit: staged work only, and only when committing cannot do harm."""

from __future__ import annotations

from ...core import text
from ...core.errors import Error
from ...core.git import Git, complaint, obstacle_to_a_commit
from ...core.redact import redact

_SECONDS = 90
_MESSAGE = "wip: save staged work at a context handoff"


def commit_staged(folder: str) -> str:
    """Commit what is staged, and say in one sentence what happened. If nothing is staged, say nothing."""
    git = Git.find(folder)
    if git is None or not _has_staged_changes(git):
        return ""
    obstacle = obstacle_to_a_commit(git)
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
