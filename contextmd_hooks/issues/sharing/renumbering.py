"""Giving an issue another number, and bringing its branch, worktree and files along."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ...core import files, paths
from ...core.worktree_marker import Marker
from ..store import issue_numbers, registry, store, untrusted
from ..store.model import Issue
from ..store.repo import Repo
from ..store.store import Draft, Snapshot
from .outcome import Renumbered

# A private file that holds the store's tip from before a sync, until the clone has been updated to match.
_TIP_FILE = "followed"


class _Move(NamedTuple):
    was: int
    now: int


class _Change(NamedTuple):
    """One issue, before and after a sync."""

    old: Issue
    new: Issue

    @property
    def is_renamed(self) -> bool:
        return self.old.number != self.new.number or self.old.branch != self.new.branch

    @property
    def is_restarted(self) -> bool:
        """Whether its branch was given a new first commit."""
        return self.old.start != self.new.start


def move(draft: Draft, issues: list[Issue], first: int) -> None:
    """Put `issues` into the draft under the numbers from `first` on. Their old numbers must have been taken over."""
    if not issues:
        return
    moves = {issue.uid: _Move(issue.number, number) for number, issue in enumerate(issues, first)}
    for issue in issues:
        was, now = moves[issue.uid]
        branch = re.sub(r"\d+", str(now), issue.branch, count=1)
        draft.put(issue.model_copy(update={"number": now, "branch": branch}), "renumber", was=was)
    for other in draft.all():
        _rewrite_dependencies(draft, other, moves)


def _rewrite_dependencies(draft: Draft, issue: Issue, moves: dict[str, _Move]) -> None:
    new_numbers = {}
    for dependency in issue.dependencies:
        moved = moves.get(dependency.uid)
        if moved and dependency.written == moved.was:
            new_numbers[moved.was] = moved.now
            dependency.written = moved.now
    if new_numbers:
        issue.body = issue_numbers.renumbered(issue.body, new_numbers)
        draft.put(issue, "link")


def between(before: Snapshot, after: Snapshot) -> list[Renumbered]:
    """The issues that have another number in `after`."""
    return _renumbered(_changes(before, after))


def _changes(before: Snapshot, after: Snapshot) -> list[_Change]:
    earlier = before.load(number for number, blob in before.blobs.items() if not after.has(number, blob))
    after.load(issue.number for issue in earlier if issue.number in after.blobs)  # in one process, not one each
    changes = []
    for old in earlier:
        new = after.counterpart(old)
        if new:
            changes.append(_Change(old, new))
    return changes


def _renumbered(changes: list[_Change]) -> list[Renumbered]:
    return [
        Renumbered(old.number, new.number, untrusted.title(new)) for old, new in changes if old.number != new.number
    ]


def remember_tip(repo: Repo, tip: str) -> None:
    """Note where the store stood before a sync changes it, so that `update_clone` can finish even after a kill."""
    if not tip:
        return
    path = repo.private(_TIP_FILE)
    if not os.path.exists(path):
        files.write_atomic(path, tip.encode())


def update_clone(repo: Repo) -> list[Renumbered]:
    """Make this clone's branches and worktrees agree with what a sync has done to the store."""
    tip = files.read_text(repo.private(_TIP_FILE))
    if not tip:
        return []
    changes = _changes(Snapshot(repo, tip), store.read(repo))
    affected = [change for change in changes if change.is_renamed or change.is_restarted]
    if affected:
        tips = repo.branches()
        # The highest first, since one issue may be moving to the number that another is leaving.
        for change in sorted(affected, key=lambda change: change.new.number, reverse=True):
            _update_issue(repo, change, tips)
    files.remove(repo.private(_TIP_FILE))
    return _renumbered(changes)


def _update_issue(repo: Repo, change: _Change, tips: dict[str, str]) -> None:
    old, new = change
    # Another clone started the branch afresh, and ours holds nothing but the old first commit.
    is_obsolete = change.is_restarted and tips.get(old.branch) == old.start
    if is_obsolete and not repo.checkout_of(old.branch):
        repo.git("update-ref", "-d", f"refs/heads/{old.branch}", tips.pop(old.branch))
    if not change.is_renamed:
        return
    if old.branch in tips and new.branch not in tips:
        repo.git("branch", "--move", old.branch, new.branch)
    worktree = _update_worktree(repo, new)
    _rename_files(repo.root, change)
    if worktree:
        _rename_files(worktree, change)
        _regenerate_context(repo, new)


def _update_worktree(repo: Repo, issue: Issue) -> str:
    """Record the new number and branch for the issue's worktree. Returns its folder, or nothing if it has none."""
    if not registry.read(repo).of(issue.uid):
        return ""
    with registry.editing(repo) as known:
        worktree = known.of(issue.uid)
        if worktree is None or not os.path.isdir(worktree.path):
            return ""
        worktree.issue = issue.number
        worktree.branch = issue.branch
        marker_path = paths.worktree_marker(worktree.path)
        marker = Marker.load(marker_path)
        marker.issue = issue.number
        marker.save(marker_path, durable=True)
        return worktree.path


def _rename_files(checkout: str, change: _Change) -> None:
    folder = os.path.join(checkout, paths.AGENT_CONTEXT)
    for old_name, new_name in zip(registry.files_of(change.old.number), registry.files_of(change.new.number)):
        source = os.path.join(folder, old_name)
        target = os.path.join(folder, new_name)
        if os.path.exists(source) and not os.path.exists(target):
            os.rename(source, target)


def _regenerate_context(repo: Repo, issue: Issue) -> None:
    """A session that starts in the worktree is given the context file, which has the issue's number in its text."""
    from ..briefing import context_file  # imports Jinja, which is slow, and which few syncs need

    context_file.generate(repo, store.read(repo), issue)
