"""The gate's item on changed tests, and a review's approval of them."""

from __future__ import annotations

from ...checks.originals import comparison
from ...checks.originals.comparison import Comparison
from ...core.record import Record
from ..store.checklist import FAILED, ORIGINAL_TESTS, PASSED, WARNING, Item
from ..store.model import Issue
from ..store.repo import Repo

_REMEDY = "Mend the code so that the base's tests pass. If they had to change, a person must review and merge this."
_STRICT_REMEDY = (
    "Mend the code so that the base's tests pass. Under checks.strict, only a run's --review can accept changed ones."
)


class Approval(Record):
    files: list[str] = []


def item(found: Comparison, *, is_approved: bool, is_strict: bool) -> Item:
    changed = comparison.listed(found.files)
    if not found.doubt:
        return Item(name=ORIGINAL_TESTS, state=PASSED, detail=f"it also passes with the base's {changed}")
    if is_approved:
        return Item(name=ORIGINAL_TESTS, state=PASSED, detail=f"a review approved the changes to {changed}")
    state = FAILED if is_strict else WARNING
    remedy = _STRICT_REMEDY if is_strict else _REMEDY
    return Item(name=ORIGINAL_TESTS, state=state, detail=found.doubt, output=found.output, remedy=remedy)


def approve(repo: Repo, issue: Issue, commit: str, changed_files: list[str]) -> None:
    """As with a pass, only this clone trusts it."""
    Approval(files=changed_files).save(_approval_path(repo, issue, commit), durable=True)


def is_approved(repo: Repo, issue: Issue, commit: str, found: Comparison) -> bool:
    """An approval also holds for the commit that merges the approved one into the base."""
    if not found.files:
        return False
    for reviewed in (commit, repo.git.resolve(f"{commit}^2")):
        approval = Approval.load(_approval_path(repo, issue, reviewed))
        if set(found.files) <= set(approval.files):
            return True
    return False


def _approval_path(repo: Repo, issue: Issue, commit: str) -> str:
    return repo.private("approvals", f"{issue.uid}-{commit}.json")
