"""A whole sync: the git remote's store, the issue branches, and GitHub unless the mode is local."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from ...core.errors import Error, describe
from ..sharing import branch_sync, exchange, remote
from ..sharing.outcome import Outcome
from ..store import epics, notes, store
from ..store.repo import Repo

Say = Callable[[str], None]

_LOCK_SECONDS = 3600


def run(
    repo: Repo,
    outcome: Outcome,
    say: Say,
    *,
    pull: bool = True,
    push: bool = True,
    branches: bool = True,
    everything: bool = False,
) -> None:
    """Fills in `outcome` as it goes, so that the caller can report it even if this raises."""
    if not has_somewhere_to_sync(repo):
        raise Error("There is no git remote to sync with.", "git remote add origin URL")

    # Leases need the sync lock, so each step takes it by itself. It is not held while GitHub or the pre-push gate works.
    with _lock_if_github(repo):
        listing = _pull_store(repo, outcome, pull, push)
        try:
            if uses_github(repo):
                from ..github import syncing  # slow to import, and local mode never needs it

                syncing.run(repo, outcome, say, pull=pull, push=push, everything=everything)
            if (outcome.pulled or outcome.github_pulled) and not outcome.dry_run:
                epics.settle_now(repo)  # two clones may each have closed one of an epic's last children
        finally:  # a failure of GitHub's does not hold up the git remote
            if push:
                _push_store(repo, outcome, pull)

    if repo.remote and branches:
        branch_sync.sync(repo, listing.branches, outcome, pull=pull, push=push, everything=everything)
    if outcome.pulled or outcome.branches_pulled or outcome.renumbered:
        notes.refresh(repo)


def after_change(repo: Repo, say: Say) -> Outcome:
    """The sync that follows another command. That command's work stands even if this fails, or has nowhere to sync."""
    outcome = Outcome()
    try:
        if has_somewhere_to_sync(repo):
            run(repo, outcome, say, branches=False)
    except (Error, OSError) as error:
        outcome.problems.append(f"this is saved here, but not synced: {describe(error)}")

    for remark in outcome.remarks():
        say(remark)
    return outcome


def uses_github(repo: Repo) -> bool:
    return bool(repo.settings["mode"] != "local")


def has_somewhere_to_sync(repo: Repo) -> bool:
    return bool(repo.remote) or uses_github(repo)


def _lock_if_github(repo: Repo) -> AbstractContextManager[object]:
    if uses_github(repo):
        return repo.lock("github", _LOCK_SECONDS)
    return nullcontext()


def _pull_store(repo: Repo, outcome: Outcome, pull: bool, push: bool) -> remote.Listing:
    """Pull the store, or preview the sync in a dry run. Returns what the git remote has."""
    with repo.lock("sync", _LOCK_SECONDS):
        if repo.remote:
            listing = remote.look(repo, "issue-*", "epic-*")
        else:
            listing = remote.Listing("", {})

        if outcome.dry_run:
            if repo.remote:
                exchange.preview(repo, listing.store, outcome, pull, push)
        elif pull or uses_github(repo):  # even a push must know if another clone has put an issue on GitHub
            exchange.pull(repo, listing.store, outcome)
    return listing


def _push_store(repo: Repo, outcome: Outcome, pull: bool) -> None:
    if not repo.remote or outcome.dry_run:
        return
    with repo.lock("sync", _LOCK_SECONDS):
        remote_tip = repo.git.resolve(store.REMOTE_REF)
        exchange.push(repo, remote_tip, outcome, pulling=pull or uses_github(repo))
