"""What the next handoff must hold although this session's transcript does not show it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ...core import files
from ...core.record import Record
from ..state.store import Session
from . import handoff_file
from .handoff_file import Handoff

_FILE = "carried.json"


class Carried(Record):
    requests: list[str] = []
    # Typed as part of a slash command that the hook answered.
    remarks: list[str] = []
    notes = ""
    goal = ""
    tasks = ""
    # The transcript before this offset is about other work.
    since = 0
    # The task of the loop that was last cancelled.
    cancelled = ""


def load(session: Session) -> Carried:
    return Carried.load(session.file(_FILE))


@contextmanager
def editing(session: Session) -> Iterator[Carried]:
    with session.edit():
        carried = load(session)
        yield carried
        carried.save(session.file(_FILE))


def add_request(session: Session, request: str) -> None:
    with editing(session) as carried:
        carried.requests.append(request)


def note_cancel(session: Session, task: str) -> None:
    with editing(session) as carried:
        carried.cancelled = task


def forget_cancel(session: Session) -> None:
    """The user wants the cancelled work after all."""
    if load(session).cancelled:
        note_cancel(session, "")


def start_new_handoff(session: Session) -> None:
    """The session moves on to other work, which gets a handoff of its own."""
    with session.edit() as state:
        state.handoff = ""
        Carried(since=files.size(session.transcript)).save(session.file(_FILE))


def adopt(session: Session, handoff: Handoff) -> None:
    """Make a handoff this session's past, so that its request reaches the next handoff too."""
    with editing(session) as carried:
        carried.requests += handoff.requests
        carried.notes = handoff.quoted(handoff_file.NOTES) or handoff.quoted(handoff_file.EARLIER_NOTES)
        carried.goal = handoff.quoted(handoff_file.GOAL)
        carried.cancelled = handoff.quoted(handoff_file.CANCELLED)
        carried.tasks = handoff.sections.get(handoff_file.TASKS, "")
    handoff_file.set_status(handoff.path, handoff_file.RESUMED)
