"""What a new context begins with: this terminal's handoff, a queued item, or nothing."""

from __future__ import annotations

import os
import time

from ...claude import transcript
from ...claude.protocol import Answer
from ...core import clock, files, paths, text
from ...core.errors import Error
from ..context import monitor
from ..handoff import handoff_file as form
from ..handoff import saving
from ..loop import control
from ..queue import delivery
from ..state import loop_state
from ..state.store import CLOSED, RECENT_SECONDS, Decision, Session


def fresh(session: Session, source: str, previous: Session | None) -> Answer:
    """An attended startup or `/clear`."""
    delivery.recover(previous)
    if previous and previous.state.pending and os.path.exists(previous.state.handoff):
        answer = resume(session, previous)
    else:
        try:
            answer = delivery.at_start(session, source, previous) or _mention_recent(session)
        except Error as error:
            answer = Answer(user=f"contextmd: the queue was not started. {error}")
    if answer.wake and not session.settings["queue.auto_start"]:
        answer.wake = ""
        answer.user += "\nIt starts with your next prompt."
    return answer


def latest_handoff(previous: Session) -> form.Handoff:
    """An ended session's handoff: as the user may have edited it, unless the session went on after it was saved."""
    path = previous.state.handoff
    went_on = previous.state.wrap != CLOSED or transcript.used_a_tool(
        previous.transcript, previous.state.handoff_offset
    )
    if os.path.exists(path) and not went_on:
        return form.read(path)
    return saving.save(previous, "the session ended")


def inherit(session: Session, previous: Session) -> form.Handoff:
    saved = latest_handoff(previous)
    saving.adopt(session, saved)
    return saved


def leave_intro(session: Session, intro: str) -> None:
    """What the SessionStart hook of a run's session tells the model."""
    Decision(model=intro).save(session.file("start.json"))


def resume(session: Session, previous: Session) -> Answer:
    saved = inherit(session, previous)
    carried = control.carry_over(previous, session)
    looping = control.reintroduce(session, carried) if carried else Answer()
    with previous.edit() as before:
        before.pending = False
    with session.edit() as state:
        state.item, state.joined_in = before.item, before.joined_in
    latest = "".join(f"\n\nThe latest instruction:\n{form.quote(text.clip(r, 1500))}" for r in saved.requests[1:][-1:])
    return Answer(
        user=_announcement(session, saved),
        model=saving.injection(saved, "handoff-resumed", text.units(looping.model)),
        wake=text.prompt("wake", task=form.quote(text.clip(saved.task, 3_000)) + latest, path=saved.path),
    ).add(looping)


def _announcement(session: Session, saved: form.Handoff) -> str:
    return f"contextmd: resuming from {paths.shown(saved.path, session.start_dir)}\nTask: {text.line(saved.task, 200)}"


def _mention_recent(session: Session) -> Answer:
    for path in form.paths_in(session.project)[:5]:
        age = time.time() - files.modified(path)
        try:
            saved = form.read(path)
        except (Error, OSError):
            continue  # a hint is not worth an error; `handoff list` reports it
        if saved.meta.get("status") == form.RESUMED:
            break  # the newest work has been taken up already; anything older is stale
        if age < RECENT_SECONDS and saved.meta.get("status") == form.UNFINISHED:
            task = text.line(saved.task, 60)
            return Answer(
                user=f'contextmd: a handoff from {clock.span(age)} ago ("{task}") exists; /contextmd:resume loads it.'
            )
    return Answer()


def compacted(session: Session) -> Answer:
    monitor.rearm(session)
    with session.edit() as state:
        state.counts_from, early, state.surprised_at = files.size(session.transcript), state.surprised_at, 0
    active = loop_state.active(session)
    looping = control.reintroduce(session, active) if active else Answer()
    if early:
        fix = f"context-md config --global context.max_tokens {early // 10_000 * 10_000}"
        news = f"Claude Code compacted sooner than expected, after {early:,} tokens"
        looping.add(Answer(user=f"contextmd: {news}. If it does so again: {fix}"))
    if not os.path.exists(session.state.handoff):
        return looping
    saved = form.read(session.state.handoff)
    return Answer(model=saving.injection(saved, "handoff-compacted", text.units(looping.model))).add(looping)


def load(session: Session, name: str) -> Answer:
    """`/contextmd:resume`: the handoff that was named, or the newest unfinished one."""
    saved = form.find(session.project, name)
    if not name:
        recent = (form.read(path) for path in form.paths_in(session.project)[:20])
        saved = next((h for h in recent if h.meta.get("status") in (form.UNFINISHED, form.RESUMED)), saved)
    saving.turn_page(session)
    saving.adopt(session, saved)
    return Answer(user=_announcement(session, saved), model=saving.injection(saved, "handoff-resumed"))
