"""The reasons to keep a worktree: it is in use, or removing it would lose something."""

from __future__ import annotations

import os

from ...core import paths, text
from ...core.errors import Error
from ...core.git import Git, operation_in_progress
from ...core.worktree_marker import Marker, live_sessions
from ..sharing import claims
from ..store import branches
from ..store.model import REVIEW, Issue
from ..store.registry import Worktree
from ..store.repo import Repo
from . import ignored_files, submodule_copies, submodule_work
from .submodule_copies import Submodule


def reason_to_keep(repo: Repo, issue: Issue | None, worktree: Worktree) -> str:
    """The first reason that applies. Empty if the worktree can go."""
    git = Git(worktree.path)
    return (
        _in_use(repo, issue, worktree)
        or _unsaved_files(git)
        or operation_in_progress(git)
        or _unmerged_commits(repo, issue, worktree)
        or _work_in_submodules(repo, worktree.path)
    )


def _in_use(repo: Repo, issue: Issue | None, worktree: Worktree) -> str:
    if live_sessions(worktree.path):
        return "a Claude Code session is running in it"
    claim = issue.claim if issue else None
    if claim and claim.pid and not claims.is_dead(repo, claim):
        return "a run is working in it"
    return ""


def _unsaved_files(git: Git) -> str:
    if not os.path.isfile(os.path.join(git.folder, ".git")):
        return "git status failed: it is no longer a worktree"
    try:
        uncommitted = _uncommitted_files(git)
        changed_ignored = _changed_ignored_files(git.folder)
    except (Error, OSError) as error:
        return text.line(str(error), 200)

    if uncommitted:
        return uncommitted
    if changed_ignored:
        return f"ignored files that were edited or are not known caches: {text.line(', '.join(changed_ignored), 200)}"
    return ""


def _uncommitted_files(git: Git) -> str:
    changed = [path for _, path in git.changes("--ignore-submodules=none")]
    if changed:
        return f"{text.plural(len(changed), 'file')} uncommitted or untracked, such as {text.line(changed[0])}"
    hidden = _hidden_from_status(git)
    if hidden:
        return f"git is told to assume that {text.line(hidden[0])} is unchanged"
    return ""


def _work_in_submodules(repo: Repo, folder: str) -> str:
    if not submodule_copies.has_any(folder):
        return ""
    for submodule in submodule_copies.everywhere_in(folder):
        reason = _unsaved_in(submodule)
        if reason:
            return f"in the submodule {text.line(submodule.path)}, {reason}"

    names = submodule_work.with_own_commits(repo, folder)
    if names:
        return f"the submodule {text.line(names[0])} has commits that exist nowhere else, so push them"
    return ""


def _unsaved_in(submodule: Submodule) -> str:
    if submodule.is_checked_out:
        git = Git(submodule.folder)
        return _uncommitted_files(git) or operation_in_progress(git)
    if paths.entries(submodule.folder):
        return "which is not checked out, there are files that git does not see"
    return ""


def _changed_ignored_files(folder: str) -> list[str]:
    current = ignored_files.fingerprints(folder)
    at_setup = Marker.load(paths.worktree_marker(folder)).ignored
    return [name for name, fingerprint in current.items() if at_setup.get(name) != fingerprint]


def _hidden_from_status(git: Git) -> list[str]:
    """The files whose edits `git status` would not show."""
    hidden = []
    for row in git("ls-files", "-v", "-z").split("\0"):
        tag = row[:1]
        name = row[2:]
        is_flagged = tag.islower() or tag == "S"  # assume-unchanged, or skip-worktree
        if is_flagged and os.path.lexists(os.path.join(git.folder, name)):
            hidden.append(name)
    return hidden


def _unmerged_commits(repo: Repo, issue: Issue | None, worktree: Worktree) -> str:
    git = Git(worktree.path)
    is_detached = not git.branch()
    if is_detached and not git.ask("for-each-ref", "--count=1", "--contains", "HEAD", "refs/heads/"):
        return "it has commits on a detached HEAD"

    head = git.resolve("HEAD")
    if issue is None or _has_pending_work(repo, issue, head):
        return f"it has commits that are not merged into {worktree.base}"
    return ""


def _has_pending_work(repo: Repo, issue: Issue, head: str) -> bool:
    """Whether `head` holds work that is neither merged nor handed in."""
    if branches.is_merged(repo, issue, head):
        return False
    if issue.status == REVIEW and issue.head == head:
        return False
    _, base_tip = repo.base_of(issue)
    return branches.adds_to(repo, head, base_tip)
