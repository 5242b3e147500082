"""Knowing rejected work again, and the gate's item on it."""

from __future__ import annotations

from ...core import text
from ..briefing import deliverable_paths
from ..store import branches, changes
from ..store.checklist import FAILED, Item
from ..store.comments import Comment, Notice
from ..store.model import Issue
from ..store.repo import Repo

_LONGEST_FEEDBACK = 3000


def of_work(repo: Repo, issue: Issue, commit: str) -> list[Comment]:
    """The rejections of just this work. A rebase, a merge of the base or an edited review does not change it."""
    if not issue.rejections or not branches.adds_to(repo, commit, repo.base_of(issue).tip):
        return []  # once mended work is merged, the rejected work that it grew from adds just as little
    tree = repo.git.resolve(f"{commit}^{{tree}}")
    patch_id = changes.patch_id(repo, issue, commit)

    def is_of_it(notice: Notice) -> bool:
        if notice.tree == tree or (patch_id and notice.patch_id == patch_id):
            return True
        changed = changes.between(repo, issue, notice.commit, commit)
        return changed is not None and not _mends(issue, notice, changed)

    return [comment for comment in issue.rejections if comment.notice and is_of_it(comment.notice)]


def _mends(issue: Issue, notice: Notice, changed: list[str]) -> bool:
    """A later role's commits are on the same branch, and must not pass for a change to a rejected design."""
    if notice.role not in issue.roles[:-1]:
        return bool(changed)
    return any(pattern.format(issue.number) in changed for pattern in deliverable_paths.BY_ROLE[notice.role])


def items(repo: Repo, issue: Issue, commit: str) -> list[Item]:
    found = of_work(repo, issue, commit)
    if not found:
        return []
    latest = found[-1]
    is_a_design = latest.notice is not None and latest.notice.role in issue.roles[:-1]
    what = "the design's documents" if is_a_design else "the work"
    return [
        Item(
            name="rejection",
            state=FAILED,
            detail=f"{latest.signature} has rejected this work, and it has not changed since",
            output=text.clip(latest.words, _LONGEST_FEEDBACK),
            remedy=f"Change {what} as the feedback says, and commit. "
            f"If the feedback is wrong, a person can run: context-md issue reject {issue.number} --withdraw",
        )
    ]
