"""Merging a completed issue into its base, for `run --merge`."""

from __future__ import annotations

from ...core import text
from ...core.errors import Error
from ...core.git import Git, complaint
from ..gate import gate
from ..sharing import remote
from ..store import branches, store
from ..store.model import CLOSED, Issue
from ..store.repo import Repo
from . import detect_merge

_TRIES = 20


class NotMerged(Error):
    """The issue stays in review, with its branch."""


class Rejected(NotMerged):
    """The work cannot be merged as it is."""


def merge(repo: Repo, issue: Issue, env: dict[str, str]) -> None:
    """Make the merge commit away from every checkout, gate it in a temporary worktree, then move the base to it."""
    with repo.lock("merge", 6 * 3600):
        base = repo.base_of(issue)[0]
        _require_clean(repo, base)
        try:
            if not any(_merged_once(repo, issue, base, env) for _ in range(_TRIES)):
                raise NotMerged(f"{base} kept moving on {repo.remote}")
        except Rejected:
            if issue.github and repo.settings["mode"] != "local":  # it gets a pull request instead
                store.update(repo, issue, "unmerged", {"awaiting_merge": False})
            raise
        detect_merge.notice(repo, store.read(repo), repo.branches())
        if store.read(repo).same(issue).status != CLOSED:
            raise NotMerged(f"{base} holds none of its work, so it is still in review")


def _merged_once(repo: Repo, issue: Issue, base: str, env: dict[str, str]) -> bool:
    """False if another clone's merge came first. The base is pushed only if that publishes nothing but this merge."""
    shared, base_tip = _catch_up(repo, base), repo.base_of(issue)[1]
    if not branches.adds_to(repo, issue.head, base_tip):
        return True
    result = _merge_commit(repo, issue, base, base_tip)
    if not (verdict := gate.run(repo, issue, commit=result, env=env)).passed:
        raise Rejected(f"merged with {base}, it fails its gate ({gate.summary(verdict)})")
    if shared == base_tip and (refusal := remote.push_branch(repo, base, result)):
        if remote.tip_of(repo, base) != shared:
            return False
        raise Rejected(f"{repo.remote} refused the merge into {base}: {text.line(refusal, 300)}")
    _advance(repo, base, result)
    return True


def fetch_dependencies(repo: Repo, issue: Issue) -> list[int]:
    """Bring the base up to what other clones have merged for this issue. Returns the dependencies that it still lacks."""
    base, snapshot = repo.current_base(), store.read(repo)
    needed = [found for d in issue.dependencies if (found := snapshot.by_uid(d.uid))]
    if all(_holds(repo, base, found) for found in needed):
        return []
    with repo.lock("merge", 6 * 3600):
        _catch_up(repo, base)
    return [found.number for found in needed if not _holds(repo, base, found) and _never_arrived(repo, base, found)]


def _never_arrived(repo: Repo, base: str, issue: Issue) -> bool:
    """A merge that this clone has seen, or whose changes it has, may only have been rewritten."""
    landed = issue.certificate
    if not landed or landed.base != base or repo.git.resolve(f"{landed.base_commit}^{{commit}}"):
        return False
    return not repo.git.resolve(f"{landed.commit}^{{commit}}") or branches.adds_to(
        repo, landed.commit, f"refs/heads/{base}"
    )


def _holds(repo: Repo, base: str, issue: Issue) -> bool:
    ref = f"refs/heads/{base}"
    merged = issue.certificate and repo.git.is_ancestor(issue.certificate.base_commit, ref)
    return bool(merged or branches.start_in(repo, issue, ref))


def _catch_up(repo: Repo, base: str) -> str:
    """Fast-forward the base to the remote's, if that is ahead. Returns the remote's tip."""
    shared = remote.tip_of(repo, base) if repo.remote else ""
    if shared and shared != (local := repo.git.resolve(f"refs/heads/{base}")):
        remote.fetch_branches(repo, [base])
        shared = repo.git.resolve(f"refs/remotes/{repo.remote}/{base}")
        if not local or repo.git.is_ancestor(local, shared):
            _advance(repo, base, shared)
    return shared


def _merge_commit(repo: Repo, issue: Issue, base: str, base_tip: str) -> str:
    merged = repo.git.run("merge-tree", "--write-tree", "--name-only", "--no-messages", base_tip, issue.head)
    tree, *conflicts = merged.stdout.decode(errors="replace").splitlines() or [""]
    if merged.returncode:
        where = f"in {text.line(', '.join(conflicts), 200)}" if conflicts else f"({complaint(merged)})"
        raise Rejected(
            f"it conflicts with {base} {where}; its work is on {issue.branch}. "
            f"Merge {base} into that, in the worktree from: context-md subagent spawn {issue.number}"
        )
    message = f"Merge {issue.branch}\n\n{issue.title}\n".encode()
    signed = ["-S"] if repo.git.ask("config", "--bool", "commit.gpgSign") == "true" else []
    return repo.committing()("commit-tree", *signed, "-p", base_tip, "-p", issue.head, tree, stdin=message)


def _require_clean(repo: Repo, base: str) -> str:
    folder = repo.checkout_of(base)
    if folder and (changes := gate.uncommitted(folder)):
        raise NotMerged(f"{base} is checked out in {folder} with uncommitted work ({text.line(changes[0])})")
    return folder


def _advance(repo: Repo, base: str, new: str) -> None:
    """Fast-forward a branch, and its checkout if it has one."""
    if folder := _require_clean(repo, base):
        done = Git(folder, 600).run("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", new)
    else:
        done = repo.git.run("fetch", "--quiet", "--no-write-fetch-head", ".", f"{new}:refs/heads/{base}")
    if done.returncode:
        raise NotMerged(f"{base} could not be moved: {text.line(complaint(done), 300)}")
