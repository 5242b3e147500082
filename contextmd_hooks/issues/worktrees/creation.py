"""Giving an issue a worktree, and repairing the ones that were given."""

from __future__ import annotations

import os
from dataclasses import dataclass

from ...core import clock, files, paths
from ...core.errors import Error
from ...core.git import Git, clean_environment
from ...core.worktree_marker import Marker
from ..briefing import context_file, task_rules
from ..sharing import claims
from ..store import branches, registry, store
from ..store.model import FAILED, Issue
from ..store.registry import Worktree
from ..store.repo import Repo
from . import deny_rules, provision, removal


@dataclass
class Spawned:
    issue: Issue
    worktree: Worktree
    warnings: list[str]


def spawn(repo: Repo, issue: Issue, role: str = "") -> Spawned:
    before = issue.claim
    issue = claims.change(repo, issue, lambda draft: claims.take(draft, issue, role, for_run=False))
    try:
        return create_or_reuse(repo, issue, clean_environment())
    except BaseException:
        if not before:
            claims.release(repo, issue, "its worktree could not be made")
        raise


def create_or_reuse(repo: Repo, issue: Issue, env: dict[str, str]) -> Spawned:
    """Make a claimed issue's worktree, or take up the one that it has."""
    issue, worktree = _worktree_for(repo, issue)
    marker_path = paths.worktree_marker(worktree.path)
    marker = Marker.load(marker_path)
    if not marker.ready:
        provision.prepare(
            repo, repo.settings_of(issue), worktree.path, provision.environment(env, issue, worktree.slot)
        )
        marker.ignored, marker.ready = removal.ignored_files(worktree.path), True
    marker.issue = issue.number
    marker.save(marker_path, durable=True)

    snapshot = store.read(repo)
    warnings = context_file.generate(repo, snapshot, issue).warnings
    for item in task_rules.check_task(repo, snapshot, issue):
        if item.state == FAILED:
            warnings.append(f"task check, {item.name}: {item.detail}")
    if not issue.vetted:
        warnings.append(
            f"{issue.author} wrote it and has no write access. Read it first: context-md issue show {issue.number}"
        )
    if waiting := snapshot.waiting_on(issue):
        warnings.append(f"it depends on {', '.join(f'#{number}' for number in waiting)}, not closed yet")
    with registry.editing(repo) as known:
        for other in known.worktrees:  # the others must keep out of this one too
            if os.path.isdir(other.path) and not deny_rules.write(repo, other.path) and other.uid == issue.uid:
                warnings.append(
                    f"{deny_rules.LOCAL_SETTINGS} is tracked, so only --launch and run apply the deny rules"
                )
    return Spawned(issue, worktree, warnings)


def _worktree_for(repo: Repo, issue: Issue) -> tuple[Issue, Worktree]:
    with registry.editing(repo) as known:
        worktree = known.of(issue.uid)
        if worktree and os.path.exists(os.path.join(worktree.path, ".git")):
            worktree.role, worktree.issue, worktree.branch = issue.effective_role, issue.number, issue.branch
            return issue, worktree
        if worktree:
            known.worktrees.remove(worktree)
            _forget_if_gone(repo, worktree.path)
        if holder := repo.checkout_of(issue.branch):
            raise Error(
                f"{issue.branch} is checked out in {holder}.", f"git -C '{holder}' switch {repo.default_branch}"
            )
        issue = store.update(repo, issue, "spawn", branches.ready_for_work(repo, issue, repo.current_base()))
        folder = os.path.join(provision.home(repo, repo.settings), str(issue.number))
        if paths.entries(folder):  # another clone's, or that of an issue that was renumbered
            folder += f"-{repo.clone_id[:4]}{issue.uid[:4]}"
        slot = provision.free_slot(repo, known)
        provision.add_worktree(repo, folder, issue.branch)
        paths.agent_context(folder)
        Marker(issue=issue.number, uid=issue.uid).save(paths.worktree_marker(folder))
        known.worktrees.append(worktree := _entry(issue, folder, slot))
    return issue, worktree


def _entry(issue: Issue, folder: str, slot: int) -> Worktree:
    role = issue.effective_role
    return Worktree(
        issue=issue.number, uid=issue.uid, branch=issue.branch, base=issue.base, path=folder, role=role, slot=slot
    )


def _forget_if_gone(repo: Repo, folder: str) -> None:
    """`git worktree prune` would also forget the user's own worktrees on a disk that is not mounted."""
    if not os.path.exists(folder):
        repo.git.run("worktree", "remove", "--force", folder)


def recover(repo: Repo, only: Issue | None) -> list[str]:
    """Bring the list of worktrees, git's record of them and the claims back into agreement."""
    done = [f"#{issue.number}: its worker had died, so it is open again" for issue in claims.release_dead(repo)]
    snapshot = store.read(repo)
    with registry.editing(repo) as known:
        for folder in repo.checkouts():
            issue = snapshot.by_uid(Marker.load(paths.worktree_marker(folder)).uid)
            if issue and not known.of(issue.uid):
                known.worktrees.append(_entry(issue, folder, provision.free_slot(repo, known)))
                done.append(f"#{issue.number}: listed {folder} again")
    for worktree in known.worktrees:
        issue = snapshot.by_uid(worktree.uid)
        if issue is None or (only and only.uid != issue.uid) or _is_sound(worktree.path):
            continue
        repo.git.run("worktree", "repair", worktree.path)
        if _is_sound(worktree.path):
            done.append(f"#{issue.number}: repaired {worktree.path}")
            continue
        if os.path.exists(worktree.path):
            aside = f"{worktree.path}.broken-{clock.file_stamp()}"
            os.rename(worktree.path, aside)
            files.remove(os.path.join(aside, ".git"))
            done.append(f"#{issue.number}: git cannot read the worktree; its files are kept in {aside}")
        done.append(f"#{issue.number}: made {create_or_reuse(repo, issue, clean_environment()).worktree.path} again")
    return done


def _is_sound(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, ".git")) and Git(folder).succeeds("status", "--porcelain")
