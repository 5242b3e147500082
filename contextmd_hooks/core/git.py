"""Running git."""

from __future__ import annotations

import errno
import os
import subprocess
import time
from typing import NamedTuple

from . import files, paths, process
from .errors import Error

# `git rev-parse --local-env-vars`. A git hook inherits these, and they would aim every
# git command that it starts, a test suite's included, at the user's repository.
LOCAL_VARIABLES = {
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
}
# For commits that only contextmd reads, so that they need no identity from the user.
OWN_IDENTITY = {
    "GIT_AUTHOR_NAME": "contextmd",
    "GIT_AUTHOR_EMAIL": "contextmd@localhost",
    "GIT_COMMITTER_NAME": "contextmd",
    "GIT_COMMITTER_EMAIL": "contextmd@localhost",
}
# A complaint has these words if the disk is full.
NO_SPACE = os.strerror(errno.ENOSPC)
# Git holds a ref's lock for an instant, so one that stays this long was left by a process that was killed.
STALE_LOCK_SECONDS = 1
# Files in the git folder that show an operation that is not over.
_IN_PROGRESS = {
    "MERGE_HEAD": "a merge is in progress",
    "SQUASH_MSG": "a squash merge is in progress",
    "rebase-merge": "a rebase is in progress",
    "rebase-apply": "a rebase is in progress",
    "sequencer": "a cherry-pick or revert is in progress",
    "BISECT_LOG": "a bisect is in progress",
    "index.lock": "another git command holds the index",
}
# Refs that show the same. With reftable they are not files.
_REFS_IN_PROGRESS = {
    "CHERRY_PICK_HEAD": "a cherry-pick is in progress",
    "REVERT_HEAD": "a revert is in progress",
}
_SECONDS_AFTER_INTERRUPT = 15
_COMPLAINT_LENGTH = 1500
_LITTLE_ROOM_BYTES = 1024 * 1024


class Change(NamedTuple):
    """An uncommitted file."""

    # The two letters of `git status --porcelain`.
    status: str
    path: str

    @property
    def is_untracked(self) -> bool:
        return self.status == "??"


class Difference(NamedTuple):
    """How one file differs between two trees. An id is empty where the file is absent."""

    path: str
    old_mode: str
    new_mode: str
    old_id: str
    new_id: str


class LineCount(NamedTuple):
    """The lines that a file has gained and lost. A binary file has none."""

    path: str
    added: int
    removed: int


def clean_environment() -> dict[str, str]:
    """Our environment, without the variables that tie git to one repository."""
    return {name: value for name, value in os.environ.items() if name not in LOCAL_VARIABLES}


class Git:
    """Git in one folder. It never prompts, and reading never rewrites the index."""

    def __init__(self, folder: str, timeout: float = 120, env: dict[str, str] | None = None) -> None:
        self.folder = folder
        self.timeout = timeout
        self._env = env or {}

    @classmethod
    def find(cls, folder: str, timeout: float = 120) -> Git | None:
        """Git at the top of the work tree that holds `folder`; None outside one, or with no git."""
        try:
            top = cls(folder, timeout).ask("rev-parse", "--show-toplevel")
        except Error:
            return None
        if not top:
            return None
        return cls(os.path.normpath(top), timeout)

    def using(self, **env: str) -> Git:
        """The same git, with more environment variables."""
        return Git(self.folder, self.timeout, {**self._env, **env})

    def within(self, timeout: float) -> Git:
        """The same git, with another time limit."""
        return Git(self.folder, timeout, self._env)

    def run(self, *args: str, stdin: bytes = b"", timeout: float | None = None) -> subprocess.CompletedProcess[bytes]:
        """Run git. An exit code other than 0 is not an error here."""
        argv = ["git", "-C", self.folder, *args]
        child = self._start(argv)
        try:
            stdout, stderr = child.communicate(stdin, timeout or self.timeout)
        except subprocess.TimeoutExpired as error:
            _stop(child)
            raise Error(f"git {args[0]} did not finish in {error.timeout:.0f} s.") from None
        except BaseException:
            _stop(child)
            raise
        return subprocess.CompletedProcess(argv, child.returncode, stdout, stderr)

    def _start(self, argv: list[str]) -> subprocess.Popen[bytes]:
        env = clean_environment()
        env.pop("GPG_TTY", None)  # with it, a signing prompt waits for ever
        env["GIT_OPTIONAL_LOCKS"] = "0"
        env["GIT_TERMINAL_PROMPT"] = "0"
        env.update(self._env)
        pipe = subprocess.PIPE
        try:
            return subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=pipe, env=env, **process.own_group())
        except FileNotFoundError:
            raise Error("git is not on PATH.", "Install git.") from None

    def raw(self, *args: str, stdin: bytes = b"") -> bytes:
        """Git's output, or an Error with git's own words."""
        done = self.run(*args, stdin=stdin)
        if done.returncode:
            raise Error(f"git {args[0]} failed: {complaint(done)}")
        return done.stdout

    def __call__(self, *args: str, stdin: bytes = b"") -> str:
        """As `raw`, but as text and without the final newline."""
        return os.fsdecode(self.raw(*args, stdin=stdin)).rstrip("\n")

    def ask(self, *args: str) -> str:
        """Git's output, or nothing if it failed."""
        done = self.run(*args)
        if done.returncode:
            return ""
        return os.fsdecode(done.stdout).rstrip("\n")

    def succeeds(self, *args: str) -> bool:
        return self.run(*args).returncode == 0

    def has_commit(self, commit: str) -> bool:
        return bool(self.resolve(f"{commit}^{{commit}}"))

    def is_ancestor(self, commit: str, of: str) -> bool:
        """Also true of a commit and itself, and false if either is unknown."""
        return self.succeeds("merge-base", "--is-ancestor", commit, of)

    def trees(self, commits: list[str]) -> dict[str, str]:
        """The tree of each commit that this repository has, from one process."""
        if not commits:
            return {}
        queries = "".join(commit + "^{tree}\n" for commit in commits)
        answers = self("cat-file", "--batch-check=%(objectname)", stdin=queries.encode()).split("\n")
        return {commit: tree for commit, tree in zip(commits, answers) if not tree.endswith("missing")}

    def resolve(self, revision: str) -> str:
        """The id of the object that a revision names; nothing if there is none."""
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", revision)

    def move_own_ref(self, name: str, commit: str, *options: str) -> None:
        """For a ref below refs/context/. No person will remove the lock that a killed git has left on it."""
        lock = os.path.join(paths.common_git_dir(self.folder), f"{name}.lock")
        if os.path.exists(lock):
            time.sleep(STALE_LOCK_SECONDS)
            files.remove(lock)
        self.using(**OWN_IDENTITY)("update-ref", *options, name, commit)

    def branch(self) -> str:
        """The branch checked out; nothing on a detached HEAD."""
        return self.ask("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")

    def changes(self, *options: str) -> list[Change]:
        """Everything that is uncommitted. `options` are for `git status`."""
        listing = self("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", *options)
        return [Change(status=entry[:2], path=entry[3:]) for entry in listing.split("\0") if entry]

    def write_tree(self) -> str:
        """The index as a tree. Without `--missing-ok`, a partial clone would fetch every file that it lacks."""
        return self("write-tree", "--missing-ok")

    def unresolved(self) -> list[str]:
        """The files that a merge has left in conflict."""
        return [path for path in self("diff", "--name-only", "--diff-filter=U", "-z").split("\0") if path]

    def merge_file(self, current: bytes, old: bytes, new: bytes, *, new_wins: bool = False) -> bytes | None:
        """`current` with the change from `old` to `new` made in it. None if it has changed in the same lines.

        With `new_wins`, such lines are taken from `new`.
        """
        import tempfile  # slow to load, and no hook merges

        with tempfile.TemporaryDirectory(prefix="contextmd-") as folder:
            names = [os.path.join(folder, name) for name in ("current", "old", "new")]
            for name, content in zip(names, (current, old, new)):
                files.write_atomic(name, content, durable=False)
            options = ["--theirs"] if new_wins else []
            merged = self.run("merge-file", "--stdout", *options, *names)
        return None if merged.returncode else merged.stdout

    def differences(self, command: str, *args: str) -> list[Difference]:
        """What `diff-tree` or `diff-index` lists."""
        # Git prints two fields for each file: ":<old mode> <new mode> <old id> <new id> <status>", and the path.
        fields = self(command, "-z", "--no-renames", *args).split("\0")
        found = []
        for summary, path in zip(fields[::2], fields[1::2]):
            old_mode, new_mode, old_id, new_id, _ = summary.removeprefix(":").split()
            found.append(Difference(path, old_mode, new_mode, _id_or_empty(old_id), _id_or_empty(new_id)))
        return found

    def patch(self, old: str, new: str, *options: str) -> bytes:
        """Whatever the user's git settings are, it is a plain patch."""
        return self.raw("diff-tree", "-r", "--patch", "--find-renames", *options, old, new)

    def line_counts(self, old: str, new: str) -> list[LineCount]:
        counts = []
        for entry in filter(None, self("diff-tree", "-r", "-z", "--no-renames", "--numstat", old, new).split("\0")):
            added, removed, path = entry.split("\t", 2)
            counts.append(LineCount(path, int(added.replace("-", "0")), int(removed.replace("-", "0"))))
        return counts


def _id_or_empty(object_id: str) -> str:
    """Git gives a file that is absent an id of all zeros."""
    return object_id if object_id.strip("0") else ""


def _stop(child: subprocess.Popen[bytes]) -> None:
    """Interrupt before killing: only on SIGINT does pre-commit put back the unstaged edits that it has set aside."""
    process.interrupt_group(child.pid)
    try:
        child.communicate(timeout=_SECONDS_AFTER_INTERRUPT)
    except subprocess.TimeoutExpired:
        process.kill_group(child.pid)


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    """The end of what a failed `Git.run` printed, or else its exit code."""
    output = done.stderr.strip() or done.stdout.strip()
    if not output:
        return f"exit {done.returncode}"
    words = output.decode("utf-8", "replace")[-_COMPLAINT_LENGTH:]
    # Of a ref or an index that does not fit, git says only that it could not write it.
    if "write" in words and NO_SPACE not in words and _is_on_a_full_disk(done.args[2]):
        return f"{NO_SPACE}: {words}"
    return words


def _is_on_a_full_disk(folder: str) -> bool:
    """Git has removed what it had written, which leaves a little room."""
    import shutil  # slow to load, and rarely needed

    return os.path.isdir(folder) and shutil.disk_usage(folder).free < _LITTLE_ROOM_BYTES


def nul_separated(paths: list[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def operation_in_progress(git: Git) -> str:
    """A phrase such as "a merge is in progress"; nothing if no operation is."""
    git_dir = git("rev-parse", "--absolute-git-dir")
    for name, reason in _IN_PROGRESS.items():
        if os.path.exists(os.path.join(git_dir, name)):
            return reason
    for name, reason in _REFS_IN_PROGRESS.items():
        if git.resolve(name):
            return reason
    return ""
