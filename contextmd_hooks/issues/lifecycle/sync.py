"""A whole sync: the git remote's store, the issue branches, and GitHub unless the mode is local."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext

from ...core.errors import Error, describe
from ..sharing import branch_sync, exchange, remote
from ..sharing.outcome import Outcome
from ..store import notes, store
from ..store.repo import Repo

Say = Callable[[str], None]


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
    with_github = repo.settings["mode"] != "local"
    if not repo.remote and not with_github:
        raise Error("There is no git remote to sync with.", "git remote add origin URL")
    # Leases need the sync lock, so it is not held while GitHub or the pre-push gate takes its time.
    with repo.lock("github", 3600) if with_github else nullcontext():
        with repo.lock("sync", 3600):
            theirs = remote.look(repo, "issue-*", "epic-*") if repo.remote else remote.Listing("", {})
            if outcome.dry_run and repo.remote:
                exchange.preview(repo, theirs.store, outcome, pull, push)
            elif not outcome.dry_run and (pull or with_github):  # another clone may have put an issue on GitHub
                exchange.pull(repo, theirs.store, outcome)
        try:
            if with_github:
                from ..github import syncing

                syncing.run(repo, outcome, say, pull=pull, push=push, everything=everything)
        finally:  # a failure of GitHub's does not hold up the git remote
            if repo.remote and push and not outcome.dry_run:
                with repo.lock("sync", 3600):
                    exchange.push(repo, repo.git.resolve(store.REMOTE_REF), outcome, pulling=pull or with_github)
    if repo.remote and branches:
        branch_sync.sync(repo, theirs.branches, outcome, pull=pull, push=push, everything=everything)
    if outcome.pulled or outcome.branches_pulled or outcome.renumbered:
        notes.refresh(repo)


def after_change(repo: Repo, say: Say) -> Outcome:
    """The sync that follows another command, whose own work stands even if this fails or there is nowhere to sync with."""
    outcome = Outcome()
    try:
        if repo.remote or repo.settings["mode"] != "local":
            run(repo, outcome, say, branches=False)
    except (Error, OSError) as error:
        outcome.problems.append(f"this is saved here, but not synced: {describe(error)}")
    for remark in outcome.remarks():
        say(remark)
    return outcome
