"""What is known of the work on one plan. It is kept in the state folder, and hooks use this too."""

from __future__ import annotations

import os
from contextlib import suppress

from ...core import files, paths
from ...core.errors import Error
from ...core.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LEDGER = "ledger.json"
# Copies of the plan: as the command found it, as it should be now, and as it was last seen while a model worked.
FIXED = "fixed"
KEPT = "kept"
SEEN = "seen"


class Ledger(Record):
    """Its file's time is the last moment at which a model is known to have been at work."""

    # --- Chosen by the latest command
    project = ""
    goal = ""
    per = ""
    commits = False
    commit_seconds = 0

    # A session has yet to write the plan.
    is_unwritten = False
    # The label of the work in hand, and those of its items. With these set, the plan may hold a model's edits.
    unit = ""
    in_hand: list[str] = []
    # The fields of a `Landing` that has begun.
    landing: dict[str, Any] = {}
    # Git has refused a commit, and none has been made since.
    was_refused = False

    # --- What the user is told at the end
    # The labels of the items that have appeared since the list was fixed.
    new_items: list[str] = []
    remarks: list[str] = []

    # --- The work that is not committed yet
    # Each has two checkpoints, `before` and `after`, and the `owner` of what differs: a unit's label, or nothing.
    spans: list[dict[str, str]] = []
    # The latest checkpoint, and whether a span began with it.
    checkpoint = ""
    is_in_a_span = False
    span_owner = ""
    # The labels of the items that each owner stands for.
    owned_items: dict[str, list[str]] = {}
    # The items that an undo has opened again, while their ticks are still committed.
    reopened: list[str] = []
    # What the spans with no owner hold, for the message of the commit that takes them.
    unowned: list[str] = []
    # The files in which the user has uncommitted changes.
    users_files: list[str] = []


def full_path(typed: str, start_dir: str) -> str:
    """A plan has one ledger, however its path is written."""
    return os.path.realpath(os.path.join(start_dir, os.path.expanduser(typed)))


def file_of(plan: str, name: str) -> str:
    return os.path.join(paths.run_dir(plan), "plan", name)


def note_life(plan: str, at: float = 0) -> None:
    """A model is at work, or was until `at`. What changes after the last such moment is a person's doing."""
    with suppress(Error, OSError):  # the model may be writing the plan just now
        _note_life(plan, at)


def _note_life(plan: str, at: float) -> None:
    ledger_file = file_of(plan, LEDGER)
    if not os.path.exists(ledger_file):
        return
    seen = file_of(plan, SEEN)
    # It goes by ctime, which `mv` sets too.
    changed_at = os.stat(plan).st_ctime if os.path.exists(plan) else 0
    was_there_by_then = not at or 0 < changed_at <= at
    if was_there_by_then and abs(changed_at - files.modified(seen)) > 1e-6:
        files.write_atomic(seen, files.read_bytes(plan) or b"", mode=0o600, durable=False)
        os.utime(seen, (changed_at, changed_at))
    if not at or at > files.modified(ledger_file):
        os.utime(ledger_file, (at, at) if at else None)
