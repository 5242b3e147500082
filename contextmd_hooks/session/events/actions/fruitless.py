"""Counting the contexts in a row that changed no file, so that work which gets nowhere is not carried on for ever."""

from __future__ import annotations

from ....checks import tree_key
from ...state.store import Session

MOST_CONTEXTS = 3


def gets_nowhere(session: Session) -> bool:
    """Records the files as this context leaves them. If it says yes, the count starts again."""
    files_now = tree_key.of(session.workdir, ignoring=tree_key.STATE_FILE)
    earlier = session.state.earlier_files
    # Nothing was recorded as the work's first context began, so there the files' times have to tell.
    started_at = session.mod.started_at if session.mod else 0
    if not earlier and not tree_key.changed_since(session.workdir, started_at, ignoring=tree_key.STATE_FILE):
        earlier = [files_now]

    is_at_the_limit = earlier[-MOST_CONTEXTS:].count(files_now) == MOST_CONTEXTS
    with session.edit() as state:
        state.earlier_files = [] if is_at_the_limit else earlier
        state.files = files_now
    return is_at_the_limit


def count_context(previous: Session, session: Session) -> None:
    """Call this as `session` resumes the work of `previous`."""
    if not previous.state.files:  # no countdown was due, so the user has had a say
        return
    with session.edit() as state:
        state.earlier_files = [*previous.state.earlier_files, previous.state.files][-MOST_CONTEXTS:]
