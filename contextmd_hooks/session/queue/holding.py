"""Working through a queue or a plan, as a loop and `context-md run` do.

The item in hand stays at the head of the queue until it is done, so no way of ending can lose it.
So that nobody else takes it meanwhile, each file has one holder at a time.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from ...core import files, locks, paths, process_info
from ...core.errors import Error
from ..state import loop_state
from ..state.store import Session
from .queue_file import Queue

_RUN = "`context-md run`"
_SEE_LOOPS = "context-md loop status"


class Held(NamedTuple):
    """The item in hand."""

    queue: Queue
    text: str

    def copies(self) -> int:
        """How many items with its text are queued."""
        return sum(item.text == self.text for item in self.queue.items())

    def finish(self, copies_before: int = 1) -> None:
        """Take it off the queue. A caller that has stored `copies()` can repeat this after a kill, and drop no twin."""
        if self.copies() >= copies_before:
            self.queue.drop(self.text)


def waiting(queue: Queue, project: str) -> list[Held]:
    """The project's items, in the order in which they are to be done."""
    return [Held(queue, item.text) for item in queue.items_for(project)]


def holder(path: str, other_than: Session | None = None) -> str:
    """Who is working through the file. Empty if nobody is."""
    if locks.is_held(paths.run_dir(path)):
        return _RUN
    return _loop_that_holds(path, other_than)


def hold_for_loop(path: str, session: Session) -> None:
    """A hook does not live long enough to hold a lock, so it leaves its session's id instead."""
    paths.private_dir(paths.run_dir(path))
    files.write_atomic(_holder_file(path), session.id.encode(), durable=False)


@contextmanager
def hold_for_run(path: str) -> Iterator[None]:
    loop = _loop_that_holds(path, None)
    if loop:
        raise Error(f"{loop.capitalize()} is already working through {path}.", _SEE_LOOPS)
    with only_run(path, f"through {path}"):
        yield


@contextmanager
def only_run(path: str, where: str) -> Iterator[None]:
    """Be the only run on a queue, a plan or a work tree. `where` names it for the user, after "already working"."""
    with ExitStack() as held:
        try:
            held.enter_context(locks.Lock(paths.private_dir(paths.run_dir(path)), timeout=0.5))
        except locks.Busy:
            raise Error(f"Another run is already working {where}.", "context-md runs watch") from None
        yield


def _holder_file(path: str) -> str:
    return os.path.join(paths.run_dir(path), "pipeline")


def _loop_that_holds(path: str, other_than: Session | None) -> str:
    session_id = files.read_text(_holder_file(path))
    if not session_id or (other_than and other_than.id == session_id):
        return ""
    session = Session(session_id)
    loop = session.active_loop()
    if loop is None or not loop.item or loop_state.is_stale(loop, time.time()):
        return ""
    is_its_file = paths.run_dir(loop.queue or loop.plan) == paths.run_dir(path)
    if not is_its_file or not process_info.alive(session.state.pid):
        return ""
    return "a pipeline loop" if loop.queue else "a loop"
