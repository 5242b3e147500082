"""Listing a project's own files, in a git repository or not. Paths are written as git writes them."""

from __future__ import annotations

import glob
import os
from typing import NamedTuple

from ..core import caches, paths
from ..core.errors import Error
from ..core.git import Git

_GIT_SECONDS = 20
_MAX_FILES_WITHOUT_GIT = 20_000


class Project(NamedTuple):
    root: str
    # None if no repository holds its files.
    git: Git | None

    def path(self, name: str) -> str:
        return os.path.join(self.root, name)


def around(folder: str) -> Project:
    """The repository that holds `folder`, else the folder itself."""
    folder = os.path.realpath(folder)
    git = Git.find(folder, _GIT_SECONDS)
    if git is None:
        return Project(folder, None)
    if git.folder != folder:
        is_dotfiles = git.folder == os.path.realpath(paths.home())
        if is_dotfiles or git.succeeds("check-ignore", "--quiet", "--", folder):
            return Project(folder, None)
    return Project(git.folder, git)


def is_work(name: str) -> bool:
    return not caches.holds(name) and not name.startswith(paths.AGENT_CONTEXT + "/")


def own(project: Project) -> list[str]:
    """Every file that git does not ignore, with those of the repositories inside this one."""
    if project.git is None:
        return _without_git(project.root)
    listing = project.git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    names = [name for name in listing.split("\0") if name and is_work(name)]
    for folder, inner in inner_repositories(project, names).items():
        names += [f"{folder}/{name}" for name in own(inner)]
    return names


def _without_git(folder: str) -> list[str]:
    names = walk(folder, _MAX_FILES_WITHOUT_GIT)
    if len(names) > _MAX_FILES_WITHOUT_GIT:
        raise Error(f"the folder has over {_MAX_FILES_WITHOUT_GIT:,} files, and is no git repository")
    return names


def ignored(project: Project) -> list[str]:
    """What git ignores. A folder that is ignored whole is one entry, which ends with a slash."""
    if project.git is None:
        return []
    listing = project.git("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return [name for name in listing.split("\0") if name]


def inner_repositories(project: Project, names: list[str]) -> dict[str, Project]:
    """The repositories among `names`, and those that git ignores or that are directly inside a folder that it ignores."""
    candidates = [name.rstrip("/") for name in names]
    for name in ignored(project):
        if name.endswith("/") and is_work(name):
            candidates.append(name.rstrip("/"))
            marks = glob.glob(os.path.join(glob.escape(project.path(name)), "*", ".git"))
            candidates += [name + os.path.basename(os.path.dirname(mark)) for mark in marks]

    found = {}
    for name in candidates:
        folder = project.path(name)
        if _is_inner_repository(folder):
            found[name] = Project(folder, Git(folder, _GIT_SECONDS))
    return found


def _is_inner_repository(folder: str) -> bool:
    """A linked worktree is another checkout of this project, in which other work goes on."""
    if not os.path.exists(os.path.join(folder, ".git")) or os.path.islink(folder):
        return False
    return not paths.is_linked_worktree(folder)


def walk(folder: str, at_most: int) -> list[str]:
    """The files under a folder, other than caches. It stops once there are more than `at_most`."""
    found: list[str] = []
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if name != ".git" and is_work(name + "/")]
        prefix = os.path.relpath(parent, folder).replace(os.sep, "/") + "/"
        found += [(prefix + name).removeprefix("./") for name in names if is_work(name)]
        if len(found) > at_most:
            break
    return found
