"""Removing an issue's worktree, and archiving the files that contextmd wrote for the issue."""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass, field

from ...claude import permissions
from ...core import clock, files, paths, snapshot, text
from ...core.errors import Error
from ...core.git import Git
from ..sharing import claims
from ..store import registry
from ..store.model import CLOSED, Issue
from ..store.registry import Worktree
from ..store.repo import Repo
from . import keeping, submodule_copies, submodule_work


@dataclass
class Removal:
    """`--json` prints these fields."""

    issue: int
    path: str
    removed: bool
    reason: str = ""
    # After --force: the commit that holds its uncommitted work, and the files that it could not hold.
    snapshot: str = ""
    lost: list[str] = field(default_factory=list)


def remove(repo: Repo, issue: Issue | None, worktree: Worktree, force: bool = False) -> Removal:
    """Remove a worktree if that loses nothing, or if forced. Its branch and its `.agent-context/` are always kept."""
    number = issue.number if issue else worktree.issue
    folder = worktree.path
    saved = snapshot.Snapshot()
    has_submodules = submodule_copies.has_any(folder)

    with registry.editing(repo) as known:
        if os.path.exists(folder):
            reason = keeping.reason_to_keep(repo, issue, worktree)
            if reason and not force:
                return Removal(number, folder, removed=False, reason=reason)
            archive = _new_archive_folder(repo, number)
            _copy_our_files(folder, archive)
            name = f"issue-{os.path.basename(archive)}"
            if reason:
                saved = _take_snapshot(folder, name)
            if has_submodules:
                remarks = _save_submodules(repo, folder, name, is_forced=bool(reason))
                saved = saved._replace(left_out=saved.left_out + remarks)

        complaint = _delete(repo, folder, force, has_submodules)
        if os.path.exists(folder):
            return Removal(number, folder, removed=False, reason=text.line(complaint, 200))
        known.worktrees = [other for other in known.worktrees if other.uid != worktree.uid]

    if issue and _is_claimed_here(repo, issue):
        claims.release(repo, issue, "its worktree was removed")
    return Removal(number, folder, removed=True, snapshot=saved.commit, lost=saved.left_out)


def archive_files(repo: Repo, issue: Issue) -> bool:
    """Move an issue's context, plan and analysis files to the archive. False if it has none."""
    folder = os.path.join(repo.root, paths.AGENT_CONTEXT)
    candidates = [os.path.join(folder, name) for name in registry.files_of(issue.number)]
    found = [path for path in candidates if os.path.exists(path)]
    if not found:
        return False

    archive = _new_archive_folder(repo, issue.number)
    for path in found:
        shutil.move(path, archive)
    return True


def _new_archive_folder(repo: Repo, number: int) -> str:
    return paths.agent_context(repo.root, "archive", f"{number}-{clock.file_stamp()}-{os.urandom(2).hex()}")


def _copy_our_files(folder: str, archive: str) -> None:
    agent_context = os.path.join(folder, paths.AGENT_CONTEXT)
    if os.path.isdir(agent_context):
        shutil.copytree(agent_context, archive, symlinks=True, dirs_exist_ok=True)

    local_settings = files.read_bytes(os.path.join(folder, permissions.LOCAL_SETTINGS))
    if local_settings:
        files.write_atomic(os.path.join(archive, os.path.basename(permissions.LOCAL_SETTINGS)), local_settings)


def _take_snapshot(folder: str, name: str) -> snapshot.Snapshot:
    """Save the uncommitted work. If git cannot read the worktree, the removal goes on, because the user forced it."""
    if not os.path.isfile(os.path.join(folder, ".git")):
        return snapshot.Snapshot()
    git = Git(folder)
    try:
        return snapshot.take(git, name, snapshot.uncommitted(git))
    except Error:
        return snapshot.Snapshot()


def _save_submodules(repo: Repo, folder: str, name: str, is_forced: bool) -> list[str]:
    """Returns what a user who forced the removal must know: where their work is now, and what was left out."""
    if not is_forced:
        submodule_work.save(repo, folder, name)
        return []
    try:
        left_out = submodule_work.take_snapshots(folder, name)
    except Error:
        left_out = ["any uncommitted work in submodules (git cannot read it)"]
    copies = submodule_work.save(repo, folder, name)
    if copies:
        left_out.insert(0, f"on the branch, the work in its submodules (it is in {paths.shown(copies, repo.root)})")
    return left_out


def _delete(repo: Repo, folder: str, force: bool, has_submodules: bool) -> str:
    """Returns git's error output, which says why if the folder is still there."""
    options = []
    if force:
        options = ["--force", "--force"]  # the second is for a locked worktree
    elif has_submodules:
        options = ["--force"]  # git refuses any worktree that has them, however clean
    result = repo.git.run("worktree", "remove", *options, folder)
    if result.returncode and force and os.path.exists(folder):
        shutil.rmtree(folder)
        repo.git.run("worktree", "remove", "--force", folder)
    return result.stderr.decode(errors="replace")


def _is_claimed_here(repo: Repo, issue: Issue) -> bool:
    if issue.status == CLOSED or issue.claim is None:
        return False
    return issue.claim.clone == repo.clone_id
