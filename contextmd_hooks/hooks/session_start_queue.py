"""session-start-queue: picks work up in a fresh context.

hooks.json runs it twice at a start. Only an `asyncRewake` hook can start a turn, and only
an ordinary one can speak to the user. Whichever comes first decides for both, under the
session's lock.
"""

from __future__ import annotations

import os
import sys
import time

from ..claude import host
from ..claude.protocol import Answer, Event, serve
from ..core import files, paths
from ..session.state import store
from ..session.state.store import Decision, Session


def handle(event: Event) -> Answer | None:
    if event.agent_id:
        return None
    session = Session.of(event)
    if event.name == "SessionEnd":
        _end(session, event.text("reason"))
        return None
    waking = "--wake" in sys.argv
    answer = _start(session, event, event.text("source") or "startup", waking)
    if not waking and os.path.exists(paths.worktree_marker(session.project)):
        from ..core import text, worktree_marker

        answer = answer or Answer()
        context = worktree_marker.enter(session.project, host.pid(), text.HOST_LIMIT - text.units(answer.model))
        answer.add(Answer(model="" if event.text("source") == "resume" else context))
    return answer


def _start(session: Session, event: Event, source: str, waking: bool) -> Answer | None:
    if waking and host.attended() and source in ("startup", "resume"):
        _note_the_command_line(session)
    if waking and (source not in ("startup", "clear") or not host.attended()):
        return None
    if source == "compact":
        from ..session.events import startup

        return startup.compacted(session)

    role = "waking" if waking else "ordinary"
    with session.edit() as stored:
        if stored.starters and role not in stored.starters and source in ("startup", "clear"):
            stored.starters.append(role)
            decision = Decision.load(session.file("start.json"))
        else:
            stored.starters = [role]
            decision = _decide(session, event, source)
    if waking:
        from ..core import launcher
        from ..session.state import prune

        launcher.follow_update()
        prune.daily()
        return Answer(wake=decision.wake)
    return Answer(model=decision.model, user=decision.user) if decision.model or decision.user else None


def _note_the_command_line(session: Session) -> None:
    """Left to the waking hook, which nobody waits for."""
    from ..claude import command_line, compaction

    if (flag := command_line.autocompact(command_line.current())) != session.state.compact_flag:
        with session.edit() as stored:
            stored.compact_flag, stored.compact_settings = (
                flag,
                compaction.windows_in(compaction.settings(session.start_dir)),
            )


def _decide(session: Session, event: Event, source: str) -> Decision:
    before = store.release_terminal()
    previous = Session(before) if source == "clear" and before and before != session.id else None
    if previous and previous.state.start_dir and previous.project != session.project:
        previous = None
    if previous:  # Claude Code does not repeat these after /clear
        session.state.model, session.state.window = previous.state.model, previous.state.window
        session.state.compact_flag = previous.state.compact_flag
        session.state.compact_settings = previous.state.compact_settings
        session.state.followed, session.state.quota = previous.state.followed, previous.state.quota
    if isinstance(model := event.data.get("model"), str) and model != session.state.model:
        session.state.model, session.state.window = model, 0
    if session.state.run and not host.attended():
        return Decision.load(session.file("start.json"))
    session.state.run = False  # a person has resumed a run's session
    files.remove(session.file("start.json"))
    decision = Decision()
    if host.attended() and source in ("startup", "clear") and _anything_waiting(session, previous):
        from ..session.events import startup

        answer = startup.fresh(session, source, previous)
        decision = Decision(model=answer.model, user=answer.user, wake=answer.wake)
        decision.save(session.file("start.json"))
    return decision


def _anything_waiting(session: Session, previous: Session | None) -> bool:
    return bool(
        (previous and previous.state.pending)
        or os.path.exists(paths.project_queue(session.project))
        or os.path.exists(paths.global_queue())
        or time.time() - files.modified(paths.handoffs_dir(session.project)) < store.RECENT_SECONDS
        or paths.entries(store.receipts_dir())
    )


def _end(session: Session, reason: str) -> None:
    if os.path.exists(session.receipt):
        from ..session.queue import delivery

        delivery.put_back(session.receipt)
    if session.state.clearing:
        with session.edit() as stored:
            stored.clearing = ""
    if session.has_had_loop() and not session.state.run:
        from ..session.loop import control

        control.session_ended(session, reason)
    if reason == "clear":
        store.claim_terminal(session.id)
    elif os.path.exists(paths.worktree_marker(session.project)):
        from ..core import worktree_marker

        worktree_marker.leave(session.project, host.pid())


def main() -> None:
    serve("session-start-queue", "SessionStart", handle)
