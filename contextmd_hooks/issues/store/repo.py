"""The repository that the issues belong to, seen the same way from any of its worktrees."""

from __future__ import annotations

import os
import socket
from functools import cached_property

from ...core import fastjson, files, locks, paths
from ...core.errors import Error
from ...core.git import OWN_IDENTITY, Git, complaint
from ...core.settings import Settings
from .model import BRANCH, Issue, new_id


class Repo:
    def __init__(self, folder: str) -> None:
        found = Git(folder).run("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
        if b"safe.directory" in found.stderr:
            raise Error(complaint(found).removeprefix("fatal: "))
        if found.returncode:
            raise Error(f"{folder} is not in a git work tree, and issues are stored in git.", "git init")
        top, self.common = map(os.path.normpath, os.fsdecode(found.stdout).splitlines())
        # `here` is the work tree that the command was run in; `git` is the main checkout.
        self.here = Git(top)
        main = os.path.dirname(self.common) if os.path.basename(self.common) == ".git" else ""
        self.root = main or next(iter(self.checkouts()), top)
        self.root = self.root if os.path.lexists(os.path.join(self.root, ".git")) else top
        self.git = Git(self.root)

    @cached_property
    def settings(self) -> Settings:
        return Settings(self.root)

    def private(self, *parts: str) -> str:
        """A path in contextmd's folder inside `.git`, which is this clone's alone."""
        path = os.path.join(self.common, "contextmd", *parts)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        return path

    def lock(self, name: str, timeout: float = 600) -> locks.Lock:
        return locks.Lock(self.private("locks", name, ""), timeout)

    @cached_property
    def clone_id(self) -> str:
        """Tells this clone on this machine from every other, even one made by copying the folder."""
        with self.lock("clone-id"):
            path = self.private("clone-id")
            if not (token := files.read_text(path)):
                files.write_atomic(path, (token := new_id()).encode())
        return paths.key(f"{token} {socket.gethostname()} {self.common}")[:16]

    @cached_property
    def user(self) -> str:
        return os.environ.get("GIT_AUTHOR_NAME") or self.git.ask("config", "user.name") or "unknown"

    def committing(self) -> Git:
        """Git with the user's identity, or ours if they have none."""
        known = self.git.succeeds("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT")
        return self.git if known else self.git.using(**OWN_IDENTITY)

    @cached_property
    def remote(self) -> str:
        names = self.git("remote").split()
        wanted = self.settings["issues.remote"]
        if wanted == "none":
            return ""
        if wanted and wanted not in names:
            raise Error(f"issues.remote is {wanted!r}, but git has no such remote.", "git remote -v")
        return wanted or ("origin" if "origin" in names else names[0] if len(names) == 1 else "")

    def branches(self) -> dict[str, str]:
        listing = self.git("for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads/")
        return {name: tip for tip, _, name in (line.partition(" ") for line in listing.splitlines())}

    def checkouts(self) -> dict[str, str]:
        """Each work tree's folder, the main one first, with the branch that it has checked out."""
        found: dict[str, str] = {}
        for record in self.here("worktree", "list", "--porcelain", "-z").split("\0\0"):
            fields = dict(line.partition(" ")[::2] for line in record.split("\0"))
            if "worktree" in fields and "bare" not in fields:
                found[os.path.normpath(fields["worktree"])] = fields.get("branch", "").removeprefix("refs/heads/")
        return found

    def checkout_of(self, branch: str) -> str:
        return next((path for path, name in self.checkouts().items() if name == branch and os.path.isdir(path)), "")

    @cached_property
    def default_branch(self) -> str:
        remote_head = self.git.ask("symbolic-ref", "--short", f"refs/remotes/{self.remote or 'origin'}/HEAD")
        names = (remote_head.partition("/")[2], "main", "master", self.git.branch())
        return next((name for name in names if name and self.git.resolve(f"refs/heads/{name}")), names[-1] or "main")

    def current_base(self) -> str:
        """The branch that new work starts from: the one checked out, unless that is itself an issue's."""
        return (
            next((b for b in (self.here.branch(), self.git.branch()) if b and not BRANCH.match(b)), "")
            or self.default_branch
        )

    def base_of(self, issue: Issue) -> tuple[str, str]:
        """The branch that an issue's work is to land in, and its tip."""
        for name in filter(None, (issue.base, self.default_branch)):
            for ref in (f"refs/heads/{name}", f"refs/remotes/{self.remote}/{name}"):
                if tip := self.git.resolve(ref):
                    return name, tip
        raise Error("The repository has no commit yet.", 'git commit --allow-empty -m "Start"')

    def settings_of(self, issue: Issue) -> Settings:
        """The base branch's settings, so that an issue's own branch has no say in its gate."""
        base, tip = self.base_of(issue)
        name = paths.PROJECT_SETTINGS.replace(os.sep, "/")
        holder, committed = self.checkout_of(base), self.git.run("show", f"{tip}:{name}")
        if holder and os.path.exists(os.path.join(holder, name)):
            settings = Settings(holder)
        elif not committed.returncode:
            try:
                settings = Settings(self.root, fastjson.mapping(fastjson.loads(files.decode(committed.stdout))))
            except ValueError as error:
                raise Error(f"{name} on {base} is not valid JSON: {error}.") from None
        elif self.git.resolve(f"HEAD:{name}"):
            raise Error(
                f"{name} is committed on {self.git.branch() or 'this commit'} but not on {base}, which sets the gate.",
                f"Commit it on {base}.",
            )
        else:  # never committed, so the file is the user's own
            settings = self.settings
        if settings.problems:
            raise Error("\n".join(settings.problems), "Correct the settings; a gate does not run on a guess.")
        return settings

    def file_at(self, commit: str, path: str) -> str | None:
        """A committed file's text. A link gives the path it holds, never what that leads to."""
        found = self.git.run("cat-file", "blob", f"{commit}:{path}")
        return None if found.returncode else files.decode(found.stdout)
