"""Merging a completed issue into its base, for `run --merge`."""

from __future__ import annotations

from ..core import text
from ..core.errors import Error
from ..core.git import Git, complaint
from . import branches, gate, landing, store
from .model import CLOSED, Issue
from .repo import Repo


class NotMerged(Error):
    """The issue stays in review, with its branch."""


def merge(repo: Repo, issue: Issue, env: dict[str, str]) -> None:
    """Make the merge commit away from every checkout, gate it in a temporary worktree, then move the base to it."""
    with repo.lock("merge", 6 * 3600):
        base, base_tip = repo.base_of(issue)
        _require_clean(repo, base)
        if branches.adds_to(repo, issue.head, base_tip):
            result = _merge_commit(repo, issue, base, base_tip)
            if not (verdict := gate.run(repo, issue, commit=result, env=env)).passed:
                raise NotMerged(f"merged with {base}, it fails its gate ({gate.summary(verdict)})")
            advance(repo, base, base_tip, result)
        landing.notice(repo, store.read(repo), repo.branches())
        if store.read(repo).same(issue).status != CLOSED:
            raise NotMerged(f"{base} holds none of its work, so it is still in review")


def _merge_commit(repo: Repo, issue: Issue, base: str, base_tip: str) -> str:
    merged = repo.git.run("merge-tree", "--write-tree", "--name-only", "--no-messages", base_tip, issue.head)
    tree, *conflicts = merged.stdout.decode(errors="replace").splitlines() or [""]
    if merged.returncode:
        where = f"in {text.line(', '.join(conflicts), 200)}" if conflicts else f"({complaint(merged)})"
        raise NotMerged(f"it conflicts with {base} {where}; its work is on {issue.branch}")
    message = f"Merge {issue.branch}\n\n{issue.title}\n".encode()
    signed = ["-S"] if repo.git.ask("config", "--bool", "commit.gpgSign") == "true" else []
    return repo.committing()("commit-tree", *signed, "-p", base_tip, "-p", issue.head, tree, stdin=message)


def _require_clean(repo: Repo, base: str) -> str:
    folder = repo.checkout_of(base)
    if folder and (changes := gate.uncommitted(folder)):
        raise NotMerged(f"{base} is checked out in {folder} with uncommitted work ({text.line(changes[0])})")
    return folder


def advance(repo: Repo, base: str, old: str, new: str) -> None:
    """Fast-forward a branch, and its checkout if it has one."""
    if folder := _require_clean(repo, base):
        done = Git(folder, 600).run("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", new)
    else:
        done = repo.git.run("update-ref", f"refs/heads/{base}", new, old)
    if done.returncode:
        raise NotMerged(f"{base} could not be moved: {text.line(complaint(done), 300)}")
