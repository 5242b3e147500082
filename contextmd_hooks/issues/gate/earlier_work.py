"""The gate's items on what has gone before: a design that is yet to be built, a rejection, a failed merge."""

from __future__ import annotations

import os
import re

from ...core import text
from ..briefing import deliverable_paths
from ..store import branches, changes, roles
from ..store.checklist import BUILT, FAILED, MERGE, PASSED, WARNING, Item
from ..store.comments import FAILED_MERGE, Comment
from ..store.model import CLOSED, ENGINEER, Issue
from ..store.repo import Base, Repo

_LONGEST_FEEDBACK = 3000
# The third marker, a row of equals signs, may as well be the underline of a heading.
_MARKER = "^(<<<<<<<|>>>>>>>) "


def build_items(repo: Repo, issue: Issue, role: str, commit: str, base: Base) -> list[Item]:
    """Only an engineer who has added no code to a design has this item."""
    if role != ENGINEER or issue.status == CLOSED or not roles.is_built_after_a_design(issue):
        return []
    design = roles.design_of(issue) or base.tip
    added = _differences(repo, _landed(repo, design, base), _landed(repo, commit, base))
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


def rejection_of(repo: Repo, issue: Issue, commit: str, base: Base) -> Comment | None:
    """The latest rejection of just this work. A rebase, a merge of the base or an edited review does not change it."""
    if not issue.rejections or not branches.adds_to(repo, commit, base.tip):
        return None  # once mended work is merged, the rejected work that it grew from adds just as little
    tree = repo.git.resolve(f"{commit}^{{tree}}")
    patch_id = changes.patch_id(repo, issue, commit)
    landed = _landed(repo, commit, base)
    for comment in reversed(issue.rejections):
        notice = comment.notice
        if notice and (notice.tree == tree or (patch_id and notice.patch_id == patch_id)):
            return comment
        if _differences(repo, _landed(repo, comment.commit, base), landed) == []:
            return comment
    return None


def rejection_items(repo: Repo, issue: Issue, commit: str, base: Base) -> list[Item]:
    rejection = rejection_of(repo, issue, commit, base)
    if rejection is None:
        return []
    return [
        Item(
            name="rejection",
            state=FAILED,
            detail=f"{rejection.signature} has rejected this work, and it has not changed since",
            output=text.clip(rejection.words, _LONGEST_FEEDBACK),
            remedy="Change the work as the feedback says, and commit. "
            f"If the feedback is wrong, a person can run: context-md issue reject {issue.number} --withdraw",
        )
    ]


def merge_items(repo: Repo, issue: Issue, commit: str, base: Base) -> list[Item]:
    """Only work that has come back from a failed merge has this item."""
    failure = issue.standing(FAILED_MERGE)
    if failure is None:
        return []
    conflicts = branches.merge_of(repo, base.tip, commit).conflicts
    if conflicts:
        detail = f"it conflicts with {base.name} in {text.line(', '.join(conflicts), 300)}"
        remedy = f"Run git merge {base.name}, keep what both sides meant, and commit."
        return [Item(name=MERGE, state=FAILED, detail=detail, remedy=remedy)]

    marked = _with_conflict_markers(repo, failure.commit, commit, base)
    if marked:
        detail = f"conflict markers are left in {text.line(', '.join(marked), 300)}"
        return [Item(name=MERGE, state=FAILED, detail=detail, remedy="Resolve those conflicts, and commit.")]

    given_up = _given_up(repo, failure.commit, commit, base)
    if given_up:  # the base may have made that work needless, and only a person can tell
        detail = f"its own side of the conflicts in {text.line(', '.join(given_up), 300)} was dropped"
        return [Item(name=MERGE, state=WARNING, detail=detail, remedy="Put back what the issue still needs.")]
    return [Item(name=MERGE, state=PASSED, detail=f"it no longer conflicts with {base.name}")]


def _given_up(repo: Repo, handed_in: str, commit: str, base: Base) -> list[str]:
    """The files whose conflicts were resolved by taking the base's side, for the whole file or for each of them."""
    theirs = repo.git.ask("merge-base", base.tip, commit)
    fork = repo.git.ask("merge-base", theirs, handed_in)

    def content(revision: str, path: str) -> bytes:
        return repo.git.run("cat-file", "blob", f"{revision}:{path}").stdout

    found = []
    for path in branches.merge_of(repo, theirs, handed_in).conflicts:
        in_the_base = content(theirs, path)
        with_their_side = repo.git.merge_file(content(handed_in, path), content(fork, path), in_the_base, new_wins=True)
        if content(commit, path) in (in_the_base, with_their_side):
            found.append(path)
    return found


def _with_conflict_markers(repo: Repo, handed_in: str, commit: str, base: Base) -> list[str]:
    """A file that had them before the merge, as a test's sample may, does not count."""
    options = ("--name-only", "--no-renames", "-z", f"-G{_MARKER}")
    touched = [path for path in repo.git("diff", *options, f"{base.tip}...{commit}").split("\0") if path]

    def is_marked(revision: str, path: str) -> bool:
        return bool(re.search(_MARKER, repo.file_at(revision, path) or "", re.MULTILINE))

    return [path for path in touched if is_marked(commit, path) and not is_marked(handed_in, path)]


def _landed(repo: Repo, commit: str, base: Base) -> str:
    """The tree that merging the commit would give. If there is none, the commit itself."""
    return branches.merge_of(repo, base.tip, commit).tree or commit


def _differences(repo: Repo, old: str, new: str) -> list[str] | None:
    """The files that differ, other than reviews. None if this clone lacks either."""
    done = repo.git.run("diff-tree", "-r", "--name-only", "-z", old, new, "--", f":(exclude){changes.REVIEWS}")
    if done.returncode:
        return None
    return [path for path in os.fsdecode(done.stdout).split("\0") if path]
