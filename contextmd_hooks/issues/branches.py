"""An issue's branch: its empty first commit, and whether it holds work."""

from __future__ import annotations

from ..core.errors import Error
from .model import Issue
from .repo import Repo


def trailer(issue: Issue) -> str:
    return f"Issue-Uid: {issue.uid}"


def first_commit(repo: Repo, issue: Issue, base_tip: str) -> str:
    """An empty commit, which gives the branch a tip of its own and keeps it from looking merged."""
    message = f"Start issue {issue.number}: {issue.title}\n\n{trailer(issue)}\n".encode()
    return repo.committing()("commit-tree", "-p", base_tip, f"{base_tip}^{{tree}}", stdin=message)


def tip(repo: Repo, issue: Issue) -> str:
    refs = (f"refs/heads/{issue.branch}", f"refs/remotes/{repo.remote}/{issue.branch}")
    return next(filter(None, map(repo.git.resolve, refs)), "")


def adds_to(repo: Repo, commit: str, base_tip: str) -> bool:
    """Whether merging `commit` would change the base. A squashed branch does not."""
    merged = repo.git.run("merge-tree", "--write-tree", "--no-messages", base_tip, commit)
    if merged.returncode == 129:
        raise Error("This git is too old for issues, which need 2.39 or newer.")
    return bool(merged.returncode) or merged.stdout.decode().strip() != repo.git.resolve(f"{base_tip}^{{tree}}")


def ready_for_work(repo: Repo, issue: Issue, base: str) -> dict[str, object]:
    """Make sure that the branch exists, and return the fields that this changes.

    One with nothing on it yet is moved up to `base`, so that it has what was merged since
    the issue was written.
    """
    ref = f"refs/heads/{issue.branch}"
    local, current = repo.git.resolve(ref), tip(repo, issue)
    old_base, old_tip = repo.base_of(issue)
    merged = issue.certificate and issue.certificate.commit == current
    if current and current != issue.start and not merged and repo.git("rev-list", "-1", current, f"^{old_tip}"):
        if not local:
            repo.git("update-ref", ref, current, "")
        return {"base": old_base}
    base_tip = repo.git.resolve(f"refs/heads/{base}") or old_tip
    start = first_commit(repo, issue, base_tip)
    repo.git("update-ref", "--create-reflog", "-m", "contextmd: start from the base", ref, start, local)
    return {"base": base, "start": start, "head": ""}
