"""A temporary copy of a project, in which a check can run without touching the real one.

Dependencies are copied and not linked, because a check may install into them, as `uv run` does.
"""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ...core import caches, files, paths, process_info
from ...core.errors import Error
from ...core.git import Git
from .. import project_files
from ..project_files import Project
from .redirection import Redirection

_MB = 1024 * 1024
_MAX_IGNORED_BYTES = 500 * _MB
_MAX_COPIED_BYTES = 4096 * _MB
_PREFIX = "contextmd-copy-"
# Installers replace a dependency's compiled libraries and never edit them, so for those a hard link is safe.
_LIBRARY = re.compile(r"\.(?:so(?:\.\d+)*|dylib|dll|pyd|node|a)$")
# These may hold the project's absolute path: scripts, and the pointers of an editable install.
_HOLDS_A_PATH = re.compile(r"(?:^|/)(?:\.?bin|Scripts)/[^/]+$|\.(?:pth|egg-link)$|/(?:__editable__|_editable_)[^/]*$")

# A tool's record of earlier runs could answer in place of the tests.
_STALE = (".pytest_cache", ".testmondata", ".turbo", ".nx", ".tox", ".nox")


class Copy:
    """`texts` are the check's commands and variables."""

    def __init__(self, project: Project, folder: str, texts: list[str]) -> None:
        self._project = project
        self.folder = folder
        self.redirection = Redirection(project.root, folder, texts)
        # Ignored files and folders that were too large.
        self.left_out: list[str] = []
        self._copied_bytes = 0

    def fill(self, is_cancelled: Callable[[], bool]) -> None:
        ignored = [name.rstrip("/") for name in project_files.ignored(self._project)]
        self.left_out = [name for name in ignored if _is_too_large(self._project.path(name))]
        if self._project.git:
            _share_history(self._project.git, self.folder)

        waiting = [""]
        while waiting:
            if is_cancelled():
                raise Error("copying the project was cut off")
            waiting += self._copy_folder(waiting.pop())

    def outdate_build_products(self) -> None:
        """`make` does not rebuild for a changed Makefile, only for sources that are newer than what it built."""
        now = time.time()
        for name in project_files.own(self._project):
            path = os.path.join(self.folder, name)
            if os.path.isfile(path) and not os.path.islink(path) and not name.endswith(".o"):
                os.utime(path, (now, now))

    def _copy_folder(self, prefix: str) -> list[str]:
        """Copy the files of one folder, and return its subfolders."""
        os.makedirs(os.path.join(self.folder, prefix), exist_ok=True)
        in_dependencies = any(part in caches.DEPENDENCY_FOLDERS for part in prefix.split("/"))
        subfolders = []
        # What cannot be read, or goes away meanwhile, the check in the project could not count on either.
        with suppress(PermissionError, FileNotFoundError):
            for entry in list(os.scandir(self._project.path(prefix))):
                name = prefix + entry.name
                if not self._is_wanted(name, entry, in_dependencies):
                    continue
                if entry.is_symlink():
                    self._copy_link(name)
                elif entry.is_dir():
                    subfolders.append(name + "/")
                elif entry.is_file():
                    self._copy_file(name, entry.stat().st_size, in_dependencies)
        return subfolders

    def _is_wanted(self, name: str, entry: os.DirEntry[str], in_dependencies: bool) -> bool:
        if entry.name in _STALE or name == paths.AGENT_CONTEXT or name in self.left_out:
            return False
        if in_dependencies:
            return True
        if entry.name == "__pycache__" or entry.path == os.path.dirname(self.folder):
            return False
        if entry.name == ".git":  # an inner repository's is copied, unless it only points at the real one
            return name != ".git" and entry.is_dir()
        return not paths.is_linked_worktree(entry.path)

    def _copy_link(self, name: str) -> None:
        source = self._project.path(name)
        target = os.readlink(source)
        full_target = os.path.normpath(os.path.join(os.path.dirname(source), target))
        if os.path.isabs(target) or not full_target.startswith(self._project.root + os.sep):
            target = self.redirection.to_copy(full_target)
        os.symlink(target, os.path.join(self.folder, name))

    def _copy_file(self, name: str, size: int, in_dependencies: bool) -> None:
        source = self._project.path(name)
        target = os.path.join(self.folder, name)
        is_library = in_dependencies and _LIBRARY.search(name)
        if is_library:
            with suppress(OSError):  # as between two file systems
                os.link(source, target)
                return

        self._copied_bytes += size
        if self._copied_bytes > _MAX_COPIED_BYTES:
            raise Error(f"the project is over {_MAX_COPIED_BYTES // _MB:,} MB, which is too large to copy")
        with suppress(PermissionError, FileNotFoundError):
            shutil.copy2(source, target)
            if not is_library and _HOLDS_A_PATH.search(name):
                self._redirect_file(target)

    def _redirect_file(self, path: str) -> None:
        with open(path, "r+b") as file:
            content = file.read()
            if os.fsencode(self._project.root) in content and b"\0" not in content:
                file.seek(0)
                file.write(os.fsencode(self.redirection.to_copy(os.fsdecode(content))))
                file.truncate()


@contextmanager
def of(project: Project, texts: list[str], is_cancelled: Callable[[], bool]) -> Iterator[Copy]:
    _remove_abandoned()
    with tempfile.TemporaryDirectory(prefix=f"{_PREFIX}{os.getpid()}-") as parent:
        # Some tools take the project's name from its folder's. A space would break a command that does not quote it.
        name = os.path.basename(project.root).replace(" ", "-")
        copy = Copy(project, os.path.join(os.path.realpath(parent), name), texts)
        copy.fill(is_cancelled)
        yield copy


def _remove_abandoned() -> None:
    """A process that is killed leaves its copy behind."""
    for name in paths.entries(tempfile.gettempdir()):
        owner = re.match(rf"{_PREFIX}(\d+)-", name)
        if owner and not process_info.alive(int(owner[1])):
            shutil.rmtree(os.path.join(tempfile.gettempdir(), name), ignore_errors=True)


def _share_history(git: Git, folder: str) -> None:
    """A check may ask git, for a version or for the project's root. The clone cannot change the real repository."""
    head = git.resolve("HEAD")
    if head and git.succeeds("clone", "--quiet", "--shared", "--no-checkout", "--template=", ".", folder):
        clone = Git(folder)
        clone.run("remote", "remove", "origin")
        clone.run("reset", "--quiet", head)


def _is_too_large(path: str) -> bool:
    """Dependencies are needed whatever their size, and a Python environment may have any name."""
    is_dependencies = os.path.basename(path) in caches.DEPENDENCY_FOLDERS or os.path.exists(f"{path}/pyvenv.cfg")
    if is_dependencies or os.path.islink(path):
        return False
    total = 0
    for size in _sizes(path):
        total += size
        if total > _MAX_IGNORED_BYTES:
            return True
    return False


def _sizes(path: str) -> Iterator[int]:
    yield files.size(path)
    for parent, _, names in os.walk(path):
        for name in names:
            yield files.size(os.path.join(parent, name))
