"""Finding a checkout's submodules, and the copies of them that this clone has.

Git gives each checkout a repository of its own for a submodule, at `modules/<name>` in the checkout's git folder.
"""

from __future__ import annotations

import glob
import os
from typing import NamedTuple

from ...core import files
from ...core.git import Git
from ..store.repo import Repo

_MODE = "160000"


class Submodule(NamedTuple):
    # From the top checkout, as git writes paths.
    path: str
    folder: str
    commit: str
    # Where its repository belongs, from the top checkout's git folder. Empty if .gitmodules does not name it.
    place: str

    @property
    def is_checked_out(self) -> bool:
        return os.path.exists(os.path.join(self.folder, ".git"))


def has_any(worktree: str) -> bool:
    """Whether it has submodules, or has had. This starts no git process."""
    is_declared = os.path.isfile(os.path.join(worktree, ".gitmodules"))
    return is_declared or os.path.isdir(os.path.join(git_folder(worktree), "modules"))


def directly_in(folder: str, parent: Submodule | None = None) -> list[Submodule]:
    """The submodules of the checkout in `folder`, which is that of `parent` if there is one."""
    if parent is None and not has_any(folder):
        return []
    git = Git(folder)
    places = _places(git)

    found = []
    for entry in git("ls-files", "--stage", "-z").split("\0"):
        if not entry.startswith(_MODE):
            continue
        about, _, path = entry.partition("\t")
        submodule = Submodule(path, os.path.join(folder, path), about.split()[1], places.get(path, ""))
        found.append(_below(parent, submodule) if parent else submodule)
    return found


def everywhere_in(folder: str, parent: Submodule | None = None) -> list[Submodule]:
    """With the nested ones, each after its parent."""
    found = []
    for submodule in directly_in(folder, parent):
        found.append(submodule)
        if submodule.is_checked_out:
            found += everywhere_in(submodule.folder, submodule)
    return found


def _places(git: Git) -> dict[str, str]:
    """The place of each submodule's repository, by the submodule's path."""
    listing = git.ask("config", "--file", ".gitmodules", "-z", "--get-regexp", r"^submodule\..*\.path$")
    places = {}
    for entry in listing.split("\0"):
        key, _, path = entry.partition("\n")
        name = key.removeprefix("submodule.").removesuffix(".path")
        leads_out = ".." in name.replace("\\", "/").split("/")
        if name and not leads_out:
            places[path] = f"modules/{name}"
    return places


def _below(parent: Submodule, submodule: Submodule) -> Submodule:
    place = ""
    if parent.place and submodule.place:
        place = f"{parent.place}/{submodule.place}"
    return submodule._replace(path=f"{parent.path}/{submodule.path}", place=place)


def saved_folder(repo: Repo) -> str:
    """It holds a folder for each removed worktree whose submodules had work of their own."""
    return os.path.join(repo.common, "contextmd", "submodules")


def at_place(repo: Repo, place: str) -> list[str]:
    """The repositories of one submodule, the main checkout's first. Those of gates are too short-lived to count."""
    worktrees = _folders_in(os.path.join(repo.common, "worktrees"))
    lasting = [folder for folder in worktrees if not os.path.basename(folder).startswith("gate-")]
    git_folders = [repo.common, *lasting, *_folders_in(saved_folder(repo))]
    candidates = [os.path.normpath(os.path.join(folder, place)) for folder in git_folders]
    return [candidate for candidate in candidates if is_repository(candidate)]


def _folders_in(parent: str) -> list[str]:
    return sorted(glob.glob(os.path.join(glob.escape(parent), "*")))


def is_repository(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, "HEAD")) and os.path.isdir(os.path.join(folder, "objects"))


def git_folder(checkout: str) -> str:
    """Found without git, which refuses a worktree that is broken."""
    path = os.path.join(checkout, ".git")
    if not os.path.isfile(path):
        return path
    named = os.fsdecode(files.read_bytes(path) or b"").removeprefix("gitdir: ").rstrip("\n")
    return os.path.normpath(os.path.join(checkout, named))


def reader(repository: str) -> Git:
    """Git for a repository's history. Its own work tree may be gone, which git would refuse to start with."""
    return Git(repository).using(GIT_DIR=repository, GIT_WORK_TREE=repository)
