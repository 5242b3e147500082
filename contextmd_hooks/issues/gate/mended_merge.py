"""The gate's item on work that has come back from a failed merge."""

from __future__ import annotations

import re

from ...core import text
from ..store import branches
from ..store.checklist import FAILED, MERGE, PASSED, WARNING, Item
from ..store.comments import FAILED_MERGE
from ..store.model import Issue
from ..store.repo import Base, Repo

# The third marker, a row of equals signs, may as well be the underline of a heading.
_MARKER = "^(<<<<<<<|>>>>>>>) "


def items(repo: Repo, issue: Issue, commit: str, base: Base) -> list[Item]:
    failure = issue.standing(FAILED_MERGE)
    if failure is None or failure.notice is None:
        return []
    # Other jobs move the base meanwhile. A conflict with that is the next merge's to find, and to send back.
    failed_with = failure.notice.base_commit
    is_in_the_base = repo.git.is_ancestor(failed_with, base.tip)
    conflicts = branches.merge_of(repo, failed_with if is_in_the_base else base.tip, commit).conflicts
    if conflicts:
        detail = f"it conflicts with {base.name} in {_listed(conflicts)}"
        remedy = f"Run git merge {base.name}, keep what both sides meant, and commit."
        return [Item(name=MERGE, state=FAILED, detail=detail, remedy=remedy)]

    marked = _with_new_markers(repo, failure.commit, commit, base)
    if marked:
        detail = f"conflict markers are left in {_listed(marked)}"
        return [Item(name=MERGE, state=FAILED, detail=detail, remedy="Resolve those conflicts, and commit.")]

    one_sided = _one_sided(repo, failure.commit, commit, base)
    if one_sided:  # that side may have become needless, and only a person can tell
        detail = f"one side of the conflict in {_listed(one_sided)} was dropped"
        return [Item(name=MERGE, state=WARNING, detail=detail, remedy="Put back what is still needed.")]
    return [Item(name=MERGE, state=PASSED, detail="the conflict is gone" if failure.notice.files else "")]


def _listed(paths: list[str]) -> str:
    return text.line(", ".join(paths), 300)


def _with_new_markers(repo: Repo, handed_in: str, commit: str, base: Base) -> list[str]:
    """A file may rightly hold some, as a test's sample does."""
    options = ("--name-only", "--no-renames", "-z", f"-G{_MARKER}")
    touched = [path for path in repo.git("diff", *options, f"{base.tip}...{commit}").split("\0") if path]

    def markers(revision: str, path: str) -> set[str]:
        return {line for line in (repo.file_at(revision, path) or "").split("\n") if re.match(_MARKER, line)}

    return [path for path in touched if markers(commit, path) - markers(handed_in, path) - markers(base.tip, path)]


def _one_sided(repo: Repo, handed_in: str, commit: str, base: Base) -> list[str]:
    """The files in which the issue's side was dropped. The base's side has the base's tests to guard it.

    A binary or deleted file gets no markers and may never have been looked at, so there either side counts.
    """
    theirs = repo.git.ask("merge-base", base.tip, commit)
    fork = repo.git.ask("merge-base", theirs, handed_in)

    def content(revision: str, path: str) -> bytes:
        return repo.git.run("cat-file", "blob", f"{revision}:{path}").stdout

    found = []
    for path in branches.merge_of(repo, theirs, handed_in).conflicts:
        own = content(handed_in, path)
        in_the_base = content(theirs, path)
        with_their_side = repo.git.merge_file(own, content(fork, path), in_the_base, new_wins=True)
        had_markers = bool(own and in_the_base) and with_their_side is not None
        if content(commit, path) in (in_the_base, with_their_side if had_markers else own):
            found.append(path)
    return found
