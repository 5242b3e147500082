"""Checking out a new worktree's submodules, from the copies that this clone already has.

`git submodule update --init` would download each of them again, could not find a commit that only
an issue's worktree has, and would write to the configuration that all the checkouts share.
"""

from __future__ import annotations

import os
import shutil

from ...core import text
from ...core.errors import Error
from ...core.git import Git, complaint
from ...core.redact import redact
from ..store.repo import Repo
from . import submodule_copies
from .submodule_copies import Submodule

_SECONDS = 1800
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc")


class MissingCommit(Error):
    pass


def check_out(repo: Repo, worktree: str, parent: Submodule | None = None) -> None:
    """One stays empty if the main checkout has not initialised it and no copy has its commit."""
    folder = parent.folder if parent else worktree
    for submodule in submodule_copies.directly_in(folder, parent):
        if _awaits_checkout(submodule):
            _check_out_one(repo, worktree, submodule)
        if not submodule.is_checked_out:
            continue
        if parent:  # its configuration, unlike the top checkout's, is this worktree's own
            Git(folder).run("submodule", "--quiet", "init", "--", submodule.folder)
        check_out(repo, worktree, submodule)


def _awaits_checkout(submodule: Submodule) -> bool:
    """A sparse checkout leaves out even the empty folder."""
    return bool(submodule.place) and os.path.isdir(submodule.folder) and not os.listdir(submodule.folder)


def _check_out_one(repo: Repo, worktree: str, submodule: Submodule) -> None:
    repository = os.path.join(submodule_copies.git_folder(worktree), submodule.place)
    source = _source(repo, submodule)
    was_deinitialised_here = os.path.exists(repository)
    if not source or was_deinitialised_here:
        return
    try:
        git = _clone(source, repository, submodule.folder)
        _fetch_if_missing(git, source, submodule)
        git("checkout", "--quiet", "--detach", "--no-recurse-submodules", submodule.commit)
    except BaseException:
        # The next attempt would take half a checkout for a whole one.
        shutil.rmtree(repository, ignore_errors=True)
        shutil.rmtree(submodule.folder, ignore_errors=True)
        os.makedirs(submodule.folder, exist_ok=True)
        raise


def _source(repo: Repo, submodule: Submodule) -> str:
    """The first copy that has the commit, else the main checkout's. Empty if there is neither."""
    # A repository that was in its folder before `git submodule add` stays there.
    in_folders = [os.path.join(checkout, submodule.path, ".git") for checkout in repo.checkouts()]
    copies = submodule_copies.at_place(repo, submodule.place)
    copies += filter(submodule_copies.is_repository, in_folders)
    for copy in copies:
        if submodule_copies.reader(copy).trees([submodule.commit]):
            return copy

    in_main_checkout = os.path.join(repo.root, submodule.path)
    if os.path.exists(os.path.join(in_main_checkout, ".git")):
        return submodule_copies.git_folder(in_main_checkout)
    return ""


def _clone(source: str, repository: str, folder: str) -> Git:
    """Git links the objects, so this takes little room. The clone gets the source's remote, and what it knows of that."""
    os.makedirs(os.path.dirname(repository), exist_ok=True)
    git = Git(folder, _SECONDS)
    git("clone", "--quiet", "--no-checkout", "--origin=origin", f"--separate-git-dir={repository}", source, ".")
    git("remote", "remove", "origin")

    url = submodule_copies.reader(source).ask("config", "remote.origin.url")
    if url:
        git("remote", "add", "--", "origin", url)
        git(*_FETCH, source, "+refs/remotes/origin/*:refs/remotes/origin/*")
    return git


def _fetch_if_missing(git: Git, source: str, submodule: Submodule) -> None:
    """A clone of a shallow source has only its branches. Some servers give out no commit by its id."""
    commit = submodule.commit
    problem = ""
    for request in ((source, commit), ("origin",), ("origin", commit)):
        if git.trees([commit]):
            return
        problem = complaint(git.run(*_FETCH, *request))
    if git.trees([commit]):
        return
    raise MissingCommit(
        f"The submodule {text.line(submodule.path)} needs commit {commit[:12]}, which is not in this clone "
        f"and could not be fetched: {text.line(redact(problem), 300)}",
        "Push that commit from where it was made, or fetch it in the main checkout's submodule.",
    )
