"""The gate's items on what has gone before: a design that is yet to be built, a rejection, a failed merge."""

from __future__ import annotations

import re

from ...core import text
from ..briefing import deliverable_paths
from ..store import branches, roles
from ..store.model import ENGINEER, FAILED, FAILED_MERGE, PASSED, REVIEWER, Comment, Issue, Item
from ..store.repo import Base, Repo

_LONGEST_FEEDBACK = 3000


def builds_nothing(repo: Repo, issue: Issue, role: str, commit: str, base: Base) -> bool:
    """Whether an engineer has left the design as it was, apart from editing its documents."""
    if role != ENGINEER or not roles.is_built_after_a_design(issue):
        return False
    designs = [hand_in.commit for hand_in in issue.hand_ins if hand_in.role not in (ENGINEER, REVIEWER)]
    documents = [pattern.format(issue.number) for pattern in deliverable_paths.ALL]
    if _lands_the_same(repo, commit, base.tip, base, documents):
        return True
    if not designs or changes_code(repo, designs[-1], base):
        return False  # the architect has built it too, and the engineer may find nothing to add
    return _lands_the_same(repo, commit, designs[-1], base, documents)


def changes_code(repo: Repo, commit: str, base: Base) -> bool:
    changed = repo.git.ask("diff", "--name-only", "--no-renames", "-z", f"{base.tip}...{commit}").split("\0")
    return any(map(deliverable_paths.is_code, filter(None, changed)))


def rejection_of(repo: Repo, issue: Issue, commit: str, base: Base) -> Comment | None:
    """The latest rejection of just this work. A rebase, a merge of the base or an edited review does not change it."""
    review = [deliverable_paths.REVIEW.format(issue.number)]
    tree = repo.git.resolve(f"{commit}^{{tree}}")
    for comment in reversed(issue.rejections):
        notice = comment.notice
        if notice and (notice.tree == tree or _lands_the_same(repo, commit, notice.commit, base, review)):
            return comment
    return None


def rejection_items(repo: Repo, issue: Issue, commit: str, base: Base) -> list[Item]:
    if not issue.rejections:
        return []
    rejection = rejection_of(repo, issue, commit, base)
    if rejection is None:
        return []
    return [
        Item(
            name="rejection",
            state=FAILED,
            detail=f"{rejection.signature} has rejected this work, and it has not changed since",
            output=text.clip(rejection.words, _LONGEST_FEEDBACK),
            remedy="Change the work as the feedback says, and commit.",
        )
    ]


def merge_items(repo: Repo, issue: Issue, commit: str, base: Base) -> list[Item]:
    """Only work that has come back from a failed merge has this item."""
    if not issue.standing(FAILED_MERGE):
        return []
    conflicts = branches.merge_of(repo, base.tip, commit).conflicts
    if conflicts:
        detail = f"it conflicts with {base.name} in {text.line(', '.join(conflicts), 300)}"
        remedy = f"Run git merge {base.name}, keep what both sides meant, and commit."
        return [Item(name="merge", state=FAILED, detail=detail, remedy=remedy)]

    marked = _with_conflict_markers(repo, commit, base)
    if marked:
        detail = f"conflict markers are left in {text.line(', '.join(marked), 300)}"
        return [Item(name="merge", state=FAILED, detail=detail, remedy="Resolve those conflicts, and commit.")]
    return [Item(name="merge", state=PASSED, detail=f"it no longer conflicts with {base.name}")]


def _with_conflict_markers(repo: Repo, commit: str, base: Base) -> list[str]:
    """A row of equals signs alone may be a heading's underline, so a file counts only with one of the other two."""
    options = ("--name-only", "--no-renames", "-z", "--diff-filter=d", "-G^(<<<<<<<|>>>>>>>) ")
    touched = [path for path in repo.git("diff", *options, f"{base.tip}...{commit}").split("\0") if path]
    return [path for path in touched if re.search(r"(?m)^(<{7}|>{7}) ", repo.file_at(commit, path) or "")]


def _lands_the_same(repo: Repo, commit: str, other: str, base: Base, ignored_paths: list[str]) -> bool:
    """Whether the two, or their merges with the base, differ in nothing but `ignored_paths`."""

    def are_alike(one: str, another: str) -> bool:
        exclusions = [f":(exclude){path}" for path in ignored_paths]
        return bool(one and another) and repo.git.succeeds(
            "diff-tree", "-r", "--quiet", one, another, "--", *exclusions
        )

    if are_alike(commit, other):
        return True
    return are_alike(branches.merge_of(repo, base.tip, commit).tree, branches.merge_of(repo, base.tip, other).tree)
