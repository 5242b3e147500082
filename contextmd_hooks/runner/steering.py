"""What the user can ask of a run from another terminal. It goes through the run's record."""

from __future__ import annotations

from ..claude import host
from ..core import process_tree, text
from ..core.errors import Error
from .record import events
from .record.history import History
from .record.run_record import RunRecord
from .report import needs

STOPPED = "stopped"
# With what is put before it, a message must fit in the first words of a session.
_LONGEST_MESSAGE = 2500


def say(record: RunRecord, message: str) -> None:
    refuse_from_inside(record, "speak for the user")
    history = record.history
    message = message.strip()
    if not message:
        raise Error("There is nothing to say.", 'context-md runs say "keep the old column names"')
    if text.units(message) > _LONGEST_MESSAGE:
        raise Error(f"The message is longer than {_LONGEST_MESSAGE:,} characters.", "Put it in a file, and name that.")
    if history.is_finished:
        fix = "Start another run, or take this one back first: context-md runs undo --to N"
        raise Error(f"Run {record.id} has finished, so no session would hear that.", fix)
    record.add(events.SAID, text=message, words=f"{_occasion(history)} {message}".strip())


def _occasion(history: History) -> str:
    """The message goes to later items too, where it would be misread without this."""
    questions = history.open_questions()
    if len(questions) == 1:
        (session,) = questions
        return f'(The run was waiting for an answer about "{session.subject.item}": {needs.gist(session.note)})'
    if questions:
        return f"(The run was waiting for answers about {len(questions)} tasks. This may answer only some.)"
    if history.latest.has_many_items and len(history.doing) == 1:
        return f'(While the run was on "{next(iter(history.doing))}")'
    return ""


def stop(record: RunRecord, now: bool) -> None:
    record.add(events.STOP_ASKED, now=now, status=STOPPED, message="You stopped it. The same command carries on.")


def refuse_from_inside(record: RunRecord, to_do: str) -> None:
    """This keeps a model from doing it in passing. One that may run any command can get round it."""
    was_started_by_the_run = record.is_live and process_tree.descends_from(record.history.latest.pid)
    if host.is_inside_a_run() or was_started_by_the_run:
        raise Error(f"A run's own session cannot {to_do}.", "Use another terminal.")
