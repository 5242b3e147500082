"""Closing an issue once its base branch holds its work, however it was merged.

The first test is whether merging the issue's branch would leave the base as it is. That holds
after a merge, a squash and a rebase alike. It also holds for a branch with no work on it, so a
second test looks for work of the branch's own that the base has kept.
"""

from __future__ import annotations

import time
from typing import NamedTuple

from ...core import clock
from ...core.git import Git
from ..briefing import deliverable_paths
from ..store import branches, epics, registry, roles, store, transitions
from ..store.checklist import Certificate
from ..store.hand_ins import HandIn
from ..store.model import CLOSED, OPEN, REVIEW, Issue
from ..store.repo import Repo
from ..store.store import Draft, Snapshot
from ..worktrees import removal
from ..worktrees.removal import Removal


class Merged(NamedTuple):
    issue: Issue
    # None if the issue had no worktree.
    removal: Removal | None


class _Candidate(NamedTuple):
    """An issue that may have been merged."""

    issue: Issue
    tip: str
    base: str
    base_tip: str


def notice(repo: Repo, snapshot: Snapshot, tips: dict[str, str]) -> list[Merged]:
    """Close, certify and clean up each issue that has been merged. `tips` has the tip of every local branch."""
    candidates = _candidates(repo, snapshot, tips)
    merged = []
    adding_nothing = branches.adding_nothing(repo, [(each.base_tip, each.tip) for each in candidates])
    for candidate in candidates:
        if (candidate.base_tip, candidate.tip) not in adding_nothing or not _base_has_its_work(repo, candidate):
            continue
        if _is_only_a_design(repo, candidate):
            _pass_design_on(repo, candidate)
        else:
            merged.append(_close(repo, candidate))
    if epics.is_due(snapshot):
        epics.settle_now(repo)
    return merged


def in_words(issue: Issue) -> str:
    """What to say of an issue whose work has just been merged, after its number."""
    if issue.status == CLOSED:
        return "is merged, and now closed."
    if issue.type == "epic":
        return "is merged, and stays open until its children are closed."
    return f"is merged, and stays open for its {issue.effective_role}."


def doubt(issue: Issue) -> str:
    """What to warn of when an issue has just been closed. Empty if all is well."""
    if issue.was_merged_though_rejected:
        return f"issue {issue.number} was merged although that work was rejected."
    gate = issue.certificate.gate if issue.certificate else None
    if gate and not gate.passed:
        return f"issue {issue.number} was merged although it fails its gate."
    return ""


def _candidates(repo: Repo, snapshot: Snapshot, tips: dict[str, str]) -> list[_Candidate]:
    candidates = []
    for issue in snapshot.all():
        tip = tips.get(issue.branch, "")
        if tip in ("", issue.start) or _is_outdated(issue, tip):  # it was deleted, or is worked on in another clone
            tip = issue.head
        if not tip or not _awaits_certificate(issue, tip):
            continue

        base = issue.base if issue.base in tips else repo.default_branch
        if base in tips:
            candidates.append(_Candidate(issue, tip, base, tips[base]))
    return candidates


def _is_outdated(issue: Issue, tip: str) -> bool:
    return any(hand_in.commit == tip for hand_in in issue.hand_ins[:-1]) and tip != issue.hand_ins[-1].commit


def _awaits_certificate(issue: Issue, tip: str) -> bool:
    if _is_certified(issue, tip):
        return False  # an issue that was reopened after its merge must stay open
    if issue.status != CLOSED or issue.is_dropped:
        return True
    # GitHub closes an issue itself when its pull request is merged, but that leaves it without a certificate.
    return bool(issue.github and issue.github.pull_request)


def _is_certified(issue: Issue, tip: str) -> bool:
    return issue.certificate is not None and issue.certificate.commit == tip


def _base_has_its_work(repo: Repo, candidate: _Candidate) -> bool:
    """False for a branch that is empty, was reset to the base or only took in other work."""
    git = repo.git
    issue = candidate.issue
    tip = candidate.tip

    fork = git.ask("merge-base", candidate.base_tip, tip)
    if not fork:
        return False
    is_ahead = fork != tip
    if is_ahead and git.succeeds("diff", "--quiet", fork, tip):
        return False

    first = branches.start_in(repo, issue, tip)
    if not first:  # the branch was made by hand, so nothing marks where its work starts
        if is_ahead:
            return True
        return bool(issue.head) and git.is_ancestor(issue.head, tip)

    own_files = _own_files(git, candidate, first)
    changed_in_base = _changed_files(git, "diff", f"{first}^", candidate.base_tip)
    if own_files.isdisjoint(changed_in_base):  # there was no work, or it was reverted
        return False
    return not _was_discarded(repo, candidate)


def _is_only_a_design(repo: Repo, candidate: _Candidate) -> bool:
    """Whether all that was merged is the design, for an issue whose engineer has yet to hand it in."""
    issue = candidate.issue
    is_handed_in = issue.status == REVIEW and not roles.after(issue, issue.effective_role)
    if is_handed_in or not roles.is_built_after_a_design(issue):
        return False
    if candidate.tip == roles.design_of(issue):
        return True
    first = branches.start_in(repo, issue, candidate.tip)
    own_files = _own_files(repo.git, candidate, first) if first else set()
    return bool(own_files) and not any(map(deliverable_paths.is_code, own_files))


def _pass_design_on(repo: Repo, candidate: _Candidate) -> None:
    def edit(draft: Draft) -> None:
        latest = draft.same(candidate.issue)
        role = latest.effective_role
        next_role = roles.after(latest, role)
        was_passed_on = latest.hand_in_of(candidate.tip) is not None and latest.status == OPEN
        if next_role and latest.status in (OPEN, REVIEW) and not was_passed_on:
            transitions.apply(latest, transitions.PART_MERGED, next_role)
            latest.add_hand_in(HandIn(role=role, commit=candidate.tip))
            draft.put(latest, "pass on", role=role, commit=candidate.tip, to=next_role)

    store.change(repo, edit)


def _own_files(git: Git, candidate: _Candidate, first: str) -> set[str]:
    """The files that the branch's own commits change, from its `first` commit on."""
    found = _changed_files(git, "diff", f"{first}^", first)
    found |= _changed_files(git, "log", "--format=", "--ancestry-path", f"{first}..{candidate.tip}")

    # If it was handed in as it is, then whatever it took in counts as its work.
    is_handed_in = candidate.issue.status == REVIEW and candidate.issue.head == candidate.tip
    if not found and is_handed_in:
        return _changed_files(git, "diff", f"{first}^", candidate.tip)
    return found


def _changed_files(git: Git, command: str, *arguments: str) -> set[str]:
    listing = git(command, "--name-only", "--no-renames", "-z", *arguments, "--")
    return {name for name in listing.split("\0") if name}


def _was_discarded(repo: Repo, candidate: _Candidate) -> bool:
    """Whether the merge that took the branch in kept nothing of it, as `merge -s ours` does."""
    span = f"{candidate.tip}..{candidate.base_tip}"
    descendants = repo.git("rev-list", "--parents", "--ancestry-path", "--topo-order", span).splitlines()
    if not descendants:
        return False

    merge, first_parent, *other_parents = descendants[-1].split()
    if candidate.tip not in other_parents:
        return False
    changed_nothing = repo.git.succeeds("diff", "--quiet", first_parent, merge)
    return changed_nothing and branches.adds_to(repo, candidate.tip, first_parent)


def _merge_time(git: Git, candidate: _Candidate) -> str:
    """The earliest that the base is known to have held the work. The merge may be noticed days later."""
    log = ("log", "--no-show-signature", "--format=%H %ct")
    span = f"{candidate.tip}..{candidate.base_tip}"
    on_base = set(git(*log, "--first-parent", span, "--").splitlines())
    with_the_work = set(git(*log, "--ancestry-path", span, "--").splitlines())
    times = [float(line.split()[1]) for line in on_base & with_the_work]

    was_squashed = not times and candidate.tip != candidate.base_tip
    if was_squashed:
        times.append(float(git("log", "--no-show-signature", "--format=%ct", "-1", candidate.base_tip, "--")))
    return clock.stamp(min([time.time(), *times]))


def _close(repo: Repo, candidate: _Candidate) -> Merged:
    merged_trees = {repo.git.resolve(f"{commit}^{{tree}}") for commit in (candidate.tip, candidate.base_tip)}
    merged_at = _merge_time(repo.git, candidate)
    closed = store.change(repo, lambda draft: _certify(draft, candidate, merged_trees, merged_at))

    worktree = registry.read(repo).of(closed.uid)
    if worktree is None:
        return Merged(closed, None)
    return Merged(closed, removal.remove(repo, closed, worktree))


def _certify(draft: Draft, candidate: _Candidate, merged_trees: set[str], merged_at: str) -> Issue:
    """Give the issue a certificate. That holds its last gate only if the gate judged the files that were merged."""
    latest = draft.same(candidate.issue)
    if _is_certified(latest, candidate.tip):
        return latest

    certificate = Certificate(uid=latest.uid, commit=candidate.tip, base=candidate.base, base_commit=candidate.base_tip)
    if latest.gate and latest.gate.tree in merged_trees:
        certificate.gate = latest.gate

    latest.certificate = certificate
    if latest.type == "epic" and latest.status != CLOSED:
        epics.after_merge(draft, latest)
    else:
        transitions.close(latest, is_done=True)
    draft.put(
        latest,
        "merge",
        commit=candidate.tip,
        base=candidate.base,
        role=latest.effective_role,
        merged_at=merged_at,
    )
    epics.settle_after(draft, latest)
    return latest
