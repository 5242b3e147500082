"""The handoff's account of git, and its snapshot of the uncommitted work."""

from __future__ import annotations

import os

from ...core import paths, snapshot, snapshot_files, text
from ...core.errors import Error, describe
from ...core.git import Change, Git
from ...core.redact import redact
from ...core.worktree_marker import Marker
from . import handoff_file
from .handoff_file import Handoff
from .markdown import bullets, code_block

_GIT_SECONDS = 12
_MAX_CHANGES_LISTED = 200
_MAX_LEFT_OUT_LISTED = 50


def add(handoff: Handoff, workdir: str, edited: list[str]) -> bool:
    """Add the section, and take the snapshot. False outside a git repository."""
    git = Git.find(workdir, _GIT_SECONDS)
    if git is None:
        return False
    paragraphs: list[str] = []
    try:
        _describe_and_snapshot(handoff, git, _other_worktree(git, edited), paragraphs)
    except (Error, OSError) as error:
        handoff.meta["problem"] = text.line(redact(describe(error)), 300)
        paragraphs.append(f"No snapshot could be taken: {handoff.meta['problem']}")
    if "snapshot" in handoff.meta:
        restore = f"context-md handoff restore {handoff.id}"
        paragraphs.append(f"Snapshot: `{snapshot.REFS}{handoff.id}`. `{restore}` puts it back.")
    handoff.sections[handoff_file.GIT] = "\n\n".join(paragraphs)
    return True


def _other_worktree(git: Git, edited: list[str]) -> Git | None:
    """Where the model last began on a file, if that is a linked worktree and the session is not in it."""
    if not edited or not os.path.isabs(edited[-1]):
        return None
    folder = paths.find_project(os.path.dirname(edited[-1]))
    if os.path.realpath(folder) == os.path.realpath(git.folder) or not paths.is_linked_worktree(folder):
        return None
    return Git(folder, _GIT_SECONDS)


def _describe_and_snapshot(handoff: Handoff, git: Git, other: Git | None, paragraphs: list[str]) -> None:
    """It appends to `paragraphs`, so that what was learnt before a git command fails is kept."""
    changes = snapshot.uncommitted(git)
    if other:
        other_changes = snapshot.uncommitted(other)
        paragraphs.append(f"The work is in {other.folder}, with {text.plural(len(other_changes), 'file')} uncommitted.")
        issue = Marker.load(paths.worktree_marker(other.folder)).issue
        if issue:
            paragraphs.append(text.prompt("issue-worktree", number=issue))
        if not changes:  # a handoff has one snapshot, and the session's own tree comes first
            git = other
            changes = other_changes

    paragraphs.append(f"Branch: {git.branch() or 'none (detached HEAD)'}, in {git.folder}")
    paragraphs.append(_uncommitted(changes))
    log = git.ask("log", "-5", "--no-show-signature", "--format=%h %s")
    if log:
        paragraphs.append("Latest commits:\n\n" + code_block(redact(log)))

    taken = snapshot.take(git, handoff.id, changes)
    if taken.commit:
        handoff.meta.update(snapshot=taken.commit, worktree=git.folder)
    if taken.left_out:
        paragraphs.append("Left out of the snapshot:\n\n" + bullets(_first(taken.left_out, _MAX_LEFT_OUT_LISTED)))
        _, installed = snapshot_files.without_installed(changes)  # each has one entry for all its files
        handoff.meta["left_out"] = str(len(taken.left_out) - len(installed) + sum(installed.values()))
    if taken.unfiltered:
        title = "In the snapshot as they are on disk, because a git filter failed or was too slow:"
        paragraphs.append(f"{title}\n\n" + bullets(_first(taken.unfiltered, _MAX_LEFT_OUT_LISTED)))


def _uncommitted(changes: list[Change]) -> str:
    if not changes:
        return "Nothing is uncommitted."
    own, installed = snapshot_files.without_installed(changes)
    lines = [f"{code} {text.line(path, 300)}" for code, path in own]
    lines += [f"?? {text.line(folder, 300)}" for folder in installed]
    return "Uncommitted:\n\n" + code_block("\n".join(_first(lines, _MAX_CHANGES_LISTED)))


def _first(lines: list[str], most: int) -> list[str]:
    if len(lines) <= most:
        return lines
    return [*lines[:most], f"and {len(lines) - most} more"]
