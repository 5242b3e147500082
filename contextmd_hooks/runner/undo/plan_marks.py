"""Keeping a plan in step with an undo. Its ticks are in the checkpoints too, unless git ignores the file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ...core.errors import Error
from ..plans.keeper import Keeper
from ..plans.plan_file import PlanFile
from ..plans.spans import NOBODY
from ..record.entries import SessionEntry
from ..record.history import History
from .route import Route


@contextmanager
def around_the_move(history: History, route: Route) -> Iterator[None]:
    """The items' commits remain, so the next one must take the undoing with it."""
    subject = route.sessions[0].subject
    if not subject.plan:
        yield
        return
    file = PlanFile(subject.plan, subject.start_dir)
    keeper = Keeper(file, history.latest.project, tell=lambda news: None)
    keeper.recover()
    done = (_ticked_in(file) - _finished_by(route.taken_back)) | _finished_by(route.made_again)
    if keeper.spans:
        keeper.spans.begin(NOBODY)
    yield

    with suppress(Error):  # the session that wrote the plan may be one of those undone
        file.mark(list(done), True)
        file.mark(list(_ticked_in(file) - done), False)
    keeper.ledger.reopened = sorted(_finished_by(route.taken_back).union(keeper.ledger.reopened) - done)
    if keeper.spans:
        keeper.spans.end()
        keeper.spans.disown(NOBODY, "the undoing of earlier sessions")
    keeper.save()


def _ticked_in(file: PlanFile) -> set[str]:
    try:
        return {item.label for item in file.on_disk().items if item.done}
    except Error:
        return set()


def _finished_by(sessions: list[SessionEntry]) -> set[str]:
    return {label for session in sessions if session.finished_its_item for label in session.subject.plan_items}
