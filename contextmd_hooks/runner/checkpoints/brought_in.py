"""Telling a session's own changes from those of the commits that it merged, pulled or rebased onto.

Those are other people's work, so they are not shown as the session's, and an undo keeps them.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from ...core import paths
from ...core.git import Git
from . import checkpoint
from .replay import Replay

# The reflog's words for a move of HEAD to a commit that was there already.
_ONLY_MOVED = re.compile(r"checkout:|reset:|[^:]*\((start|finish|abort)\):|[^:]*: fast-forward$", re.IGNORECASE)


class Start(NamedTuple):
    # A checkpoint of the files as the session began, with those commits' changes made in them.
    checkpoint: str
    commits: int


def add_to_start(git: Git, before: str, started: float) -> Start:
    """Call this as the session ends. `before` is its first checkpoint."""
    about = checkpoint.about(git, before)
    head = git.resolve("HEAD")
    if not about.head or not head or head == about.head:
        return Start(before, 0)
    has_left_its_branch = git.branch() != about.branch and not git.is_ancestor(about.head, head)
    others = [] if has_left_its_branch else _commits_of_others(git, about.head, started)
    if not others:
        return Start(before, 0)

    replay = Replay(git, before)
    left_out = dict(about.left_out)
    for tip in _tips(git, others):
        base = git.ask("merge-base", about.head, tip) or git("mktree")
        for change in checkpoint.between_trees(git, base, tip):
            if left_out.get(change.path) == checkpoint.IN_CONFLICT:  # the session's change is to the others' version
                replay.force(change)
                del left_out[change.path]
            elif not replay.apply(change):
                left_out[change.path] = "merged with other work"
    return Start(checkpoint.commit(git, replay.tree(), about._replace(left_out=left_out)), len(others))


def _commits_of_others(git: Git, old_head: str, started: float) -> list[str]:
    """A new commit that was made elsewhere and is published nowhere is taken for a subagent's."""
    new = f"{old_head}..HEAD"
    published = ["--remotes", "main-worktree/HEAD"] if paths.is_linked_worktree(git.folder) else ["--remotes"]
    unpublished = set(git("rev-list", new, "--not", *published, "--").split())
    made_here = _made_here(git, started)

    others = []
    for line in git("rev-list", "--timestamp", new, "--").splitlines():
        made_at, commit = line.split()
        is_recent = int(made_at) >= int(started)
        if commit not in made_here and not (is_recent and commit in unpublished):
            others.append(commit)
    return others


def _made_here(git: Git, since: float) -> set[str]:
    made = set()
    for line in git.ask("reflog", "show", "--date=unix", "--format=%H %gd %gs", "HEAD", "--").splitlines():
        commit, selector, what = line.split(" ", 2)
        if int(selector.strip("HEAD@{}")) < int(since):
            break
        if not _ONLY_MOVED.match(what):
            made.add(commit)
    return made


def _tips(git: Git, commits: list[str]) -> list[str]:
    """Those that are no other's parent."""
    listing = git("rev-list", "--no-walk", "--parents", "--stdin", stdin="\n".join(commits).encode())
    parents = {parent for line in listing.splitlines() for parent in line.split()[1:]}
    return [commit for commit in commits if commit not in parents]
