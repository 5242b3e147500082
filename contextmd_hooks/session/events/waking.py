"""The SessionStart hook that can start a turn. Nobody waits for it, so it also does the housekeeping."""

from __future__ import annotations

from ...claude import command_line, compaction, host
from ...claude.answer import Answer
from ...claude.events import SessionStart
from ...core import plugin_pointer
from ..state import prune
from ..state.store import Session
from .session_start import agree_on_opening


def handle(session: Session, event: SessionStart) -> Answer:
    if not host.attended():
        return Answer()
    if event.at_launch or event.reopened:
        _note_the_command_line(session)
    if not event.is_empty_context:
        return Answer()
    opening = agree_on_opening(session, event, "waking")
    plugin_pointer.follow_update(host.plugin_root())
    prune.daily()
    return Answer() if opening.goal else Answer(wake=opening.wake)


def _note_the_command_line(session: Session) -> None:
    flag = command_line.autocompact(command_line.current())
    if flag != session.state.compact_flag:
        with session.edit() as state:
            state.compact_flag = flag
            state.compact_settings = compaction.windows_in(compaction.settings(session.start_dir))
