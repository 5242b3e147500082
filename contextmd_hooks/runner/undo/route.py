"""The way from where a run is to where it was after one of its sessions. It does no I/O."""

from __future__ import annotations

from typing import NamedTuple

from ..record.entries import SessionEntry
from ..record.history import History
from ..results import SUCCESSES, UNFINISHED, ItemResult


class Route(NamedTuple):
    # The newest comes first.
    taken_back: list[SessionEntry]
    # These were undone before. The oldest comes first.
    made_again: list[SessionEntry]
    # All that stand at the end of it.
    standing: list[SessionEntry]

    @property
    def sessions(self) -> list[SessionEntry]:
        return self.taken_back + self.made_again


def to(history: History, number: int) -> Route:
    now = history.standing()
    then = history.leading_to(number)
    shared = {session.number for session in now} & {session.number for session in then}
    return Route(
        taken_back=[session for session in reversed(now) if session.number not in shared],
        made_again=[session for session in then if session.number not in shared],
        standing=then,
    )


def items_after(route: Route, items: list[ItemResult]) -> list[ItemResult]:
    """How the run's items stand at the end of the route."""
    items = list(items)
    for session in route.taken_back:
        if session.next_command:
            items = [item for item in items if item.task != session.next_command or item.status in SUCCESSES]
        if session.result in items:
            last = len(items) - 1 - items[::-1].index(session.result)
            items[last] = session.result._replace(status=UNFINISHED, detail="")
    for session in route.made_again:
        if session.result and not session.subject.issue:  # an issue stays open
            _set_result(items, session, session.result)
        if session.next_command:
            items.append(ItemResult(session.next_command, UNFINISHED))
    return items


def _set_result(items: list[ItemResult], session: SessionEntry, result: ItemResult) -> None:
    for index, item in enumerate(items):
        if session.is_for(item) and item.status not in SUCCESSES:
            items[index] = result
            return
    items.append(result)
