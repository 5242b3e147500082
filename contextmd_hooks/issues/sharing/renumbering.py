"""Giving an issue another number, and bringing its branch, worktree and files along."""

from __future__ import annotations

import os
import re

from ...core import files, paths
from ...core.worktree_marker import Marker
from ..store import body, registry, store, untrusted
from ..store.model import Issue
from ..store.repo import Repo
from ..store.store import Draft, Snapshot
from .outcome import Renumbered


def move(draft: Draft, issues: list[Issue], first: int) -> None:
    """Put `issues` into the draft under the numbers from `first` on. Their old numbers must have been taken over."""
    moves = {issue.uid: (issue.number, number) for number, issue in enumerate(issues, first)}
    for issue in issues:
        was, now = moves[issue.uid]
        branch = re.sub(r"\d+", str(now), issue.branch, count=1)
        draft.put(issue.model_copy(update={"number": now, "branch": branch}), "renumber", was=was)
    for other in draft.all() if moves else ():
        stale = [d for d in other.dependencies if d.uid in moves and d.written == moves[d.uid][0]]
        if stale:
            other.body = body.renumbered(other.body, dict(moves[d.uid] for d in stale))
            for dependency in stale:
                dependency.written = moves[dependency.uid][1]
            draft.put(other, "link")


def between(before: Snapshot, after: Snapshot) -> list[tuple[Issue, Issue]]:
    """The earlier and the later copy of each issue that has changed."""
    earlier = before.load(n for n, blob in before.blobs.items() if not after.has(n, blob))
    after.load(issue.number for issue in earlier if issue.number in after.blobs)
    return [(issue, later) for issue in earlier if (later := after.counterpart(issue))]


def listed(pairs: list[tuple[Issue, Issue]]) -> list[Renumbered]:
    return [Renumbered(old.number, new.number, untrusted.title(new)) for old, new in pairs if old.number != new.number]


def expect(repo: Repo, tip: str) -> None:
    """Note where the store stood before a sync changes it, so that `follow` can finish even after a kill."""
    if tip and not os.path.exists(path := repo.private("followed")):
        files.write_atomic(path, tip.encode())


def follow(repo: Repo) -> list[Renumbered]:
    """Make this clone's branches and worktrees agree with what a sync has done to the store."""
    if not (tip := files.read_text(repo.private("followed"))):
        return []
    pairs = between(Snapshot(repo, tip), store.read(repo))
    affected = [
        (old, new) for old, new in pairs if (old.number, old.branch, old.start) != (new.number, new.branch, new.start)
    ]
    tips = repo.branches() if affected else {}
    for old, new in sorted(affected, key=lambda pair: -pair[1].number):
        restarted = old.start != new.start and tips.get(old.branch) == old.start  # elsewhere; here it holds nothing
        if restarted and not repo.checkout_of(old.branch):
            repo.git("update-ref", "-d", f"refs/heads/{old.branch}", tips.pop(old.branch))
        if (old.number, old.branch) != (new.number, new.branch):
            if old.branch in tips and new.branch not in tips:
                repo.git("branch", "--move", old.branch, new.branch)
            _move_files(repo, old, new)
    files.remove(repo.private("followed"))
    return listed(pairs)


def _move_files(repo: Repo, old: Issue, new: Issue) -> None:
    folders = [repo.root]
    if registry.read(repo).of(new.uid):
        with registry.editing(repo) as known:
            if (worktree := known.of(new.uid)) and os.path.isdir(worktree.path):
                worktree.issue, worktree.branch = new.number, new.branch
                marker = Marker.load(path := paths.worktree_marker(worktree.path))
                marker.issue = new.number
                marker.save(path, durable=True)
                folders.append(worktree.path)
    for folder in folders:
        for kind in ("context", "plan"):
            source, target = (os.path.join(folder, paths.AGENT_CONTEXT, f"{kind}-{i.number}.md") for i in (old, new))
            if os.path.exists(source) and not os.path.exists(target):
                os.rename(source, target)
    if folders[1:]:  # a session there must not be told the old number
        from ..briefing import context_file

        context_file.generate(repo, store.read(repo), new)
