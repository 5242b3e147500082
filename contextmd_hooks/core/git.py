"""Running git."""

from __future__ import annotations

import os
import subprocess

from . import process
from .errors import Error

# `git rev-parse --local-env-vars`. A git hook inherits these, and they would aim every
# git command that it starts, a test suite's included, at the user's repository.
LOCAL_VARIABLES = frozenset(
    "GIT_" + name
    for name in (
        *("ALTERNATE_OBJECT_DIRECTORIES", "COMMON_DIR", "CONFIG", "CONFIG_COUNT", "CONFIG_PARAMETERS", "DIR"),
        *("GRAFT_FILE", "IMPLICIT_WORK_TREE", "INDEX_FILE", "INTERNAL_SUPER_PREFIX", "NO_REPLACE_OBJECTS"),
        *("OBJECT_DIRECTORY", "PREFIX", "REPLACE_REF_BASE", "SHALLOW_FILE", "WORK_TREE"),
    )
)
# For commits that only contextmd reads, so that they need no identity from the user.
OWN_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "contextmd"), ("EMAIL", "contextmd@localhost"))
}
# Files in the git folder that show an operation that is not over.
_IN_PROGRESS = {
    "MERGE_HEAD": "a merge is in progress",
    "SQUASH_MSG": "a squash merge is in progress",
    "rebase-merge": "a rebase is in progress",
    "rebase-apply": "a rebase is in progress",
    "CHERRY_PICK_HEAD": "a cherry-pick is in progress",
    "REVERT_HEAD": "a revert is in progress",
    "sequencer": "a cherry-pick or revert is in progress",
    "BISECT_LOG": "a bisect is in progress",
    "index.lock": "another git command holds the index",
}


def clean_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in LOCAL_VARIABLES}


class Git:
    """Git in one folder. It never prompts, and reading never rewrites the index."""

    def __init__(self, folder: str, timeout: float = 120, env: dict[str, str] | None = None) -> None:
        self.folder = folder
        self._timeout = timeout
        self._env = env or {}

    @classmethod
    def find(cls, folder: str, timeout: float = 120) -> Git | None:
        """Git at the top of the work tree that holds `folder`; None outside one, or with no git."""
        try:
            top = cls(folder, timeout).ask("rev-parse", "--show-toplevel")
        except Error:
            return None
        return cls(os.path.normpath(top), timeout) if top else None

    def using(self, **env: str) -> Git:
        return Git(self.folder, self._timeout, {**self._env, **env})

    def run(self, *args: str, stdin: bytes = b"", timeout: float | None = None) -> subprocess.CompletedProcess[bytes]:
        env = clean_environment()
        env.pop("GPG_TTY", None)  # with it, a signing prompt waits for ever
        env.update({"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", **self._env})
        argv = ["git", "-C", self.folder, *args]
        pipe = subprocess.PIPE
        try:
            child = subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=pipe, env=env, **process.own_group())
        except FileNotFoundError:
            raise Error("git is not on PATH.", "Install git.") from None
        try:
            out, err = child.communicate(stdin, timeout or self._timeout)
        except BaseException as error:
            # Only on SIGINT does pre-commit put back the unstaged edits that it has set aside.
            process.interrupt_group(child.pid)
            try:
                child.communicate(timeout=15)
            except subprocess.TimeoutExpired:
                process.kill_group(child.pid)
            if isinstance(error, subprocess.TimeoutExpired):
                raise Error(f"git {args[0]} did not finish in {error.timeout:.0f} s.") from None
            raise
        return subprocess.CompletedProcess(argv, child.returncode, out, err)

    def raw(self, *args: str, stdin: bytes = b"") -> bytes:
        """Git's output, or an Error with git's own words."""
        done = self.run(*args, stdin=stdin)
        if done.returncode:
            raise Error(f"git {args[0]} failed: {complaint(done)}")
        return done.stdout

    def __call__(self, *args: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin)).rstrip("\n")

    def ask(self, *args: str) -> str:
        """Git's output, or nothing if it failed."""
        done = self.run(*args)
        return "" if done.returncode else os.fsdecode(done.stdout).rstrip("\n")

    def succeeds(self, *args: str) -> bool:
        return self.run(*args).returncode == 0

    def is_ancestor(self, commit: str, of: str) -> bool:
        """Also true of a commit and itself, and false if either is unknown."""
        return self.succeeds("merge-base", "--is-ancestor", commit, of)

    def trees(self, commits: list[str]) -> dict[str, str]:
        """The tree of each commit that is here, in one process."""
        asked = "".join(f"{commit}^{{tree}}\n" for commit in commits).encode()
        found = self("cat-file", "--batch-check=%(objectname)", stdin=asked).split("\n") if commits else []
        return {commit: tree for commit, tree in zip(commits, found) if not tree.endswith("missing")}

    def resolve(self, revision: str) -> str:
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", revision)

    def branch(self) -> str:
        """The branch checked out; nothing on a detached HEAD."""
        return self.ask("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")

    def changes(self) -> list[tuple[str, str]]:
        """The two-letter status and the path of everything uncommitted."""
        listing = self("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
        return [(entry[:2], entry[3:]) for entry in listing.split("\0") if entry]


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    said = (done.stderr.strip() or done.stdout.strip()).decode("utf-8", "replace")
    return said[-1500:] or f"exit {done.returncode}"


def nul_separated(paths: list[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def operation_in_progress(git: Git) -> str:
    git_dir = git("rev-parse", "--absolute-git-dir")
    return next((reason for name, reason in _IN_PROGRESS.items() if os.path.exists(os.path.join(git_dir, name))), "")
