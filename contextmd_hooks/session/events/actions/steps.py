"""Carrying out the step that was decided for the context. The wrap-up's machine has already moved."""

from __future__ import annotations

import os
from typing import NamedTuple

from ....claude import host
from ....claude.answer import Answer
from ....core import paths, text
from ....core.errors import Error, describe
from ....planning import handoff_section
from ...context.usage import Usage
from ...decisions.context import Action, Notice, Step
from ...handoff import commit, handoff_text
from ...handoff.handoff_file import Handoff
from ...state import loop_state, wrap_up
from ...state.store import Session
from . import handoffs


class Checkpoint(NamedTuple):
    handoff: Handoff
    # What was done besides saving it, a sentence for each.
    done: list[str]


def carry_out(session: Session, step: Step, usage: Usage, reply: str = "") -> Answer:
    if step.action is Action.NOTHING:
        return _notice(session, step.notice, usage, None)
    if step.action is Action.SAVE:
        saved = handoffs.save(session, _reason(usage), reply, is_wrap_up=step.trigger == wrap_up.CLOSED)
        return _notice(session, step.notice, usage, saved)
    if step.action is Action.ASK:
        return _ask(session, usage)
    if step.action is Action.ASK_AGAIN:
        handoffs.save(session, _reason(usage), reply, is_wrap_up=True)
        return Answer(model=text.prompt("wrap-up-again", usage=usage))

    checkpoint = _checkpoint(session, usage, reply, may_commit=not step.waits_for_agent)
    if step.action is Action.CUT_SHORT:
        return Answer(halt="contextmd: the context is full. The work goes on in a fresh one.")
    if step.action is Action.CLOSE:
        lines = [*checkpoint.done, *_about_the_pause(session, usage)]
    elif checkpoint.done or step.notice is Notice.LOOP_GOES_ON:
        lines = [*checkpoint.done, _loop_goes_on()]
    else:
        return Answer()
    return Answer(user="\n".join([_headline(session, usage, checkpoint.handoff), *lines]))


def _reason(usage: Usage) -> str:
    reason = f"{usage.percent_left}% of the context left"
    return f"{reason} (estimated)" if usage.estimated else reason


def _headline(session: Session, usage: Usage, saved: Handoff) -> str:
    return f"contextmd: {usage}. {handoff_text.saved(saved, session.start_dir)}"


def _ask(session: Session, usage: Usage) -> Answer:
    saved = handoffs.save(session, _reason(usage))
    return Answer(
        user=f"{_headline(session, usage, saved)} Claude is asked to finish its current step.",
        model=text.prompt("wrap-up", why=usage, path=saved.path),
    )


def _notice(session: Session, notice: Notice, usage: Usage, saved: Handoff | None) -> Answer:
    if notice is Notice.WARNING:
        return _warning(session, usage)
    if notice is Notice.WINDOW_IS_ASSUMED:
        return _window_is_assumed(session, usage, saved)
    if notice is Notice.NONE or saved is None:
        return Answer()
    answer = Answer(user=_headline(session, usage, saved))
    if notice is Notice.LOOP_GOES_ON:
        answer.add(Answer(user=_loop_goes_on()))
    if notice is Notice.WILL_NOT_RESUME and host.attended():
        answer.add(Answer(user='/clear starts afresh. To carry the work over, say "handoff" first.'))
    return answer


def _warning(session: Session, usage: Usage) -> Answer:
    wrap_up_at = session.settings["context.wrap_up_at"]
    prompt = "loop-warning" if session.going_loop() else "warning"
    return Answer(
        user=f"contextmd: {usage}. A handoff is saved at {wrap_up_at}%.",
        model=text.prompt(prompt, usage=usage, wrap_up_at=wrap_up_at),
    )


def _window_is_assumed(session: Session, usage: Usage, saved: Handoff | None) -> Answer:
    sentences = [
        f"contextmd: {usage}, but the window is assumed to be {usage.window:,} tokens, so Claude is not asked to stop."
    ]
    if saved:
        sentences.append(handoff_text.saved(saved, session.start_dir))
    sentences.append(f"To set it: context-md config --global context.window {usage.window}")
    return Answer(user=" ".join(sentences))


def _loop_goes_on() -> str:
    advice = "The loop keeps going through the compaction."
    if host.attended():
        advice += " Esc and /clear would carry it over to a fresh context instead."
    return advice


def _about_the_pause(session: Session, usage: Usage) -> list[str]:
    loop = session.active_loop()
    if loop is None or loop_state.status(loop) != loop_state.PAUSED_FOR_CONTEXT:
        return []
    if usage.compacts:
        return [f"{loop.progress()} is paused."]
    return [f"{loop.progress()} is paused, because compaction is off."]


def _checkpoint(session: Session, usage: Usage, reply: str, may_commit: bool) -> Checkpoint:
    saved = handoffs.save(session, _reason(usage), reply, is_wrap_up=True)

    done = []
    has_state_file = os.path.exists(os.path.join(session.workdir, paths.PLANNING, "STATE.md"))
    if may_commit and _should_commit(session, has_state_file):
        outcome = commit.commit_staged(session.workdir)
        if outcome:
            done.append(outcome)
            saved = handoffs.save(session, _reason(usage), reply)  # its account of git has changed
    if has_state_file:
        done.append(_update_state_file(session, saved))
    return Checkpoint(saved, done)


def _should_commit(session: Session, has_state_file: bool) -> bool:
    loop = session.active_loop()
    if loop and loop.plan:  # what is staged may be the user's, and the item gets its commit when it is done
        return False
    setting = session.settings["context.commit_staged"]
    if setting is not None:
        return bool(setting)
    status = loop_state.status(loop)
    return has_state_file or status not in (loop_state.ENDED, loop_state.PAUSED_BY_USER)


def _update_state_file(session: Session, saved: Handoff) -> str:
    meta = saved.meta
    summary = f"{meta['saved']}, {meta['reason']}, {meta['status']}: {text.line(saved.task, 200)}"
    try:
        handoff_section.write(session.workdir, summary, os.path.relpath(saved.path, session.workdir))
    except (Error, OSError) as error:
        return f"STATE.md was not updated. {describe(error)}"
    return f'"{handoff_section.TITLE}" in .planning/STATE.md was updated.'
