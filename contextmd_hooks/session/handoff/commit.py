"""The wrap-up commit: staged work only, and only when committing cannot do harm."""

from __future__ import annotations

from ...core import text
from ...core.errors import Error
from ...core.git import Git, complaint, operation_in_progress
from ...core.redact import redact

_SECONDS = 90


def commit_staged(folder: str) -> str:
    """Commit what is staged, and say in one sentence what happened. Nothing staged, nothing said."""
    git = Git.find(folder)
    if git is None or git.run("diff", "--cached", "--quiet").returncode != 1:
        return ""
    before = git.resolve("HEAD")
    reason = _obstacle(git)
    if not reason:
        try:
            reason = complaint(git.run("commit", "-m", "wip: save staged work at a context handoff", timeout=_SECONDS))
        except Error as error:
            reason = error.fact
        # HEAD is the judge: a commit can exist although its post-commit hook ran out of time.
        if (after := git.resolve("HEAD")) != before:
            return f"Staged work was committed as {after[:7]}."
    return f"Staged work was not committed: {text.line(redact(reason), 300).rstrip('.')}."


def _obstacle(git: Git) -> str:
    if reason := operation_in_progress(git):
        return reason
    if git("ls-files", "--unmerged"):
        return "there are unresolved conflicts"
    if not git.branch():
        return "HEAD is detached"
    strict = ("-c", "user.useConfigOnly=true", "var")
    if not (git.succeeds(*strict, "GIT_AUTHOR_IDENT") and git.succeeds(*strict, "GIT_COMMITTER_IDENT")):
        return "git has no user.name and user.email"
    return ""
