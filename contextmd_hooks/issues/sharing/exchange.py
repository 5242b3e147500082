"""Pulling and pushing the store. A push is never forced, so of two that race, one is refused and tries again."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from ...core.errors import Error
from ..store import store
from ..store.repo import Repo
from ..store.store import REF, Draft, Snapshot
from . import combining, remote, renumbering
from .outcome import Outcome

_SCRATCH = "refs/context/outgoing"
_TRIES = 200
T = TypeVar("T")


def _base(repo: Repo, ours: str, theirs: str) -> str:
    return ours if ours == theirs else repo.git.ask("merge-base", ours, theirs) if ours and theirs else ""


def _changes(repo: Repo, base: str, tip: str) -> list[int]:
    return combining.changed(Snapshot(repo, tip), Snapshot(repo, base)) if tip and tip != base else []


def _joined(repo: Repo, ours: str, theirs: str, outcome: Outcome) -> str:
    """A commit that holds both."""
    base = _base(repo, ours, theirs)
    if base in (ours, theirs):  # also when one of them does not exist
        return theirs if base == ours else ours
    return _written(combining.combine(repo, base, ours, theirs, outcome), merge=ours)


def _written(draft: Draft, merge: str = "") -> str:
    """A draft as a commit, which is not yet the store's. The second try follows the clearing of a stale lock."""
    if not (draft.commit(_SCRATCH, merge) or draft.commit(_SCRATCH, merge)):
        raise Error(f"{_SCRATCH} is locked by another git process.", "Try again.")
    return draft.repo.git.resolve(_SCRATCH)


def preview(repo: Repo, theirs: str, outcome: Outcome, pull: bool, push: bool) -> None:
    ours = repo.git.resolve(REF)
    base = _base(repo, ours, theirs)
    outcome.pulled += _changes(repo, base, theirs) if pull else []
    outcome.pushed += _changes(repo, base, ours) if push else []
    if base not in (ours, theirs):
        draft = combining.combine(repo, base, ours, theirs, outcome)
        outcome.renumbered += renumbering.listed(renumbering.between(Snapshot(repo, ours), draft))


def pull(repo: Repo, theirs: str, outcome: Outcome) -> None:
    """Take in a fetched store. The caller holds the sync lock."""
    with repo.lock("store"):
        ours = repo.git.resolve(REF)
        if (joined := _joined(repo, ours, theirs, outcome)) != ours:
            arrived = _changes(repo, ours, joined)
            Snapshot(repo, joined).load(arrived)  # what this version cannot read must not replace what it can
            outcome.pulled = sorted({*outcome.pulled, *_changes(repo, _base(repo, ours, theirs), theirs)})
            renumbering.expect(repo, ours)
            store.advance(repo, ours, joined)
    outcome.renumbered += renumbering.follow(repo)


def push(repo: Repo, theirs: str, outcome: Outcome, pulling: bool) -> None:
    """Publish our changes. Without `pulling`, any merge that this needs is made only on the remote."""
    rounds = _Rounds(repo)
    for latest in rounds.starting_at(theirs):
        attempt = Outcome()
        if pulling:
            pull(repo, latest, outcome)
        joined = _joined(repo, repo.git.resolve(REF), latest, attempt)
        if joined == latest or rounds.publish(joined):
            outcome.pushed = _changes(repo, latest, joined)
            outcome.conflicts += attempt.conflicts
            return


def change(repo: Repo, edit: Callable[[Draft], T], outcome: Outcome | None = None) -> T:
    """Like `store.change`, but the change counts only once the remote has accepted it."""
    if not repo.remote:
        return store.change(repo, edit)
    outcome, rounds = outcome or Outcome(), _Rounds(repo)
    with repo.lock("sync", 3600):
        for latest in rounds.starting_at(remote.look(repo).store):
            pull(repo, latest, outcome)
            draft = Draft(repo, repo.git.resolve(REF))
            result = edit(draft)
            if not draft.changed:
                break
            if rounds.publish(commit := _written(draft)):
                pull(repo, commit, Outcome())
                break
    return result


class _Rounds:
    """Tries at a push. Losing a race is worth another; being refused with the remote unmoved soon is not."""

    def __init__(self, repo: Repo) -> None:
        self._repo, self._tip, self._refusals = repo, "", 0

    def starting_at(self, tip: str) -> Iterator[str]:
        self._tip = tip
        for _ in range(_TRIES):
            yield self._tip
        raise Error(f"The issue store on {self._repo.remote} kept changing, so nothing was pushed.", "Try again.")

    def publish(self, commit: str) -> bool:
        if not (refusal := remote.push_store(self._repo, commit)):
            return True
        time.sleep(random.uniform(0, 0.3))
        before, self._tip = self._tip, remote.look(self._repo).store
        if self._tip and self._repo.git.is_ancestor(commit, self._tip):
            return True  # it arrived, and only the answer was lost
        self._refusals = self._refusals + 1 if before == self._tip else 0
        if self._refusals >= 3:
            raise Error(
                f"{self._repo.remote} refused the issue store: {refusal}",
                "Your changes are kept here. To keep issues in this clone alone: context-md config issues.remote none",
            )
        return False
