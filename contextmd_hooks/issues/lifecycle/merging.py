"""Moving the base branch for `run --merge`: to a completed issue's merge, and to the merges of other clones."""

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
_LOCK_SECONDS = 6 * 3600


class NotMerged(Error):
    """The issue stays in review, with its branch."""


class Rejected(NotMerged):
    """The work cannot be merged as it is."""


def merge(repo: Repo, issue: Issue, env: dict[str, str]) -> None:
    """Make the merge commit away from every checkout, gate it in a temporary worktree, then move the base to it."""
    with repo.lock("merge", _LOCK_SECONDS):
        base, _ = repo.base_of(issue)
        _require_clean_checkout(repo, base)
        try:
            _merge_with_retries(repo, issue, base, env)
        except Rejected:
            if issue.github and repo.settings["mode"] != "local":  # it gets a pull request instead
                store.update(repo, issue, "unmerged", {"awaiting_merge": False})
            raise

        detect_merge.notice(repo, store.read(repo), repo.branches())
        if store.read(repo).same(issue).status != CLOSED:
            raise NotMerged(f"{base} holds none of its work, so it is still in review")


def _merge_with_retries(repo: Repo, issue: Issue, base: str, env: dict[str, str]) -> None:
    for _ in range(_TRIES):
        if _try_to_merge(repo, issue, base, env):
            return
    raise NotMerged(f"{base} kept moving on {repo.remote}")


def _try_to_merge(repo: Repo, issue: Issue, base: str, env: dict[str, str]) -> bool:
    """False if another clone's merge came first."""
    remote_tip = _catch_up(repo, base)
    _, base_tip = repo.base_of(issue)
    if not branches.adds_to(repo, issue.head, base_tip):
        return True

    commit = _merge_commit(repo, issue, base, base_tip)
    result = gate.run(repo, issue, commit=commit, env=env)
    if not result.passed:
        raise Rejected(f"merged with {base}, it fails its gate ({gate.summary(result)})")
    if result.doubt:
        raise Rejected(f"a person must merge it into {base}: {result.doubt}")

    # The base is pushed only if that publishes nothing but this merge.
    if remote_tip == base_tip and not _push_base(repo, base, commit, remote_tip):
        return False
    _fast_forward(repo, base, commit)
    return True


def _merge_commit(repo: Repo, issue: Issue, base: str, base_tip: str) -> str:
    tree = _merged_tree(repo, issue, base, base_tip)
    message = f"Merge {issue.branch}\n\n{issue.title}\n".encode()

    options = []
    if repo.git.ask("config", "--bool", "commit.gpgSign") == "true":
        options.append("-S")
    git = repo.committing()
    return git("commit-tree", *options, "-p", base_tip, "-p", issue.head, tree, stdin=message)


def _merged_tree(repo: Repo, issue: Issue, base: str, base_tip: str) -> str:
    result = repo.git.run("merge-tree", "--write-tree", "--name-only", "--no-messages", base_tip, issue.head)
    tree, *conflicts = result.stdout.decode(errors="replace").splitlines() or [""]
    if result.returncode == 0:
        return tree

    if conflicts:
        where = f"in {text.line(', '.join(conflicts), 200)}"
    else:
        where = f"({complaint(result)})"
    raise Rejected(
        f"it conflicts with {base} {where}; its work is on {issue.branch}. "
        f"Merge {base} into that, in the worktree from: context-md subagent spawn {issue.number}"
    )


def _push_base(repo: Repo, base: str, commit: str, remote_tip: str) -> bool:
    """False if the remote's base has moved on from `remote_tip`."""
    refusal = remote.push_branch(repo, base, commit)
    if not refusal:
        return True
    if remote.tip_of(repo, base) != remote_tip:
        return False
    raise Rejected(f"{repo.remote} refused the merge into {base}: {text.line(refusal, 300)}")


def fetch_dependencies(repo: Repo, issue: Issue) -> list[int]:
    """Bring the base up to what other clones have merged for this issue. Returns the dependencies that it still lacks."""
    base = repo.current_base()
    snapshot = store.read(repo)
    found = [snapshot.by_uid(dependency.uid) for dependency in issue.dependencies]
    dependencies = [dependency for dependency in found if dependency]
    if all(_base_holds(repo, base, dependency) for dependency in dependencies):
        return []

    with repo.lock("merge", _LOCK_SECONDS):
        _catch_up(repo, base)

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
    if _has_commit(repo, certificate.base_commit):
        return False
    if not _has_commit(repo, certificate.commit):
        return True
    return branches.adds_to(repo, certificate.commit, f"refs/heads/{base}")


def _has_commit(repo: Repo, commit: str) -> bool:
    return bool(repo.git.resolve(f"{commit}^{{commit}}"))


def _catch_up(repo: Repo, base: str) -> str:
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
        _fast_forward(repo, base, fetched_tip)
    return fetched_tip


def _require_clean_checkout(repo: Repo, base: str) -> str:
    """Returns the folder that has the base checked out. Empty if none has."""
    folder = repo.checkout_of(base)
    if not folder:
        return ""
    changes = gate.uncommitted(folder)
    if changes:
        raise NotMerged(f"{base} is checked out in {folder} with uncommitted work ({text.line(changes[0])})")
    return folder


def _fast_forward(repo: Repo, base: str, commit: str) -> None:
    """Move a branch, and its checkout if it has one."""
    folder = _require_clean_checkout(repo, base)
    if folder:
        result = Git(folder, timeout=600).run("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", commit)
    else:
        result = repo.git.run("fetch", "--quiet", "--no-write-fetch-head", ".", f"{commit}:refs/heads/{base}")
    if result.returncode:
        raise NotMerged(f"{base} could not be moved: {text.line(complaint(result), 300)}")
