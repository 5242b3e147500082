"""Which issues a run takes, and in what order."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable

from ...issues.sharing import claims, exchange
from ...issues.sharing.outcome import Outcome
from ...issues.store import blockers, epics, store
from ...issues.store.model import CLOSED, REVIEW, Issue
from ...issues.store.repo import Repo
from ...issues.store.store import Snapshot
from ..run import Options


def label(issue: Issue) -> str:
    return f"#{issue.number} {issue.title}"


def claim_next(repo: Repo, is_wanted: Callable[[Issue], bool], outcome: Outcome) -> Issue | None:
    """Choosing is part of the change, so a clone that loses the race chooses again."""

    def edit(draft: store.Draft) -> Issue | None:
        epics.settle(draft)
        for issue in filter(is_wanted, _claimable(draft)):
            return claims.take(draft, issue, "", for_run=True)
        return None

    return exchange.change(repo, edit, outcome)


def _claimable(snapshot: Snapshot) -> list[Issue]:
    """The issues that are ready, and those whose worker has died, the most urgent first."""
    free = [issue for issue in snapshot.all() if snapshot.is_ready(issue) or _is_abandoned(snapshot.repo, issue)]
    return sorted(free, key=_urgency)


def _urgency(issue: Issue) -> tuple[int, int]:
    return issue.priority, issue.number


def _is_abandoned(repo: Repo, issue: Issue) -> bool:
    if not issue.claim or not issue.vetted or blockers.of(issue):
        return False
    return claims.is_dead(repo, issue.claim)


class Selection:
    """What `--only`, `--label` and `--limit` allow."""

    def __init__(self, snapshot: Snapshot, options: Options) -> None:
        # By uid, since a sync may change a number.
        self.named = [snapshot.get(number).uid for number in dict.fromkeys(options.only)]
        self._labels = options.labels
        self._limit = options.limit
        self._merges = options.merge
        self.taken: set[str] = set()

    def includes(self, issue: Issue) -> bool:
        return (not self.named or issue.uid in self.named) and issue.has_labels(self._labels)

    def may_take(self, issue: Issue) -> bool:
        """An issue counts once towards the limit, however often it comes back."""
        return self.includes(issue) and (issue.uid in self.taken or not self.is_full)

    @property
    def is_full(self) -> bool:
        return self._limit is not None and len(self.taken) >= self._limit

    def claimable(self, snapshot: Snapshot) -> list[Issue]:
        return [issue for issue in _claimable(snapshot) if self.may_take(issue)]

    def unmerged(self, snapshot: Snapshot) -> list[Issue]:
        """What an earlier run in this clone completed. Another clone may be merging its own just now."""
        if not self._merges:
            return []
        found = []
        for issue in snapshot.all():
            if issue.status != REVIEW or not issue.awaiting_merge or not self.includes(issue) or blockers.of(issue):
                continue
            if snapshot.repo.git.resolve(f"refs/heads/{issue.branch}") == issue.head:
                found.append(issue)
        return sorted(found, key=_urgency)[: self._limit]

    def within_reach(self, snapshot: Snapshot) -> list[Issue]:
        """The issues that one job would work on, in order, if each went well."""
        to_merge = self.unmerged(snapshot)
        outlook = _Outlook(snapshot, self.claimable(snapshot), self.waiting(snapshot))
        for issue in to_merge:
            outlook.finish(issue)

        order: list[Issue] = []
        while outlook.ready and (self._limit is None or len(to_merge) + len(order) < self._limit):
            order.append(outlook.take())
            if self._merges and not snapshot.dropped_dependencies(order[-1]):
                outlook.finish(order[-1])
        return order

    def waiting(self, snapshot: Snapshot) -> list[Issue]:
        """Those that lack only their dependencies."""
        free = [issue for issue in snapshot.all() if snapshot.is_free(issue) and self.includes(issue)]
        return [issue for issue in free if snapshot.waiting_on(issue)]


class _Outlook:
    """Plays through which issues each merge would make ready. Issues are known by their numbers."""

    def __init__(self, snapshot: Snapshot, ready: list[Issue], waiting: list[Issue]) -> None:
        self._snapshot = snapshot
        self.ready = [_urgency(issue) for issue in ready]
        # What each issue lacks before it can begin, and what each epic lacks before it closes.
        self._to_begin = {issue.number: set(snapshot.waiting_on(issue)) for issue in waiting}
        self._to_close = {epic.number: self._open_parts(epic) for epic in snapshot.all() if _is_open_epic(epic)}
        self._dependants: dict[int, list[Issue]] = {}
        for issue in waiting:
            for needed in self._to_begin[issue.number]:
                self._dependants.setdefault(needed, []).append(issue)

    def _open_parts(self, epic: Issue) -> set[int]:
        parts = {child.number for child in self._snapshot.children(epic) if child.status != CLOSED}
        return parts if self._snapshot.is_left_to_its_children(epic) else parts | {epic.number}

    def take(self) -> Issue:
        _, number = heapq.heappop(self.ready)
        return self._snapshot.get(number)

    def finish(self, issue: Issue) -> None:
        closing: Iterable[Issue] = self._closed_by(issue, issue) if issue.number in self._to_close else [issue]
        for closed in closing:
            self._close(closed)

    def _closed_by(self, epic: Issue, part: Issue) -> list[Issue]:
        parts = self._to_close.get(epic.number, set())
        was_the_last = parts == {part.number}
        parts.discard(part.number)
        return [epic] if was_the_last else []

    def _close(self, issue: Issue) -> None:
        for dependant in self._dependants.pop(issue.number, []):
            self._to_begin[dependant.number].discard(issue.number)
            if not self._to_begin[dependant.number]:
                heapq.heappush(self.ready, _urgency(dependant))
        parent = self._snapshot.by_uid(issue.parent)
        for epic in self._closed_by(parent, issue) if parent else []:
            self._close(epic)


def _is_open_epic(issue: Issue) -> bool:
    return issue.type == "epic" and issue.status != CLOSED
