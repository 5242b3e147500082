"""Deleting the local branches of closed issues, where that loses nothing.

The questions are those of `branches.is_merged`, put to git for all of a base's branches at once.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from ...core import text
from ...core.git import Git, complaint
from ..store import branches, store
from ..store.checklist import Certificate
from ..store.model import CLOSED, Issue
from ..store.repo import Base, Repo

# Windows limits a command line to 32,000 characters.
_NAMES_IN_A_COMMAND = 400
_COMMIT_ID = re.compile(r"[0-9a-f]+")


@dataclass
class Deletion:
    """`--json` prints these fields."""

    issue: int
    branch: str
    commit: str
    removed: bool = False
    reason: str = ""


def delete(repo: Repo) -> list[Deletion]:
    """Returns an entry for each local branch of a closed issue."""
    tips = repo.branches()
    issues = store.read(repo).all()
    closed = [issue for issue in issues if issue.status == CLOSED and issue.branch in tips]
    reasons = _unmerged(repo, closed, tips) | _in_use(repo, issues)

    results = []
    for issue in closed:
        reason = reasons.get(issue.branch, "")
        results.append(Deletion(issue.number, issue.branch, tips[issue.branch], reason=reason))
    unwanted = [result for result in results if not result.reason]
    for start in range(0, len(unwanted), _NAMES_IN_A_COMMAND):
        _delete_together(repo, unwanted[start : start + _NAMES_IN_A_COMMAND])
    return results


def _in_use(repo: Repo, issues: list[Issue]) -> dict[str, str]:
    reasons = {issue.base: f"it is the base of issue {issue.number}" for issue in issues if issue.status != CLOSED}
    for folder, branch in repo.checkouts().items():
        reasons[branch] = f"it is checked out in {folder}"
    return reasons


def _unmerged(repo: Repo, issues: list[Issue], tips: dict[str, str]) -> dict[str, str]:
    """The reason to keep each branch that has work which its base lacks."""
    by_base: dict[str, list[Issue]] = {}
    for issue in issues:
        by_base.setdefault(issue.base, []).append(issue)

    reasons = {}
    for group in by_base.values():
        reasons.update(_unmerged_into(repo, repo.base_of(group[0]), group, tips))
    return reasons


def _unmerged_into(repo: Repo, base: Base, issues: list[Issue], tips: dict[str, str]) -> dict[str, str]:
    certificates = [issue.certificate for issue in issues if issue.certificate]
    merged = _merged_commits(repo, certificates, base.tip)
    own_tips = [tips[issue.branch] for issue in issues]
    beyond = _not_reached(repo.git, own_tips, [base.tip, *merged])

    reasons = {}
    for issue in issues:
        if tips[issue.branch] not in beyond:
            continue
        if issue.certificate and issue.certificate.commit in merged:
            reasons[issue.branch] = f"it has commits that were not in its merge into {base.name}"
        else:
            reasons[issue.branch] = f"it is not merged into {base.name}"
    return reasons


def _merged_commits(repo: Repo, certificates: list[Certificate], base_tip: str) -> set[str]:
    """The certified commits whose merge the base still holds, or whose changes it has after being rewritten."""
    git = repo.git
    named = {commit for each in certificates for commit in (each.commit, each.base_commit)}
    # A certificate may come from another clone, and name commits that this one lacks.
    trees = git.trees(list(filter(_COMMIT_ID.fullmatch, sorted(named))))
    merges = [each.base_commit for each in certificates if each.base_commit in trees]
    in_base = set(merges) - _not_reached(git, merges, [base_tip])

    merged = {each.commit for each in certificates if each.base_commit in in_base}
    doubtful = sorted({each.commit for each in certificates if each.commit in trees} - merged)
    return merged | {commit for _, commit in branches.adding_nothing(repo, [(base_tip, each) for each in doubtful])}


def _not_reached(git: Git, commits: list[str], others: list[str]) -> set[str]:
    """The commits, and their ancestors, that are in the history of none of the others."""
    revisions = commits + [f"^{other}" for other in others if _COMMIT_ID.fullmatch(other)]
    request = "".join(f"{revision}\n" for revision in revisions).encode()
    return set(git("rev-list", "--ignore-missing", "--stdin", stdin=request).split())


def _delete_together(repo: Repo, deletions: list[Deletion]) -> None:
    """Unlike `update-ref`, `git branch` refuses one that is being rebased or bisected, and removes its settings."""
    done = repo.git.run("branch", "--quiet", "--delete", "--force", *(deletion.branch for deletion in deletions))
    remaining = repo.branches() if done.returncode else {}
    refusals = complaint(done).splitlines()
    for deletion in deletions:
        deletion.removed = deletion.branch not in remaining
        if not deletion.removed:
            refusal = next((line for line in refusals if deletion.branch in line), refusals[0])
            deletion.reason = f"git refused: {text.line(refusal.removeprefix('error: '), 300)}"
