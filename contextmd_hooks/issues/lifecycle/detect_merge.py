"""Closing an issue once its base branch holds its work, however it was merged."""

from __future__ import annotations

import time

from ...core import clock
from ...core.git import Git
from ..store import branches, registry, store, tracker
from ..store.model import CLOSED, REVIEW, Certificate, Issue
from ..store.repo import Repo
from ..store.store import Draft, Snapshot
from ..worktrees import removal
from ..worktrees.removal import Removal


def notice(repo: Repo, snapshot: Snapshot, tips: dict[str, str]) -> list[tuple[Issue, Removal | None]]:
    """Close, certify and clean up each issue that has landed. `tips` is every local branch."""
    candidates = []
    for issue in snapshot.all():
        tip = tips.get(issue.branch, "")
        tip = issue.head if tip in ("", issue.start) else tip  # the branch may be deleted, or worked on elsewhere
        certified = issue.certificate and issue.certificate.commit == tip  # and since reopened
        # GitHub closes an issue itself when its pull request is merged, but that leaves it without a certificate.
        expected = issue.status != CLOSED or (issue.github and issue.github.pull_request)
        if expected and tip and not certified:
            base = issue.base if issue.base in tips else repo.default_branch
            candidates += [(issue, tip, base)] if base in tips else []
    unchanged = _merging_changes_nothing(repo.git, [(tips[base], tip) for _, tip, base in candidates])
    return [
        _close(repo, issue, tip, base, tips[base])
        for issue, tip, base in candidates
        if (tips[base], tip) in unchanged and _has_own_work(repo, issue, tip, tips[base])
    ]


def doubt(issue: Issue) -> str:
    """What to warn of when an issue has just been closed."""
    gate = issue.certificate and issue.certificate.gate
    return f"issue {issue.number} was merged although it fails its gate." if gate and not gate.passed else ""


def _merging_changes_nothing(git: Git, pairs: list[tuple[str, str]]) -> set[tuple[str, str]]:
    """Two git processes, however many pairs of base and tip there are."""
    if not pairs:
        return set()
    trees = git.trees(sorted({commit for pair in pairs for commit in pair}))
    pairs = [pair for pair in pairs if pair[1] in trees]
    asked = "".join(f"{base} {tip}\n" for base, tip in pairs).encode()
    options = ("--write-tree", "--stdin", "--no-messages", "--name-only", "--allow-unrelated-histories")
    # Each result is a status, a tree and any conflicted names, and ends with an empty field.
    results = git.run("merge-tree", *options, stdin=asked).stdout.decode(errors="replace").split("\0\0")
    return {pair for pair, result in zip(pairs, results) if result.split("\0") == ["1", trees[pair[0]]]}


def _has_own_work(repo: Repo, issue: Issue, tip: str, base_tip: str) -> bool:
    """A branch that is empty, was reset to the base or only took in other work also merges without a change."""
    git = repo.git
    fork = git.ask("merge-base", base_tip, tip)
    if not fork or (fork != tip and git.succeeds("diff", "--quiet", fork, tip)):
        return False
    first = branches.start_in(repo, issue, tip)
    if not first:  # a branch made by hand
        return fork != tip or (bool(issue.head) and git.is_ancestor(issue.head, tip))

    def names(command: str, *arguments: str) -> set[str]:
        return set(git(command, "--name-only", "--no-renames", "-z", *arguments, "--").split("\0")) - {""}

    own = names("diff", f"{first}^", first) | names("log", "--format=", "--ancestry-path", f"{first}..{tip}")
    if not own and issue.status == REVIEW and issue.head == tip:  # it was handed in as it is
        own = names("diff", f"{first}^", tip)
    reverted = not own & names("diff", f"{first}^", base_tip)
    return not reverted and not _was_discarded(repo, tip, base_tip)


def _was_discarded(repo: Repo, tip: str, base_tip: str) -> bool:
    """Whether the merge that took `tip` in kept nothing of it, as `merge -s ours` does."""
    taken_in = repo.git("rev-list", "--parents", "--ancestry-path", "--topo-order", f"{tip}..{base_tip}")
    merge, before, *others = taken_in.rpartition("\n")[2].split() or ("", "")
    return tip in others and repo.git.succeeds("diff", "--quiet", before, merge) and branches.adds_to(repo, tip, before)


def _merge_time(repo: Repo, tip: str, base_tip: str) -> str:
    """The earliest that the base is known to have held the work. It may be noticed days later."""
    span, log = f"{tip}..{base_tip}", ("log", "--no-show-signature", "--format=%H %ct")
    own, holding = (set(repo.git(*log, way, span, "--").splitlines()) for way in ("--first-parent", "--ancestry-path"))
    times = [line.split()[1] for line in own & holding]
    if not times and tip != base_tip:  # a squash
        times = [repo.git("log", "--no-show-signature", "--format=%ct", "-1", base_tip, "--")]
    return clock.stamp(min([time.time(), *map(float, times)]))


def _close(repo: Repo, issue: Issue, tip: str, base: str, base_tip: str) -> tuple[Issue, Removal | None]:
    judged = {repo.git.resolve(f"{commit}^{{tree}}") for commit in (tip, base_tip)}
    merged_at = _merge_time(repo, tip, base_tip)

    def edit(draft: Draft) -> Issue:
        latest = draft.same(issue)
        if latest.certificate and latest.certificate.commit == tip:
            return latest
        gate = latest.gate if latest.gate and latest.gate.tree in judged else None
        certificate = Certificate(uid=latest.uid, commit=tip, base=base, base_commit=base_tip, gate=gate)
        closed_at = {"closed_at": latest.closed_at} if latest.status == CLOSED else {}
        closed = latest.model_copy(update={**tracker.closing(), **closed_at, "certificate": certificate})
        return draft.put(closed, "merge", commit=tip, base=base, role=latest.effective_role, merged_at=merged_at)

    closed = store.change(repo, edit)
    worktree = registry.read(repo).of(issue.uid)
    return closed, removal.remove(repo, closed, worktree) if worktree else None
