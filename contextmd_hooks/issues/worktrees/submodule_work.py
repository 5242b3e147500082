"""The work in a worktree's submodules. Their repositories are the worktree's own, and git deletes them with it."""

from __future__ import annotations

import os
import shutil

from ...core import snapshot
from ...core.errors import Error
from ...core.git import Git
from ..store.repo import Repo
from . import submodule_copies
from .submodule_copies import Submodule


def with_own_commits(repo: Repo, worktree: str) -> list[str]:
    """The names of those that have commits which neither their remote nor another copy has."""
    found = []
    for repository, place in _repositories(worktree).items():
        if _has_own_commits(repo, repository, place, "--all"):
            found.append(place.replace("/modules/", "/").removeprefix("modules/"))
    return found


def take_snapshots(worktree: str, name: str) -> list[str]:
    """Commit each one's uncommitted work to a ref in its repository. Returns the files that were left out."""
    left_out = []
    for submodule in submodule_copies.everywhere_in(worktree):
        if submodule.is_checked_out:
            git = Git(submodule.folder)
            taken = snapshot.take(git, name, git.changes("--ignore-submodules=all"))
            left_out += [f"{submodule.path}/{entry}" for entry in taken.left_out]
    return left_out


def save(repo: Repo, worktree: str, name: str) -> str:
    """Copy the repositories that this clone would miss to where later worktrees find them.

    Returns the folder of the copies, if they hold work that exists nowhere else.
    """
    folder = os.path.join(submodule_copies.saved_folder(repo), name)
    holds_work = False
    for repository, place in _repositories(worktree).items():
        # `git submodule update` leaves a commit that was made on a detached HEAD in the reflog alone.
        has_own_commits = _has_own_commits(repo, repository, place, "--all", "--reflog")
        is_only_copy = not _other_copies(repo, repository, place)
        if has_own_commits or is_only_copy:
            _copy_repository(repository, os.path.join(folder, place))
        holds_work = holds_work or has_own_commits
    return folder if holds_work else ""


def _repositories(worktree: str) -> dict[str, str]:
    """Each repository's folder, with its place. That of a submodule which was removed or deinitialised is there too."""
    git_folder = submodule_copies.git_folder(worktree)
    found = {}
    for folder, subfolders, _ in os.walk(os.path.join(git_folder, "modules")):
        if submodule_copies.is_repository(folder):
            found[folder] = os.path.relpath(folder, git_folder).replace(os.sep, "/")
            subfolders[:] = [name for name in subfolders if name == "modules"]

    for submodule in _readable_submodules(worktree):
        in_its_folder = os.path.join(submodule.folder, ".git")
        if submodule_copies.is_repository(in_its_folder):
            found[in_its_folder] = submodule.place or f"modules/{submodule.path}"
    return found


def _readable_submodules(worktree: str) -> list[Submodule]:
    """A broken worktree can be removed by force."""
    try:
        return submodule_copies.everywhere_in(worktree)
    except Error:
        return []


def _other_copies(repo: Repo, repository: str, place: str) -> list[str]:
    copies = submodule_copies.at_place(repo, place)
    in_main_checkout = os.path.join(repo.root, place.removeprefix("modules/"), ".git")
    if submodule_copies.is_repository(in_main_checkout):
        copies.append(in_main_checkout)
    return [copy for copy in copies if not os.path.samefile(copy, repository)]


def _has_own_commits(repo: Repo, repository: str, place: str, *revisions: str) -> bool:
    listing = submodule_copies.reader(repository).run("rev-list", *revisions, "--not", "--remotes")
    if listing.returncode:
        return True  # a damaged repository may hold anything
    commits = set(listing.stdout.decode().split())
    for copy in _other_copies(repo, repository, place):
        commits -= _held_by(submodule_copies.reader(copy), commits)
    return bool(commits)


def _held_by(git: Git, commits: set[str]) -> set[str]:
    """Those that a ref leads to. Git discards any other in time."""
    present = set(git.trees(sorted(commits)))
    if not present:
        return set()
    request = "".join(f"{commit}\n" for commit in present).encode()
    return present - set(git("rev-list", "--stdin", "--not", "--all", stdin=request).split())


def _copy_repository(repository: str, target: str) -> None:
    """Without the repositories of its own submodules, which are judged for themselves."""

    def nested(folder: str, _names: list[str]) -> list[str]:
        return ["modules"] if folder == repository else []

    shutil.copytree(repository, target, ignore=nested, dirs_exist_ok=True)
    submodule_copies.reader(target).run("config", "--unset", "core.worktree")
