"""An issue's branch: its empty first commit, and whether it holds work."""

from __future__ import annotations

from typing import NamedTuple

from ...core.errors import Error
from ...core.git import complaint
from .model import Issue
from .repo import Repo

_SUBJECT = "Start issue "
# Git's exit code for an option that it does not know.
_USAGE_ERROR = 129


class _StartCommit(NamedTuple):
    id: str
    tree: str
    parent: str


class Merge(NamedTuple):
    # Empty unless it is clean.
    tree: str
    conflicts: list[str]
    problem: str


def _trailer(issue: Issue) -> str:
    return f"Issue-Uid: {issue.uid}"


def start_in(repo: Repo, issue: Issue, revision: str) -> str:
    """The latest commit in `revision` that carries the issue's trailer, which a rebase keeps."""
    return repo.git.ask("log", "-1", "--format=%H", "--fixed-strings", f"--grep={_trailer(issue)}", revision, "--")


def first_message(issue: Issue) -> bytes:
    return f"{_SUBJECT}{issue.number}: {issue.title}\n\n{_trailer(issue)}\n".encode()


def first_commit(repo: Repo, issue: Issue, base_tip: str) -> str:
    """An empty commit, which gives the branch a tip of its own and keeps it from looking merged."""
    git = repo.committing()
    return git("commit-tree", "-p", base_tip, f"{base_tip}^{{tree}}", stdin=first_message(issue))


def untouched(repo: Repo, commits: list[str]) -> set[str]:
    """Those that are the empty first commit of an issue's branch. Two git processes, however many there are."""
    starts = _with_start_subject(repo, commits)
    parent_trees = repo.git.trees(sorted({start.parent for start in starts}))
    return {start.id for start in starts if parent_trees.get(start.parent) == start.tree}


def _with_start_subject(repo: Repo, commits: list[str]) -> list[_StartCommit]:
    request = "".join(f"{commit}\n" for commit in commits if commit).encode()
    if not request:
        return []
    options = ("--no-walk=unsorted", "--no-commit-header", "--ignore-missing", "--format=%H %T %P %s", "--stdin")
    starts = []
    for row in repo.git("rev-list", *options, stdin=request).split("\n"):
        # A merge has its second parent where the subject is looked for, and so is left out.
        fields = row.split(" ", 3)
        if len(fields) == 4 and fields[3].startswith(_SUBJECT):
            starts.append(_StartCommit(*fields[:3]))
    return starts


def tip(repo: Repo, issue: Issue) -> str:
    """The tip of the issue's branch in this clone, else of the remote's, else nothing."""
    local = repo.git.resolve(f"refs/heads/{issue.branch}")
    return local or repo.git.resolve(f"refs/remotes/{repo.remote}/{issue.branch}")


def adds_to(repo: Repo, commit: str, base_tip: str) -> bool:
    """Whether merging `commit` would change the base. A squashed branch does not."""
    tree = merge_of(repo, base_tip, commit).tree
    return not tree or tree != repo.git.resolve(f"{base_tip}^{{tree}}")


def merge_of(repo: Repo, base_tip: str, commit: str) -> Merge:
    """What merging the two would give. No branch or checkout changes."""
    done = repo.git.run("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", base_tip, commit)
    if done.returncode == _USAGE_ERROR:
        raise Error("This git is too old for issues, which need 2.39 or newer.")
    tree, *names = done.stdout.decode(errors="replace").split("\0")
    if done.returncode == 0:
        return Merge(tree, [], "")
    return Merge("", [name for name in names if name], complaint(done))


def is_merged(repo: Repo, issue: Issue, commit: str) -> bool:
    """Whether `commit` is the one that was merged, and that merge has not been undone since."""
    if not issue.certificate or issue.certificate.commit != commit:
        return False
    base_tip = repo.base_of(issue).tip
    if repo.git.is_ancestor(issue.certificate.base_commit, base_tip):
        return True
    return not adds_to(repo, commit, base_tip)


def ready_for_work(repo: Repo, issue: Issue, base: str) -> dict[str, object]:
    """Make sure that the branch exists, and return the fields that this changes.

    One with nothing on it yet is moved up to `base`, so that it has what was merged since
    the issue was written.
    """
    ref = f"refs/heads/{issue.branch}"
    local = repo.git.resolve(ref)
    current = tip(repo, issue)
    old_base = repo.base_of(issue)
    if _has_unmerged_work(repo, issue, current, old_base.tip):
        if not local:
            repo.git("update-ref", ref, current, "")
        return {"base": old_base.name}
    base_tip = repo.git.resolve(f"refs/heads/{base}") or old_base.tip
    start = first_commit(repo, issue, base_tip)
    repo.git("update-ref", "--create-reflog", "-m", "contextmd: start from the base", ref, start, local)
    return {"base": base, "start": start, "head": ""}


def unmerged_work(repo: Repo, issue: Issue) -> str:
    """The latest commit of the issue's work, or nothing if the base has it all."""
    commit = tip(repo, issue)
    if _has_unmerged_work(repo, issue, commit, repo.base_of(issue).tip):
        return commit
    is_in_another_clone = issue.head and not repo.git.has_commit(issue.head) and not issue.certificate
    return issue.head if is_in_another_clone else ""


def _has_unmerged_work(repo: Repo, issue: Issue, commit: str, base_tip: str) -> bool:
    merged = is_merged(repo, issue, commit)
    empty = commit == issue.start or bool(untouched(repo, [commit]))
    if not commit or empty or merged:
        return False
    return bool(repo.git("rev-list", "-1", commit, f"^{base_tip}"))


def adding_nothing(repo: Repo, pairs: list[tuple[str, str]]) -> set[tuple[str, str]]:
    """Those pairs of a base's tip and a commit whose merge would leave the base as it is. Two git processes for all."""
    trees = repo.git.trees(sorted({commit for pair in pairs for commit in pair}))
    present = [(base_tip, commit) for base_tip, commit in pairs if commit in trees]
    if not present:
        return set()
    request = "".join(f"{base_tip} {commit}\n" for base_tip, commit in present).encode()
    options = ("--write-tree", "--stdin", "--no-messages", "--name-only", "--allow-unrelated-histories")
    output = repo.git.run("merge-tree", *options, stdin=request).stdout.decode(errors="replace")
    # Each result is a status (1 if clean), a tree and any conflicted names, and ends with an empty field.
    return {pair for pair, result in zip(present, output.split("\0\0")) if result == f"1\0{trees[pair[0]]}"}
