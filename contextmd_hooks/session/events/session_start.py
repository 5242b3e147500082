"""A session starts.

hooks.json runs three hooks for this. Only an `asyncRewake` hook can start a turn, only an ordinary one can speak
to the user, and a long handoff needs two of those. Whichever comes first decides for all, under the session's lock.

Most starts have nothing to pick up, so what does the picking up is imported only once there is something.
"""

from __future__ import annotations

import os
import time

from ...claude import host
from ...claude.answer import MAX_TEXT, Answer
from ...core import files, paths, text, worktree_marker
from ..state import terminal, wrap_up
from ..state.records import Opening, State
from ..state.store import Session, receipts_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...claude.events import SessionStart

# How long a handoff is worth mentioning to a new session.
_RECENT_SECONDS = 24 * 3600


def handle(session: Session, event: SessionStart, part: int) -> Answer:
    """An ordinary hook. `part` is 0 if it is the only one."""
    if part > 1 and not event.is_empty_context:
        return Answer()
    if event.after_compaction:
        from .compaction import after

        return _with_issue_context(session, event, after(session))

    opening = agree_on_opening(session, event, f"part {part}" if part > 1 else "ordinary")
    parts = opening.for_hook(part)
    number = part or 1
    if number > len(parts):
        return Answer()
    answer = Answer(model=parts[number - 1], user=opening.user if number == 1 else "")
    return _with_issue_context(session, event, answer) if number == len(parts) else answer


def _with_issue_context(session: Session, event: SessionStart, answer: Answer) -> Answer:
    if os.path.exists(paths.worktree_marker(session.project)):
        issue_context = worktree_marker.enter(session.project, host.pid(), MAX_TEXT - text.units(answer.model))
        if not event.reopened:
            answer.add(Answer(model=issue_context))
    return answer


def agree_on_opening(session: Session, event: SessionStart, role: str) -> Opening:
    with session.edit() as state:
        other_came_first = event.is_empty_context and bool(state.starters) and role not in state.starters
        if other_came_first:
            state.starters.append(role)
            return Opening.load(session.opening_file)
        state.starters = [role]
        wrap_up.set_clear_ticket(state, "")  # one that a killed process left must not clear the reopened session
        return _choose_opening(session, event)


def _choose_opening(session: Session, event: SessionStart) -> Opening:
    previous = _previous_session(session, event)
    if previous:
        _copy_what_is_not_repeated(previous.state, session.state)
    if event.model and event.model != session.state.model:
        session.state.model = event.model
        session.state.window = 0

    if session.state.run and not host.attended():
        return Opening.load(session.opening_file)  # the runner has written it
    session.state.run = False  # a person may have reopened a run's session
    files.remove(session.opening_file)
    if not (host.attended() and event.is_empty_context and _anything_waits(session, previous)):
        return Opening()

    from .fresh_context import pick_up_work

    opening = pick_up_work(session, event, previous, _RECENT_SECONDS)
    # The hook that has read the files may be the one that cannot speak to the user.
    about_files = [f"contextmd: {message}" for message in files.take_undecoded()]
    opening.user = "\n".join(filter(None, [opening.user, *about_files]))
    opening.save(session.opening_file)
    return opening


def _previous_session(session: Session, event: SessionStart) -> Session | None:
    """The session that `/clear` has just ended in this terminal and this project."""
    previous_id = terminal.release()
    if not event.after_clear or previous_id in ("", session.id):
        return None
    previous = Session(previous_id)
    if previous.start_dir and previous.project != session.project:
        return None
    return previous


def _copy_what_is_not_repeated(previous: State, state: State) -> None:
    """These hold for the whole Claude Code process, which does not report them again after `/clear`."""
    state.model = previous.model
    state.window = previous.window
    state.compact_flag = previous.compact_flag
    state.compact_settings = previous.compact_settings
    state.followed = previous.followed
    state.quota = previous.quota


def _anything_waits(session: Session, previous: Session | None) -> bool:
    if previous and wrap_up.is_resumable(previous.state):
        return True
    if os.path.exists(paths.project_queue(session.project)) or os.path.exists(paths.global_queue()):
        return True
    if paths.entries(receipts_dir()):
        return True
    return time.time() - files.modified(paths.handoffs_dir(session.project)) < _RECENT_SECONDS
