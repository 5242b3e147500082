"""The wrap-up commit: staged work only, and only when committing cannot do harm."""

from __future__ import annotations

from ...core import text
from ...core.committing import obstacle_to_a_commit, try_to_commit
from ...core.git import Git
from ...core.redact import redact

_SECONDS = 90
_MESSAGE = "wip: save staged work at a context handoff"


def commit_staged(folder: str) -> str:
    """Commit what is staged, and say in one sentence what happened. If nothing is staged, say nothing."""
    git = Git.find(folder)
    if git is None or not _has_staged_changes(git):
        return ""
    problem = obstacle_to_a_commit(git) or try_to_commit(git, _MESSAGE, _SECONDS)
    if problem:
        return _not_committed(problem)
    return f"Staged work was committed as {git.resolve('HEAD')[:7]}."


def _has_staged_changes(git: Git) -> bool:
    return git.run("diff", "--cached", "--quiet").returncode == 1


def _not_committed(reason: str) -> str:
    return f"Staged work was not committed: {text.line(redact(reason), 300).rstrip('.')}."
