"""Giving an issue a worktree."""

from __future__ import annotations

import os
from typing import NamedTuple

from ...checks.issue_progress import numbered
from ...claude import permissions
from ...core import paths
from ...core.errors import Error
from ...core.git import clean_environment
from ...core.worktree_marker import Marker
from ..briefing import context_file, task_rules
from ..sharing import claims
from ..store import branches, registry, store
from ..store.checklist import FAILED
from ..store.model import Issue
from ..store.registry import Registry, Worktree
from ..store.repo import Repo
from ..store.store import Snapshot
from . import base_merge, deny_rules, ignored_files, provision


class Spawned(NamedTuple):
    issue: Issue
    worktree: Worktree
    warnings: list[str]


def spawn(repo: Repo, issue: Issue, role: str = "") -> Spawned:
    """Claim an issue and give it a worktree. If that fails, a claim that was taken here is released."""
    was_claimed = issue.claim is not None
    claimed = claims.change(repo, issue, lambda draft: claims.take(draft, issue, role, for_run=False))
    try:
        spawned = create_or_reuse(repo, claimed, clean_environment())
        about_the_merge = base_merge.begin(repo, spawned.issue, spawned.worktree.path)
        return spawned._replace(warnings=[*spawned.warnings, *filter(None, [about_the_merge])])
    except BaseException:
        if not was_claimed:
            claims.release(repo, claimed, "its worktree could not be made")
        raise


def create_or_reuse(repo: Repo, issue: Issue, env: dict[str, str]) -> Spawned:
    """Make a claimed issue's worktree, or take up the one that it has."""
    issue, worktree = _find_or_add(repo, issue)
    _set_up(repo, issue, worktree, env)

    snapshot = store.read(repo)
    generated = context_file.generate(repo, snapshot, issue)
    issue_warnings = _warnings_about(repo, snapshot, issue)
    rule_warnings = _write_deny_rules(repo, issue)
    return Spawned(issue, worktree, generated.warnings + issue_warnings + rule_warnings)


def registry_entry(issue: Issue, folder: str, slot: int) -> Worktree:
    return Worktree(
        issue=issue.number,
        uid=issue.uid,
        branch=issue.branch,
        base=issue.base,
        path=folder,
        role=issue.effective_role,
        slot=slot,
    )


def _find_or_add(repo: Repo, issue: Issue) -> tuple[Issue, Worktree]:
    """Returns the issue too, because starting its branch changes it."""
    with registry.editing(repo) as known:
        worktree = known.of(issue.uid)
        if worktree and os.path.exists(os.path.join(worktree.path, ".git")):
            worktree.role = issue.effective_role
            worktree.issue = issue.number
            worktree.branch = issue.branch
            return issue, worktree

        if worktree:
            known.worktrees.remove(worktree)
            _forget_if_gone(repo, worktree.path)
        issue = _start_branch(repo, issue)
        return issue, _add(repo, known, issue)


def _forget_if_gone(repo: Repo, folder: str) -> None:
    """`git worktree prune` would also forget the user's own worktrees on a disk that is not mounted."""
    if not os.path.exists(folder):
        repo.git.run("worktree", "remove", "--force", folder)


def _start_branch(repo: Repo, issue: Issue) -> Issue:
    checkout = repo.checkout_of(issue.branch)
    if checkout:
        fix = f"git -C '{checkout}' switch {repo.default_branch}"
        raise Error(f"{issue.branch} is checked out in {checkout}.", fix)
    fields = branches.ready_for_work(repo, issue, repo.current_base())
    return store.update(repo, issue, "spawn", fields)


def _add(repo: Repo, known: Registry, issue: Issue) -> Worktree:
    folder = os.path.join(provision.parent_folder(repo, repo.settings), str(issue.number))
    if paths.entries(folder):  # it belongs to another clone, or to an issue that was renumbered
        folder += f"-{repo.clone_id[:4]}{issue.uid[:4]}"

    slot = provision.free_slot(repo, known)
    provision.add_worktree(repo, folder, issue.branch)
    paths.agent_context(folder)  # creates the folder for the marker
    Marker(issue=issue.number, uid=issue.uid).save(paths.worktree_marker(folder))

    worktree = registry_entry(issue, folder, slot)
    known.worktrees.append(worktree)
    return worktree


def _set_up(repo: Repo, issue: Issue, worktree: Worktree, env: dict[str, str]) -> None:
    """Prepare the worktree unless that has succeeded before, and bring its marker up to date."""
    marker_path = paths.worktree_marker(worktree.path)
    marker = Marker.load(marker_path)
    if not marker.ready:
        env = provision.environment(env, issue, worktree.slot)
        provision.prepare(repo, repo.settings_of(issue), worktree.path, env)
        marker.ignored = ignored_files.fingerprints(worktree.path)
        marker.ready = True
    marker.issue = issue.number
    marker.save(marker_path, durable=True)


def _warnings_about(repo: Repo, snapshot: Snapshot, issue: Issue) -> list[str]:
    warnings = []
    for item in task_rules.check_task(repo, snapshot, issue):
        if item.state == FAILED:
            warnings.append(f"task check, {item.name}: {item.detail}")

    if not issue.vetted:
        command = f"context-md issue show {issue.number}"
        warnings.append(f"{issue.author} wrote it and has no write access. Read it first: {command}")

    waiting = numbered(snapshot.waiting_on(issue))
    if waiting:
        warnings.append(f"it depends on {waiting}, not closed yet")
    dropped = snapshot.dropped_dependencies(issue)
    if dropped:
        warnings.append(f"it depends on {numbered(dropped)}, closed as not done")
    return warnings


def _write_deny_rules(repo: Repo, issue: Issue) -> list[str]:
    """Write every worktree's rules, because the others must keep out of this one too. Returns any warning."""
    warnings = []
    with registry.editing(repo) as known:
        for worktree in known.worktrees:
            if not os.path.isdir(worktree.path):
                continue
            written = deny_rules.write(repo, worktree.path)
            if not written and worktree.uid == issue.uid:
                name = permissions.LOCAL_SETTINGS
                warnings.append(f"{name} is tracked, so only --launch and run apply the deny rules")
    return warnings
