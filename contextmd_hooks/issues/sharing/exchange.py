"""Pulling and pushing the store. A push is never forced, so of two that race, one is refused and tries again."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import TypeVar

from ...core.errors import Error
from ..store import store
from ..store.repo import Repo
from ..store.store import REF, Draft, Snapshot
from . import combining, remote, renumbering
from .outcome import Outcome

# Where a commit is written before it becomes the store's.
_SCRATCH_REF = "refs/context/outgoing"
_SYNC_LOCK_TIMEOUT = 3600
_MAX_PUSHES = 200
_MAX_REFUSALS = 3
_MAX_PAUSE_SECONDS = 0.3
T = TypeVar("T")


def sync_lock(repo: Repo) -> AbstractContextManager[None]:
    return repo.lock("sync", _SYNC_LOCK_TIMEOUT)


def _merge_base(repo: Repo, ours: str, theirs: str) -> str:
    if ours == theirs:
        return ours
    if not ours or not theirs:
        return ""
    return repo.git.ask("merge-base", ours, theirs)


def _changes(repo: Repo, base: str, tip: str) -> list[int]:
    """The numbers of the issues that changed from `base` to `tip`."""
    if not tip or tip == base:
        return []
    return combining.changed(Snapshot(repo, tip), Snapshot(repo, base))


def _join(repo: Repo, ours: str, theirs: str, outcome: Outcome) -> str:
    """A commit that holds both stores. One that does not exist is "", and so equal to their base."""
    base = _merge_base(repo, ours, theirs)
    if base == ours:
        return theirs
    if base == theirs:
        return ours
    draft = combining.combine(repo, base, ours, theirs, outcome)
    return _write_scratch(draft, merge=ours)


def _write_scratch(draft: Draft, merge: str = "") -> str:
    """Write a draft as a commit, without moving the store to it."""
    for _ in range(2):  # the first try may only clear a stale lock
        if draft.commit(_SCRATCH_REF, merge):
            return draft.repo.git.resolve(_SCRATCH_REF)
    raise Error(f"{_SCRATCH_REF} is locked by another git process.", "Try again.")


def preview(repo: Repo, theirs: str, outcome: Outcome, pull: bool, push: bool) -> None:
    """Fill in `outcome` for a dry run."""
    ours = repo.git.resolve(REF)
    base = _merge_base(repo, ours, theirs)
    if pull:
        outcome.pulled += _changes(repo, base, theirs)
    if push:
        outcome.pushed += _changes(repo, base, ours)
    if base not in (ours, theirs):
        draft = combining.combine(repo, base, ours, theirs, outcome)
        outcome.renumbered += renumbering.between(Snapshot(repo, ours), draft)


def pull(repo: Repo, theirs: str, outcome: Outcome) -> None:
    """Take in a fetched store. The caller holds the sync lock."""
    with repo.lock("store"):
        ours = repo.git.resolve(REF)
        joined = _join(repo, ours, theirs, outcome)
        if joined != ours:
            # Reading them raises if one is corrupt or from a newer version, before it can replace a readable copy.
            arrived = _changes(repo, ours, joined)
            Snapshot(repo, joined).load(arrived)
            pulled = _changes(repo, _merge_base(repo, ours, theirs), theirs)
            outcome.pulled = sorted({*outcome.pulled, *pulled})
            renumbering.remember_tip(repo, ours)
            store.advance(repo, ours, joined)
    outcome.renumbered += renumbering.update_clone(repo)


def push(repo: Repo, theirs: str, outcome: Outcome, pulling: bool) -> None:
    """Publish our changes. Without `pulling`, any merge that this needs is made only on the remote."""
    pusher = _Pusher(repo, theirs)
    for latest in pusher.tries():
        if pulling:
            pull(repo, latest, outcome)
        attempt = Outcome()  # the conflicts of a merge count only if it is pushed
        joined = _join(repo, repo.git.resolve(REF), latest, attempt)
        if joined == latest or pusher.push(joined):
            outcome.pushed = _changes(repo, latest, joined)
            outcome.conflicts += attempt.conflicts
            return


def change(repo: Repo, edit: Callable[[Draft], T], outcome: Outcome | None = None) -> T:
    """Like `store.change`, but the change counts only once the remote has accepted it."""
    if not repo.remote:
        return store.change(repo, edit)
    outcome = outcome or Outcome()
    with sync_lock(repo):
        pusher = _Pusher(repo, remote.look(repo).store)
        for latest in pusher.tries():
            pull(repo, latest, outcome)
            draft = Draft(repo, repo.git.resolve(REF))
            result = edit(draft)
            if not draft.changed:
                break
            commit = _write_scratch(draft)
            if pusher.push(commit):
                pull(repo, commit, Outcome())
                break
    return result


class _Pusher:
    """Repeated tries at pushing the store.

    If the remote has moved after a refusal, a race was lost, and many more tries are allowed.
    If it has not, the remote does not want the push, and a few such refusals in a row are an error.
    """

    def __init__(self, repo: Repo, remote_tip: str) -> None:
        self._repo = repo
        self._remote_tip = remote_tip
        self._refusals = 0

    def tries(self) -> Iterator[str]:
        """The remote's latest tip, once for each try."""
        for _ in range(_MAX_PUSHES):
            yield self._remote_tip
        raise Error(f"The issue store on {self._repo.remote} kept changing, so nothing was pushed.", "Try again.")

    def push(self, commit: str) -> bool:
        """Whether the remote now has the commit."""
        refusal = remote.push_store(self._repo, commit)
        if not refusal:
            return True
        time.sleep(random.uniform(0, _MAX_PAUSE_SECONDS))  # so that racing clones do not collide again
        previous_tip = self._remote_tip
        self._remote_tip = remote.look(self._repo).store
        if self._remote_tip and self._repo.git.is_ancestor(commit, self._remote_tip):
            return True  # it arrived, and only the answer was lost
        if self._remote_tip != previous_tip:
            self._refusals = 0
            return False
        self._refusals += 1
        if self._refusals >= _MAX_REFUSALS:
            raise Error(
                f"{self._repo.remote} refused the issue store: {refusal}",
                "Your changes are kept here. To keep issues in this clone alone: context-md config issues.remote none",
            )
        return False
