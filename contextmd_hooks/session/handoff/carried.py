"""What the next handoff must hold although this session's transcript does not show it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ...core import files
from ...core.record import Record
from ..state.store import Session


class Carried(Record):
    # Given to the session as a queued item or a run's task.
    requests: list[str] = []
    # Typed as part of a slash command that the hook answered, or sent to a run.
    remarks: list[str] = []
    # `remarks` has the messages that the run's record holds before this offset.
    heard_until = 0
    # The transcript before this offset is about other work.
    since = 0
    # The task of the loop that was last cancelled.
    cancelled = ""

    # From the handoff that the session resumed.
    previous = ""
    chain = ""
    notes = ""
    # False if they come from a handoff of format 1, which had no notes file.
    notes_are_filed = False
    goal = ""
    tasks = ""
    # Its other sections, by title.
    sections: dict[str, str] = {}

    notes_name = ""
    # The folder of handoffs that holds the notes file, if a run has chosen one.
    notes_home = ""


def load(session: Session) -> Carried:
    return Carried.load(session.carried_file)


@contextmanager
def editing(session: Session) -> Iterator[Carried]:
    with session.edit():
        carried = load(session)
        yield carried
        carried.save(session.carried_file)


def add_request(session: Session, request: str) -> None:
    with editing(session) as carried:
        carried.requests.append(request)


def add_remarks(session: Session, remarks: list[str]) -> None:
    with editing(session) as carried:
        carried.remarks.extend(remarks)


def add_messages(session: Session, messages: dict[int, str]) -> None:
    """Each is under the offset at which it ends in the run's record. A hook that fails gives them again."""
    with editing(session) as carried:
        carried.remarks.extend(words for end, words in messages.items() if end > carried.heard_until)
        carried.heard_until = max(messages)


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
        state.handoff_begun = ""
        Carried(since=files.size(session.transcript)).save(session.carried_file)


def share_notes(session: Session, name: str, home: str) -> None:
    with editing(session) as carried:
        carried.notes_name = name
        carried.notes_home = home
