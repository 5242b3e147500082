"""Deny rules that keep a worktree's file tools out of the main checkout and the other worktrees."""

from __future__ import annotations

import os

from ...claude import permissions
from ...core import paths
from ...core.git import Git
from ..store.repo import Repo
from . import provision


def write(repo: Repo, folder: str) -> bool:
    """Add the rules to the worktree's local settings. False if that file is tracked, and so left alone."""
    git = Git(folder)
    name = permissions.LOCAL_SETTINGS
    path = os.path.join(folder, name)
    is_tracked = bool(git.ask("ls-files", "--", name))
    if is_tracked or not paths.inside(path, folder):
        return False

    if not git.succeeds("check-ignore", "--quiet", name):
        provision.exclude(repo, "/" + name)
    permissions.add_deny_rules(path, rules(repo, folder))
    return True


def arguments(repo: Repo, folder: str) -> list[str]:
    """The same rules for a session that we start. On its command line, the model cannot edit them."""
    return permissions.deny_arguments(rules(repo, folder))


def rules(repo: Repo, folder: str) -> list[str]:
    denied = [os.path.join(repo.common, "config")]
    for checkout in repo.checkouts():
        if paths.inside(folder, checkout):
            denied += _everything_but(folder, checkout)
        else:
            denied.append(permissions.everything_in(checkout))
    return permissions.file_rules(list(dict.fromkeys(denied)))


def _everything_but(folder: str, checkout: str) -> list[str]:
    """A checkout that holds the worktree cannot be denied whole. So deny the siblings at each level between them."""
    patterns = []
    top = os.path.realpath(checkout)
    current = os.path.realpath(folder)
    while current != top:
        parent, name = os.path.split(current)
        siblings = [os.path.join(parent, entry) for entry in paths.entries(parent) if entry != name]
        patterns += [_pattern_for(sibling) for sibling in siblings]
        current = parent
    return patterns


def _pattern_for(path: str) -> str:
    return permissions.everything_in(path) if os.path.isdir(path) else path
