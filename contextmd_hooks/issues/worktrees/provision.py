"""Making a worktree ready to work in: where it goes, its slot, its submodules, its ignored files and its set-up."""

from __future__ import annotations

import glob
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ...checks import output
from ...core import commands, files, paths, process_info
from ...core.errors import Error
from ...core.git import Git
from ...core.settings import Settings
from ..store import registry
from ..store.model import Issue
from ..store.repo import Repo
from . import submodules

_SETUP_SECONDS = 1800
_GATE_FOLDER = re.compile(r"gate-(?P<slot>\d+)-(?P<pid>\d+)")
# A file in a gate's `.agent-context/`. It tells that worktree from one of the user's with a name of the same form.
_GATE_MARKER = "gate"


class SetupFailed(Error):
    def __init__(self, summary: str, output: str) -> None:
        super().__init__(f"{summary}\n{output}".strip(), "context-md config worktree.setup")
        self.summary = summary
        self.output = output


class GateWorktree(NamedTuple):
    folder: str
    slot: int


def parent_folder(repo: Repo, settings: Settings) -> str:
    """The folder that worktrees are made in."""
    folder = os.path.expanduser(settings["worktree.dir"])
    folder = folder.replace("{repository}", os.path.basename(repo.root))
    return os.path.realpath(os.path.join(repo.root, folder))


def free_slot(repo: Repo, known: registry.Registry) -> int:
    """The lowest number that no worktree and no running gate has. Call it with the registry locked.

    It also discards the worktrees of gates that were killed.
    """
    taken = {worktree.slot for worktree in known.worktrees}
    for folder in repo.checkouts():
        gate = _GATE_FOLDER.fullmatch(os.path.basename(folder))
        if not gate:
            continue
        if process_info.alive(int(gate["pid"])):
            taken.add(int(gate["slot"]))
        elif _has_gate_marker(folder) or not os.path.exists(folder):
            _discard(repo, folder)

    slot = 1
    while slot in taken:
        slot += 1
    return slot


def _has_gate_marker(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, paths.AGENT_CONTEXT, _GATE_MARKER))


def environment(env: dict[str, str], issue: Issue, slot: int) -> dict[str, str]:
    return env | {"CONTEXTMD_SLOT": str(slot), "CONTEXTMD_ISSUE": str(issue.number)}


def add_worktree(repo: Repo, folder: str, revision: str, *, detach: bool = False) -> None:
    if paths.inside(folder, repo.root):
        parent = os.path.relpath(os.path.dirname(folder), repo.root).replace(os.sep, "/")
        exclude(repo, f"/{parent}/")

    options = ["--detach"] if detach else []
    git = Git(repo.root, timeout=_SETUP_SECONDS)
    git("worktree", "add", "--quiet", *options, folder, revision)


def exclude(repo: Repo, pattern: str) -> None:
    """Ignore something in this clone only."""
    path = os.path.join(repo.common, "info", "exclude")
    content = files.read_bytes(path) or b""
    line = os.fsencode(pattern)
    if line in content.splitlines():
        return

    if content and not content.endswith(b"\n"):
        content += b"\n"
    os.makedirs(os.path.dirname(path), exist_ok=True)
    files.write_atomic(path, content + line + b"\n")


@contextmanager
def temporary(repo: Repo, settings: Settings, commit: str) -> Iterator[GateWorktree]:
    """A worktree of exactly `commit`, for a gate."""
    with registry.editing(repo) as known:
        slot = free_slot(repo, known)
        folder = os.path.join(parent_folder(repo, settings), f"gate-{slot}-{os.getpid()}")
        add_worktree(repo, folder, commit, detach=True)
        files.write_atomic(os.path.join(paths.agent_context(folder), _GATE_MARKER), b"")
    try:
        yield GateWorktree(folder, slot)
    finally:
        with repo.lock("worktrees"):
            _discard(repo, folder)


def _discard(repo: Repo, folder: str) -> None:
    if not repo.git.succeeds("worktree", "remove", "--force", "--force", folder):
        shutil.rmtree(folder, ignore_errors=True)


def prepare(repo: Repo, settings: Settings, folder: str, env: dict[str, str]) -> None:
    """Check out the submodules, copy in the files of `worktree.copy`, then run `worktree.setup`."""
    submodules.check_out(repo, folder)
    for pattern in settings["worktree.copy"]:
        full_pattern = os.path.join(glob.escape(repo.root), pattern.rstrip("/"))
        for source in glob.glob(full_pattern, recursive=True):
            _copy_if_ignored(repo, source, folder)

    command = settings["worktree.setup"].strip()
    if command:
        _run_setup(command, folder, env)


def _copy_if_ignored(repo: Repo, source: str, folder: str) -> None:
    """Any other file would make the worktree dirty, and could be committed."""
    name = os.path.relpath(source, repo.root)
    target = os.path.join(folder, name)
    is_ignored = repo.git.succeeds("check-ignore", "--quiet", "--", name)
    if not is_ignored or os.path.lexists(target):
        return
    if not paths.inside(os.path.dirname(target), folder):
        return  # a link on the branch leads out of the worktree

    os.makedirs(os.path.dirname(target), exist_ok=True)
    if os.path.isdir(source):
        shutil.copytree(source, target, symlinks=True)
    elif os.path.isfile(source):
        shutil.copy2(source, target)


def _run_setup(command: str, folder: str, env: dict[str, str]) -> None:
    result = commands.run(command, folder, time.monotonic() + _SETUP_SECONDS, env)
    if result.code != 0:
        ending = "ran out of time" if result.code is None else f"exited {result.code}"
        raise SetupFailed(f"worktree.setup {ending}", output.excerpt(result.output))
