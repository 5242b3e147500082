"""Merging the base into the worktree of an issue whose merge has failed, for its worker to mend."""

from __future__ import annotations

from ...core import text
from ...core.git import complaint, operation_in_progress
from ..store.comments import FAILED_MERGE
from ..store.model import Issue
from ..store.repo import Repo
from . import submodule_copies

_MERGE_SECONDS = 600


def begin(repo: Repo, issue: Issue, folder: str) -> str:
    """Returns what the worker must know of the worktree. Nothing for an issue whose merge has not failed."""
    failure = issue.standing(FAILED_MERGE)
    if failure is None or failure.notice is None:
        return ""
    base = repo.base_of(issue)
    git = repo.committing(repo.git_in(folder, _MERGE_SECONDS))

    problem = ""
    is_untouched = not operation_in_progress(git) and not git.changes("--untracked-files=no")
    if is_untouched and not git.is_ancestor(base.tip, "HEAD"):
        options = ("--no-ff", "--no-edit", "--no-overwrite-ignore", "-m", f"Merge {base.name} into {issue.branch}")
        merged = git.run("merge", *options, base.tip)
        problem = text.line(complaint(merged), 300) if merged.returncode else ""
        if submodule_copies.has_any(folder):  # otherwise the next `git commit -a` would move a pointer back
            git.run("submodule", "update", "--recursive")

    conflicts = git.unresolved()
    if conflicts:
        return text.prompt("issue-conflict", base=base.name, files=text.line(", ".join(conflicts), 1000))
    if not git.is_ancestor(failure.notice.base_commit, base.tip):
        return text.prompt("issue-base-behind", base=base.name)
    if git.is_ancestor(base.tip, "HEAD"):
        return text.prompt("issue-base-merged", base=base.name)
    return text.prompt("issue-base-not-merged", base=base.name, reason=problem or "there is uncommitted work")
