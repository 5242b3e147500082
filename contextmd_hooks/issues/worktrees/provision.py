"""Making a worktree ready to work in: where it goes, its slot, its ignored files and its set-up."""

from __future__ import annotations

import glob
import itertools
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ...core import commands, files, paths, process_info
from ...core.errors import Error
from ...core.git import Git
from ...core.settings import Settings
from ..store import registry
from ..store.model import Issue
from ..store.repo import Repo

_SETUP_SECONDS = 1800
_GATE = re.compile(r"gate-(\d+)-(\d+)")


class SetupFailed(Error):
    def __init__(self, summary: str, output: str) -> None:
        super().__init__(f"{summary}\n{output}".strip(), "context-md config worktree.setup")
        self.summary, self.output = summary, output


def home(repo: Repo, settings: Settings) -> str:
    given = os.path.expanduser(settings["worktree.dir"]).replace("{repository}", os.path.basename(repo.root))
    return os.path.realpath(os.path.join(repo.root, given))


def free_slot(repo: Repo, known: registry.Registry) -> int:
    """The lowest number that no worktree and no running gate has. Call it with the registry locked."""
    taken = {worktree.slot for worktree in known.worktrees}
    for folder in repo.checkouts():
        if gate := _GATE.fullmatch(os.path.basename(folder)):
            if process_info.alive(int(gate[2])):
                taken.add(int(gate[1]))
            elif os.path.exists(os.path.join(folder, paths.AGENT_CONTEXT, "gate")) or not os.path.exists(folder):
                _discard(repo, folder)  # its gate was killed
    return next(slot for slot in itertools.count(1) if slot not in taken)


def environment(env: dict[str, str], issue: Issue, slot: int) -> dict[str, str]:
    return env | {"CONTEXTMD_SLOT": str(slot), "CONTEXTMD_ISSUE": str(issue.number)}


def add_worktree(repo: Repo, folder: str, *arguments: str) -> None:
    if paths.inside(folder, repo.root):
        exclude(repo, "/" + os.path.relpath(os.path.dirname(folder), repo.root).replace(os.sep, "/") + "/")
    Git(repo.root, timeout=_SETUP_SECONDS)("worktree", "add", "--quiet", *arguments[:-1], folder, arguments[-1])


def exclude(repo: Repo, pattern: str) -> None:
    """Ignore something in this clone only."""
    path = os.path.join(repo.common, "info", "exclude")
    before = files.read_bytes(path) or b""
    if os.fsencode(pattern) not in before.splitlines():
        os.makedirs(os.path.dirname(path), exist_ok=True)
        files.write_atomic(path, before + b"\n" * (before[-1:] not in b"\n") + os.fsencode(pattern) + b"\n")


@contextmanager
def temporary(repo: Repo, settings: Settings, commit: str) -> Iterator[tuple[str, int]]:
    """A worktree of exactly `commit`, for a gate, and its slot."""
    with registry.editing(repo) as known:
        slot = free_slot(repo, known)
        folder = os.path.join(home(repo, settings), f"gate-{slot}-{os.getpid()}")
        add_worktree(repo, folder, "--detach", commit)
        files.write_atomic(os.path.join(paths.agent_context(folder), "gate"), b"")
    try:
        yield folder, slot
    finally:
        with repo.lock("worktrees"):
            _discard(repo, folder)


def _discard(repo: Repo, folder: str) -> None:
    if not repo.git.succeeds("worktree", "remove", "--force", "--force", folder):
        shutil.rmtree(folder, ignore_errors=True)


def prepare(repo: Repo, settings: Settings, folder: str, env: dict[str, str]) -> None:
    for pattern in settings["worktree.copy"]:
        for source in glob.glob(os.path.join(glob.escape(repo.root), pattern.rstrip("/")), recursive=True):
            name = os.path.relpath(source, repo.root)
            target = os.path.join(folder, name)
            # Only ignored files: any other would make the worktree dirty, and could be committed.
            if not repo.git.succeeds("check-ignore", "--quiet", "--", name) or os.path.lexists(target):
                continue
            if not paths.inside(os.path.dirname(target), folder):
                continue  # the branch has put a link in the way
            os.makedirs(os.path.dirname(target), exist_ok=True)
            if os.path.isdir(source):
                shutil.copytree(source, target, symlinks=True)
            elif os.path.isfile(source):
                shutil.copy2(source, target)
    if command := settings["worktree.setup"].strip():
        result = commands.run(command, folder, time.monotonic() + _SETUP_SECONDS, env)
        if result.code != 0:
            ending = "ran out of time" if result.code is None else f"exited {result.code}"
            raise SetupFailed(f"worktree.setup {ending}", result.output[-2000:])
