"""The gate's item on whether a design has been built."""

from __future__ import annotations

from ..briefing import deliverable_paths
from ..store import changes, roles
from ..store.checklist import BUILT, FAILED, WARNING, Item
from ..store.model import CLOSED, ENGINEER, Issue
from ..store.repo import Base, Repo


def items(repo: Repo, issue: Issue, role: str, commit: str, base: Base) -> list[Item]:
    """Only an engineer who has added no code to a design has it."""
    if role != ENGINEER or issue.status == CLOSED or not roles.is_built_after_a_design(issue):
        return []
    design = roles.design_of(issue) or base.tip
    added = changes.between(repo, issue, design, commit)
    if added is None or any(map(deliverable_paths.is_code, added)):
        return []

    documents = {pattern.format(issue.number) for pattern in deliverable_paths.ALL}
    if set(added) <= documents and not changes_code(repo, design, base):
        detail = "the branch holds the design, and nothing that is built from it"
        return [Item(name=BUILT, state=FAILED, detail=detail, remedy="Build it, and commit.")]
    # What it asks for may be documents, or the architect may have built it too. Only a person can tell.
    return [Item(name=BUILT, state=WARNING, detail="its engineer has added no code to the design")]


def changes_code(repo: Repo, commit: str, base: Base) -> bool:
    changed = repo.git.ask("diff", "--name-only", "--no-renames", "-z", f"{base.tip}...{commit}").split("\0")
    return any(map(deliverable_paths.is_code, filter(None, changed)))
