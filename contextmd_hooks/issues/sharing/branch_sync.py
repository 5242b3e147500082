"""Pulling and pushing issue branches. A branch only moves forward, unless no work of this clone's is lost otherwise."""

from __future__ import annotations

from ...core.errors import Error
from ..store import branches, store
from ..store.model import BRANCH, CLOSED, Issue
from ..store.repo import Repo
from . import claims, remote
from .branch_pair import BranchPair
from .outcome import Outcome


def sync(repo: Repo, theirs: dict[str, str], outcome: Outcome, *, pull: bool, push: bool, everything: bool) -> None:
    """Sync with `theirs`, the tips of the remote's issue branches.

    Without `everything`, the branches of closed issues and those with nothing on them yet are left alone.
    """
    for pair in _fetch_differing(repo, theirs, everything):
        if pair.ours in pair.empty_commits and pair.theirs in pair.empty_commits:
            continue
        if pair.can_pull():
            if pull:
                _pull(pair, outcome)
        elif everything or not pair.was_deleted_on_remote():
            _check_and_push(pair, outcome, push=push, everything=everything)


def _fetch_differing(repo: Repo, theirs: dict[str, str], everything: bool) -> list[BranchPair]:
    """The branches to sync, with the remote's commits fetched. It takes as many git processes for all as for one."""
    ours = _issue_branches(repo)
    names = _differing(ours, theirs)
    empty = branches.untouched(repo, _tips_of(names, ours))
    if not everything:
        names = [name for name in names if name in theirs or ours[name] not in empty]
    issues = _issues_of(repo, names, include_closed=everything)
    # A branch can have an issue's number in its name without being that issue's branch.
    issues = [issue for issue in issues if ours.get(issue.branch) != theirs.get(issue.branch)]

    on_remote = [issue.branch for issue in issues if issue.branch in theirs]
    remote.fetch_branches(repo, on_remote)
    empty |= branches.untouched(repo, _tips_of(on_remote, theirs))
    return [
        BranchPair(repo, issue, ours.get(issue.branch, ""), theirs.get(issue.branch, ""), empty) for issue in issues
    ]


def _issue_branches(repo: Repo) -> dict[str, str]:
    return {name: tip for name, tip in repo.branches().items() if BRANCH.match(name)}


def _differing(ours: dict[str, str], theirs: dict[str, str]) -> list[str]:
    return [name for name in ours | theirs if ours.get(name) != theirs.get(name)]


def _tips_of(names: list[str], tips: dict[str, str]) -> list[str]:
    return [tips[name] for name in names if name in tips]


def _issues_of(repo: Repo, names: list[str], include_closed: bool) -> list[Issue]:
    if not names:
        return []
    issues = store.read(repo).named_by(names)
    if include_closed:
        return issues
    return [issue for issue in issues if issue.status != CLOSED]


def _pull(pair: BranchPair, outcome: Outcome) -> None:
    refusal = ""
    if not outcome.dry_run:
        refusal = pair.pull()
    if refusal:
        _report(pair, refusal, outcome)
    else:
        outcome.branches_pulled.append(pair.name)


def _check_and_push(pair: BranchPair, outcome: Outcome, *, push: bool, everything: bool) -> None:
    """A branch that a person has to sort out is reported even by a sync that does not push."""
    disagreement = pair.why_not_push()
    if disagreement:
        _report(pair, disagreement, outcome)
        return
    worth_pushing = everything or pair.ours not in pair.empty_commits
    if push and worth_pushing:
        _push(pair, outcome)


def _push(pair: BranchPair, outcome: Outcome) -> None:
    refusal = _claimed_elsewhere(pair.repo, pair.issue)
    if not refusal and not outcome.dry_run:
        refusal = remote.push_branch(pair.repo, pair.name, pair.ours, replacing=pair.theirs)
    if refusal:
        _report(pair, refusal, outcome)
    else:
        outcome.branches_pushed.append(pair.name)


def _report(pair: BranchPair, refusal: str, outcome: Outcome) -> None:
    outcome.problems.append(f"{pair.name} was not synced: {refusal}")


def _claimed_elsewhere(repo: Repo, issue: Issue) -> str:
    """A refusal if another clone has claimed the issue, since a push of ours would make its push fail."""
    claim = issue.claim
    if claim is None or claim.clone == repo.clone_id or claims.is_dead(repo, claim):
        return ""
    return f"{claim.owner} has the issue, in another clone"


def pull_one(repo: Repo, issue: Issue) -> None:
    """Before work begins: take up whatever another clone has pushed for this issue."""
    theirs = remote.tip_of(repo, issue.branch)
    ours = repo.git.resolve(f"refs/heads/{issue.branch}")
    if not theirs or theirs == ours:
        return
    remote.fetch_branches(repo, [issue.branch])
    pair = BranchPair(repo, issue, ours, theirs, branches.untouched(repo, [ours]))
    if pair.can_pull():
        pair.pull()


def push_one(repo: Repo, issue: Issue, commit: str) -> None:
    """Push the commit that has passed the issue's gate."""
    theirs = remote.tip_of(repo, issue.branch)
    refusal = ""
    if theirs and theirs != commit:
        remote.fetch_branches(repo, [issue.branch])
        pair = BranchPair(repo, issue, commit, theirs, branches.untouched(repo, [theirs]))
        refusal = pair.why_not_push()
    if not refusal:
        refusal = remote.push_branch(repo, issue.branch, commit, replacing=theirs)
    if refusal:
        raise Error(
            f"The gate passed, but {issue.branch} could not be pushed: {refusal}",
            f"Nothing is lost. When that is mended: context-md subagent complete {issue.number}",
        )


def publish_handed_in(repo: Repo, issue: Issue) -> str:
    """Push completed work if the remote lacks its branch, as after a renumbering. Returns why not, or nothing."""
    if not repo.remote or remote.tip_of(repo, issue.branch):
        return ""
    if not issue.head or not repo.git.has_commit(issue.head):
        return f"{issue.branch} is not on {repo.remote}"
    return remote.push_branch(repo, issue.branch, issue.head)
