"""An issue's branch: its empty first commit, and whether it holds work."""

from __future__ import annotations

from ...core.errors import Error
from .model import Issue
from .repo import Repo

_SUBJECT = "Start issue "


def _trailer(issue: Issue) -> str:
    return f"Issue-Uid: {issue.uid}"


def start_in(repo: Repo, issue: Issue, revision: str) -> str:
    """The latest commit in `revision` that carries the issue's trailer, which outlives a rebase."""
    return repo.git.ask("log", "-1", "--format=%H", "--fixed-strings", f"--grep={_trailer(issue)}", revision, "--")


def first_message(issue: Issue) -> bytes:
    return f"{_SUBJECT}{issue.number}: {issue.title}\n\n{_trailer(issue)}\n".encode()


def first_commit(repo: Repo, issue: Issue, base_tip: str) -> str:
    """An empty commit, which gives the branch a tip of its own and keeps it from looking merged."""
    return repo.committing()("commit-tree", "-p", base_tip, f"{base_tip}^{{tree}}", stdin=first_message(issue))


def untouched(repo: Repo, commits: list[str]) -> set[str]:
    """Those that are the empty first commit of an issue's branch. Two git processes, however many there are."""
    asked = "".join(f"{commit}\n" for commit in commits if commit).encode()
    log = (
        "rev-list",
        "--no-walk=unsorted",
        "--no-commit-header",
        "--ignore-missing",
        "--format=%H %T %P %s",
        "--stdin",
    )
    rows = [row.split(" ", 3) for row in repo.git(*log, stdin=asked).split("\n") if row] if asked else []
    firsts = [row for row in rows if len(row) == 4 and row[3].startswith(_SUBJECT)]
    trees = repo.git.trees(sorted({parent for _, _, parent, _ in firsts}))
    return {commit for commit, tree, parent, _ in firsts if trees.get(parent) == tree}


def tip(repo: Repo, issue: Issue) -> str:
    refs = (f"refs/heads/{issue.branch}", f"refs/remotes/{repo.remote}/{issue.branch}")
    return next(filter(None, map(repo.git.resolve, refs)), "")


def adds_to(repo: Repo, commit: str, base_tip: str) -> bool:
    """Whether merging `commit` would change the base. A squashed branch does not."""
    merged = repo.git.run("merge-tree", "--write-tree", "--no-messages", base_tip, commit)
    if merged.returncode == 129:
        raise Error("This git is too old for issues, which need 2.39 or newer.")
    return bool(merged.returncode) or merged.stdout.decode().strip() != repo.git.resolve(f"{base_tip}^{{tree}}")


def is_merged(repo: Repo, issue: Issue, commit: str) -> bool:
    """Whether `commit` is the one that was merged, and that merge has not been undone since."""
    if not issue.certificate or issue.certificate.commit != commit:
        return False
    base_tip = repo.base_of(issue)[1]
    held = repo.git.is_ancestor(issue.certificate.base_commit, base_tip)
    return held or not adds_to(repo, commit, base_tip)


def ready_for_work(repo: Repo, issue: Issue, base: str) -> dict[str, object]:
    """Make sure that the branch exists, and return the fields that this changes.

    One with nothing on it yet is moved up to `base`, so that it has what was merged since
    the issue was written.
    """
    ref = f"refs/heads/{issue.branch}"
    local, current = repo.git.resolve(ref), tip(repo, issue)
    old_base, old_tip = repo.base_of(issue)
    merged = is_merged(repo, issue, current)
    empty = current == issue.start or untouched(repo, [current])
    if current and not empty and not merged and repo.git("rev-list", "-1", current, f"^{old_tip}"):
        if not local:
            repo.git("update-ref", ref, current, "")
        return {"base": old_base}
    base_tip = repo.git.resolve(f"refs/heads/{base}") or old_tip
    start = first_commit(repo, issue, base_tip)
    repo.git("update-ref", "--create-reflog", "-m", "contextmd: start from the base", ref, start, local)
    return {"base": base, "start": start, "head": ""}
