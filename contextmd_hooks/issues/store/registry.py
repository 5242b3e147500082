"""`.agent-context/state.json` in the main checkout: the worktrees that were made for issues."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

import orjson
from pydantic import Field, ValidationError

from ...core import clock, fastjson, files, paths
from ...core.errors import Error
from .model import Stored
from .repo import Repo


class Worktree(Stored):
    issue: int
    uid: str
    branch: str
    base: str
    path: str
    role: str
    slot: int
    created_at: str = Field(default_factory=clock.stamp)


class Registry(Stored):
    version: int = 1
    mode: str = "local"
    worktrees: list[Worktree] = []

    def of(self, uid: str) -> Worktree | None:
        return next((worktree for worktree in self.worktrees if worktree.uid == uid), None)


def _path(repo: Repo) -> str:
    return os.path.join(repo.root, paths.AGENT_CONTEXT, "state.json")


def read(repo: Repo) -> Registry:
    data = files.read_bytes(_path(repo))
    try:
        fields = {} if data is None else orjson.loads(data)
        if fastjson.count(fastjson.mapping(fields).get("version")) > 1:
            raise Error(f"{_path(repo)} was written by a newer contextmd.", "Update the plugin.")
        return Registry.model_validate(fields)
    except (orjson.JSONDecodeError, ValidationError):
        aside = f"{_path(repo)}.corrupt-{time.time_ns()}"
        os.rename(_path(repo), aside)
        raise Error(f"{_path(repo)} was corrupt. It is kept as {aside}.", "context-md subagent recover") from None


@contextmanager
def editing(repo: Repo) -> Iterator[Registry]:
    """Also serialises `git worktree add` and `remove`, which trip over each other."""
    with repo.lock("worktrees"):
        registry = read(repo)
        yield registry
        registry.mode = repo.settings["mode"]
        paths.agent_context(repo.root)
        files.write_atomic(_path(repo), fastjson.pretty(registry.model_dump()))
