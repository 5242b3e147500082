"""`.agent-context/state.json` in the main checkout: the worktrees that were made for issues."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

import orjson
from pydantic import Field, ValidationError

from ...core import clock, fastjson, files, paths
from ...core.errors import Error, NewerFormat
from .repo import Repo
from .stored import Stored

_VERSION = 1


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
    version: int = _VERSION
    mode: str = "local"
    worktrees: list[Worktree] = []

    def of(self, uid: str) -> Worktree | None:
        for worktree in self.worktrees:
            if worktree.uid == uid:
                return worktree
        return None


def files_of(number: int) -> list[str]:
    """The names of the other files that an issue can have in `.agent-context/`."""
    return [f"context-{number}.md", f"plan-{number}.md", f"analysis-{number}.json"]


def _path(repo: Repo) -> str:
    return os.path.join(repo.root, paths.AGENT_CONTEXT, "state.json")


def read(repo: Repo) -> Registry:
    path = _path(repo)
    data = files.read_bytes(path)
    if data is None:
        return Registry()
    try:
        fields = orjson.loads(data)
        version = fastjson.count(fastjson.mapping(fields).get("version"))
        if version > _VERSION:
            raise NewerFormat(path)
        return Registry.model_validate(fields)
    except (orjson.JSONDecodeError, ValidationError):
        aside = f"{path}.corrupt-{time.time_ns()}"
        os.rename(path, aside)
        raise Error(f"{path} was corrupt. It is kept as {aside}.", "context-md subagent recover") from None


@contextmanager
def editing(repo: Repo) -> Iterator[Registry]:
    """The registry, locked and then saved. The lock also keeps `git worktree add` and `remove` apart, as they race."""
    with repo.lock("worktrees"):
        registry = read(repo)
        yield registry
        registry.mode = repo.settings["mode"]
        paths.agent_context(repo.root)
        files.write_atomic(_path(repo), fastjson.pretty(registry.model_dump()))
