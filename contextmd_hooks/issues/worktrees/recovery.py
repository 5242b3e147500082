"""Bringing the list of worktrees, git's record of them and the claims back into agreement."""

from __future__ import annotations

import os

from ...core import clock, files, paths
from ...core.git import Git, clean_environment
from ...core.worktree_marker import Marker
from ..sharing import claims
from ..store import registry, store
from ..store.model import Issue
from ..store.registry import Registry
from ..store.repo import Repo
from ..store.store import Snapshot
from . import creation, provision


def recover(repo: Repo, only: Issue | None) -> list[str]:
    """Returns a line for each thing done. `only` limits the repair of worktrees to that issue's."""
    report = [f"#{issue.number}: its worker had died, so it is open again" for issue in claims.release_dead(repo)]

    snapshot = store.read(repo)
    with registry.editing(repo) as known:
        report += _list_unlisted(repo, snapshot, known)

    for worktree in known.worktrees:
        issue = snapshot.by_uid(worktree.uid)
        if issue is None:
            continue
        is_wanted = only is None or only.uid == issue.uid
        if is_wanted and not _is_usable(worktree.path):
            report += _repair(repo, issue, worktree.path)
    return report


def _list_unlisted(repo: Repo, snapshot: Snapshot, known: Registry) -> list[str]:
    """Add the issue worktrees that git knows of and the registry does not."""
    report = []
    for folder in repo.checkouts():
        marker = Marker.load(paths.worktree_marker(folder))
        issue = snapshot.by_uid(marker.uid)
        if issue and not known.of(issue.uid):
            slot = provision.free_slot(repo, known)
            known.worktrees.append(creation.registry_entry(issue, folder, slot))
            report.append(f"#{issue.number}: listed {folder} again")
    return report


def _repair(repo: Repo, issue: Issue, folder: str) -> list[str]:
    """Have git repair the worktree. If it cannot, set the files aside and make a new one."""
    repo.git.run("worktree", "repair", folder)
    if _is_usable(folder):
        return [f"#{issue.number}: repaired {folder}"]

    report = []
    if os.path.exists(folder):
        aside = f"{folder}.broken-{clock.file_stamp()}"
        os.rename(folder, aside)
        files.remove(os.path.join(aside, ".git"))
        report.append(f"#{issue.number}: git cannot read the worktree; its files are kept in {aside}")

    spawned = creation.create_or_reuse(repo, issue, clean_environment())
    report.append(f"#{issue.number}: made {spawned.worktree.path} again")
    return report


def _is_usable(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, ".git")) and Git(folder).succeeds("status", "--porcelain")
