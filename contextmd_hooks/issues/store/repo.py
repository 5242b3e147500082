"""The repository that the issues belong to, seen the same way from any of its worktrees."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from typing import NamedTuple

from ...claude import host
from ...core import command_lock, fastjson, files, locks, machine, paths
from ...core.errors import Error
from ...core.git import OWN_IDENTITY, Git, complaint
from ...core.settings import Settings
from .comments import ASSISTANT, RUN, WORKER
from .model import BRANCH, Issue
from .stored import new_id
from .untrusted import is_worker

_CLONE_ID_LENGTH = 16
# Tells a git hook that a run started the git command which fired it.
_STARTED_BY_A_RUN = "CONTEXTMD_BY_RUN"


class Base(NamedTuple):
    """The branch that an issue's work is to be merged into."""

    name: str
    tip: str


def _agent() -> str:
    if is_worker() or host.is_inside_a_run():
        return WORKER
    if _STARTED_BY_A_RUN in os.environ:
        return RUN
    return ASSISTANT if host.session_id() else ""


class Repo:
    def __init__(self, folder: str, *, for_run: bool = False) -> None:
        # What acts in the user's name. Empty if the user does.
        self.agent = RUN if for_run else _agent()
        self._git_variables = {_STARTED_BY_A_RUN: "1"} if for_run else {}
        found = Git(folder).run("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
        if b"safe.directory" in found.stderr:
            raise Error(complaint(found).removeprefix("fatal: "))
        if found.returncode:
            raise Error(f"{folder} is not in a git work tree, and issues are stored in git.", "git init")
        top, common = os.fsdecode(found.stdout).splitlines()
        # The git folder that all the work trees share.
        self.common = os.path.normpath(common)
        # The work tree that the command was run in.
        self.here = Git(os.path.normpath(top))
        # The main checkout.
        self.root = self._main_checkout()
        self.git = self.git_in(self.root)

    def git_in(self, folder: str, timeout: float = 120) -> Git:
        return Git(folder, timeout, self._git_variables)

    def _main_checkout(self) -> str:
        if os.path.basename(self.common) == ".git":
            folder = os.path.dirname(self.common)
        else:
            folder = next(iter(self.checkouts()), self.here.folder)
        # Where the git folder is kept elsewhere, as a submodule's is, git may list that folder as the main work tree.
        if os.path.lexists(os.path.join(folder, ".git")):
            return folder
        return self.here.folder

    @cached_property
    def settings(self) -> Settings:
        return Settings(self.root)

    def private(self, *parts: str) -> str:
        """A path in contextmd's folder inside `.git`, which is this clone's alone."""
        path = os.path.join(self.common, "contextmd", *parts)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        return path

    @contextmanager
    def lock(self, name: str, timeout: float = 600) -> Iterator[None]:
        with command_lock.held(self.private(f"{name}.lock"), timeout), self._lock_of_first_release(name, timeout):
            yield

    def _lock_of_first_release(self, name: str, timeout: float) -> AbstractContextManager[object]:
        """Release 0.1.0 locks folders in `locks/`. If it has been used in this clone, a run of it may still be going."""
        if os.path.isdir(self.private("locks")):
            return locks.Lock(self.private("locks", name, ""), timeout)
        return nullcontext()

    @cached_property
    def clone_id(self) -> str:
        """Tells this clone on this machine from every other, even one made by copying the folder."""
        path = self.private("clone-id")
        token = files.read_text(path) or self._create_clone_token(path)
        return paths.key(f"{token} {machine.name()} {self.common}")[:_CLONE_ID_LENGTH]

    def _create_clone_token(self, path: str) -> str:
        with self.lock("clone-id"):
            token = files.read_text(path)  # another process may have come first
            if not token:
                token = new_id()
                files.write_atomic(path, token.encode())
        return token

    @cached_property
    def user(self) -> str:
        return os.environ.get("GIT_AUTHOR_NAME") or self.git.ask("config", "user.name") or "unknown"

    def committing(self, git: Git | None = None) -> Git:
        """Git with the user's identity, or ours if they have none."""
        git = git or self.git
        if git.succeeds("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT"):
            return git
        return git.using(**OWN_IDENTITY)

    @cached_property
    def remote(self) -> str:
        """The name of the remote that issues are shared through; empty if there is none."""
        names = self.git("remote").split()
        wanted = self.settings["issues.remote"]
        if wanted == "none":
            return ""
        if wanted and wanted not in names:
            raise Error(f"issues.remote is {wanted!r}, but git has no such remote.", "git remote -v")
        if wanted:
            return str(wanted)
        if "origin" in names:
            return "origin"
        if len(names) == 1:
            return names[0]
        return ""

    def branches(self) -> dict[str, str]:
        """Each local branch's name, with its tip."""
        listing = self.git("for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads/")
        tips = {}
        for line in listing.splitlines():
            tip, _, name = line.partition(" ")
            tips[name] = tip
        return tips

    def checkouts(self) -> dict[str, str]:
        """Each work tree's folder, the main one first, with the branch that it has checked out."""
        found = {}
        for record in self.here("worktree", "list", "--porcelain", "-z").split("\0\0"):
            fields = {}
            for line in record.split("\0"):
                name, _, value = line.partition(" ")
                fields[name] = value
            if "worktree" in fields and "bare" not in fields:
                folder = os.path.normpath(fields["worktree"])
                found[folder] = fields.get("branch", "").removeprefix("refs/heads/")
        return found

    def checkout_of(self, branch: str) -> str:
        """The folder that has a branch checked out; empty if none has."""
        for folder, name in self.checkouts().items():
            if name == branch and os.path.isdir(folder):
                return folder
        return ""

    @cached_property
    def default_branch(self) -> str:
        remote_head = self.git.ask("symbolic-ref", "--short", f"refs/remotes/{self.remote or 'origin'}/HEAD")
        remote_default = remote_head.partition("/")[2]
        checked_out = self.git.branch()
        for name in (remote_default, "main", "master", checked_out):
            if name and self.git.resolve(f"refs/heads/{name}"):
                return name
        return checked_out or "main"

    def current_base(self) -> str:
        """The branch that new work starts from: the one checked out, unless that is itself an issue's."""
        for name in (self.here.branch(), self.git.branch()):
            if name and not BRANCH.match(name):
                return name
        return self.default_branch

    def base_of(self, issue: Issue) -> Base:
        """The issue's own base if that exists, here or on the remote, and otherwise the default branch."""
        for name in (issue.base, self.default_branch):
            if not name:
                continue
            for ref in (f"refs/heads/{name}", f"refs/remotes/{self.remote}/{name}"):
                tip = self.git.resolve(ref)
                if tip:
                    return Base(name, tip)
        raise Error("The repository has no commit yet.", 'git commit --allow-empty -m "Start"')

    def settings_of(self, issue: Issue) -> Settings:
        """The base branch's settings, so that an issue's own branch cannot change its gate."""
        settings = self._settings_on(self.base_of(issue))
        if settings.problems:
            raise Error("\n".join(settings.problems), "Correct the settings; a gate does not run on a guess.")
        return settings

    def _settings_on(self, base: Base) -> Settings:
        path = paths.PROJECT_SETTINGS.replace(os.sep, "/")
        checkout = self.checkout_of(base.name)
        committed = self.git.run("show", f"{base.tip}:{path}")
        if checkout and os.path.exists(os.path.join(checkout, path)):
            return Settings(checkout)
        if not committed.returncode:
            try:
                values = fastjson.loads(files.decode(committed.stdout, f"{path} on {base.name}"))
                return Settings(self.root, fastjson.mapping(values))
            except ValueError as error:
                raise Error(f"{path} on {base.name} is not valid JSON: {error}.") from None
        if self.git.resolve(f"HEAD:{path}"):
            current = self.git.branch() or "this commit"
            raise Error(
                f"{path} is committed on {current} but not on {base.name}, which sets the gate.",
                f"Commit it on {base.name}.",
            )
        return self.settings  # the file was never committed, so it is the user's own and not a branch's

    def file_at(self, commit: str, path: str) -> str | None:
        """A committed file's text. For a symbolic link, that is the path it holds: it is never followed."""
        found = self.git.run("cat-file", "blob", f"{commit}:{path}")
        if found.returncode:
            return None
        return files.decode(found.stdout, path)
