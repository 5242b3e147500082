"""Moving an issue's base branch forward, and its checkout with it."""

from __future__ import annotations

from contextlib import AbstractContextManager

from ...core import text
from ...core.errors import Error
from ...core.git import complaint
from ..gate import gate
from ..sharing import remote
from ..store import branches, store
from ..store.comments import FAILED_MERGE
from ..store.model import Issue
from ..store.repo import Repo

_LOCK_SECONDS = 6 * 3600


class NotMerged(Error):
    """The issue stays in review, with its branch."""


def lock(repo: Repo) -> AbstractContextManager[None]:
    return repo.lock("merge", _LOCK_SECONDS)


def fetch_dependencies(repo: Repo, issue: Issue) -> list[int]:
    """Bring the base up to what other clones have merged for this issue. Returns the dependencies that it still lacks."""
    base = repo.current_base()
    snapshot = store.read(repo)
    found = [snapshot.by_uid(dependency.uid) for dependency in issue.dependencies]
    dependencies = [dependency for dependency in found if dependency]
    has_them_all = all(_base_holds(repo, base, dependency) for dependency in dependencies)
    if has_them_all and not issue.standing(FAILED_MERGE):  # that merge may have failed in another clone
        return []

    with lock(repo):
        catch_up(repo, base)

    lacking = []
    for dependency in dependencies:
        if not _base_holds(repo, base, dependency) and _merge_has_not_arrived(repo, base, dependency):
            lacking.append(dependency.number)
    return lacking


def _base_holds(repo: Repo, base: str, issue: Issue) -> bool:
    ref = f"refs/heads/{base}"
    if issue.certificate and repo.git.is_ancestor(issue.certificate.base_commit, ref):
        return True
    return bool(branches.start_in(repo, issue, ref))


def _merge_has_not_arrived(repo: Repo, base: str, issue: Issue) -> bool:
    """Whether the issue was merged into `base` in another clone, and this one has nothing of that merge.

    If this clone has seen the merge or has its changes, the history may only have been rewritten.
    """
    certificate = issue.certificate
    if certificate is None or certificate.base != base:
        return False
    if repo.git.has_commit(certificate.base_commit):
        return False
    if not repo.git.has_commit(certificate.commit):
        return True
    return branches.adds_to(repo, certificate.commit, f"refs/heads/{base}")


def catch_up(repo: Repo, base: str) -> str:
    """Fast-forward the base to the remote's, if that is ahead. Returns the remote's tip, which is empty if it has none."""
    if not repo.remote:
        return ""
    remote_tip = remote.tip_of(repo, base)
    if not remote_tip:
        return ""
    local_tip = repo.git.resolve(f"refs/heads/{base}")
    if local_tip == remote_tip:
        return remote_tip

    remote.fetch_branches(repo, [base])
    fetched_tip = repo.git.resolve(f"refs/remotes/{repo.remote}/{base}")
    if not local_tip or repo.git.is_ancestor(local_tip, fetched_tip):
        fast_forward(repo, base, fetched_tip)
    return fetched_tip


def uncommitted(folder: str) -> list[str]:
    """A merge that moves a submodule's pointer leaves its checkout behind, and touches nothing in it."""
    return gate.uncommitted(folder, "--ignore-submodules=all")


def require_clean_checkout(repo: Repo, base: str) -> str:
    """Returns the folder that has the base checked out. Empty if none has."""
    folder = repo.checkout_of(base)
    if not folder:
        return ""
    changes = uncommitted(folder)
    if changes:
        raise NotMerged(f"{base} is checked out in {folder} with uncommitted work ({text.line(changes[0])})")
    return folder


def fast_forward(repo: Repo, base: str, commit: str) -> None:
    """Move a branch, and its checkout if it has one."""
    folder = require_clean_checkout(repo, base)
    if folder:
        result = repo.git_in(folder, timeout=600).run("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", commit)
    else:
        result = repo.git.run("fetch", "--quiet", "--no-write-fetch-head", ".", f"{commit}:refs/heads/{base}")
    if result.returncode:
        raise NotMerged(f"{base} could not be moved: {text.line(complaint(result), 300)}")
