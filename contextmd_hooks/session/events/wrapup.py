"""What happens at each context level: the warning, the request to wind down, and the closing Stop."""

from __future__ import annotations

import os
import shlex
import shutil

from ...claude import host, tmux
from ...claude.messages import claims_done
from ...claude.protocol import Answer, Event
from ...core import files, paths, text
from ...core.errors import Error, describe
from ...planning import handoff_section
from ..context.monitor import WARN, WRAP_UP, current
from ..context.usage import Usage
from ..handoff import commit, saving
from ..handoff import handoff_file as form
from ..handoff.handoff_file import Handoff
from ..loop import control as loops
from ..state import loop_state
from ..state.store import ASKED, CLOSED, Session
from ..words import keywords

# A compaction with this much left by our figure, at a count that could be a limit, is no mere large step.
_WELL_SHORT, _LEAST_LIMIT = 40, 60_000


def crossed(session: Session, usage: Usage, before: int, level: int, reply: str | None) -> Answer:
    """Act on a level. `reply` is the model's last message at a Stop, and None in mid-turn."""
    if usage.assumed:
        return _assumed(session, usage, before, level, reply or "")
    if level == WARN:
        return _warn(session, usage, at_stop=reply is not None)
    if reply is None and _looping(session) and not needs_fresh_context(session, usage):
        return _loop_goes_on(session, usage, saving.save(session, _reason(usage)), [])
    if not session.can_turn_over:
        saved = saving.save(session, _reason(usage), reply=reply or "")
        return Answer(user=f"contextmd: {usage}. {saved_sentence(session, saved)}")
    if reply is not None:
        return close(session, usage, reply)
    saved = begin(session, _reason(usage))
    return Answer(
        user=f"contextmd: {usage}. {saved_sentence(session, saved)} Claude is asked to finish its current step.",
        model=text.prompt("wrap-up", why=usage, path=saved.path),
    )


def _looping(session: Session) -> bool:
    loop = loop_state.active(session)
    return bool(loop and loop.running)


def needs_fresh_context(session: Session, usage: Usage) -> bool:
    """Whether a loop stops at the wrap-up level. Otherwise it carries on through the compaction."""
    return session.state.run or host.can_clear_itself(session.settings) or (host.attended() and not usage.compacts)


def _loop_goes_on(session: Session, usage: Usage, saved: Handoff, done: list[str]) -> Answer:
    advice = "The loop keeps going through the compaction."
    if host.attended():
        saving.mark_pending(session)
        advice += " Esc and /clear would carry it over to a fresh context instead."
    return Answer(user="\n".join([f"contextmd: {usage}. {saved_sentence(session, saved)}", *done, advice]))


def in_passing(session: Session, usage: Usage, reply: str, announce: bool) -> Answer:
    """A Stop of a loop that keeps going past the wrap-up level."""
    undisturbed = usage.assumed or not session.can_turn_over
    done: list[str] = []
    if undisturbed or session.state.wrap == CLOSED:
        saved = saving.save(session, _reason(usage), reply=reply)
    else:
        saved, done = record(session, usage, reply, form.UNFINISHED)
        with session.edit() as state:
            state.wrap = CLOSED
    if not undisturbed and session.state.level == WRAP_UP and not session.state.discarded:
        saving.mark_pending(session)
    return _loop_goes_on(session, usage, saved, done) if announce or done else Answer()


def _reason(usage: Usage) -> str:
    return f"{usage.percent_left}% of the context left" + (" (estimated)" if usage.estimated else "")


def _warn(session: Session, usage: Usage, at_stop: bool) -> Answer:
    wrap_up_at = session.settings["context.wrap_up_at"]
    note = text.prompt("loop-warning" if _looping(session) else "warning", usage=usage, wrap_up_at=wrap_up_at)
    if at_stop:
        with session.edit() as state:
            state.model_note, note = note, ""
    return Answer(user=f"contextmd: {usage}. A handoff is saved at {wrap_up_at}%.", model=note)


def _assumed(session: Session, usage: Usage, before: int, level: int, reply: str) -> Answer:
    """The window may be five times larger than assumed, so the work is saved but not disturbed."""
    saved = "" if level == WARN else " " + saved_sentence(session, saving.save(session, _reason(usage), reply=reply))
    if before:
        return Answer()
    return Answer(
        user=f"contextmd: {usage}, but the window is assumed to be {usage.window:,} tokens, so Claude is not "
        f"asked to stop.{saved} To set it: context-md config --global context.window {usage.window}"
    )


def begin(session: Session, reason: str) -> Handoff:
    """Save the handoff now, and have the next Stop close the wrap-up."""
    with session.edit() as state:
        state.wrap, state.model_note, state.discarded = ASKED, "", False
        state.wrap_turn = session.event.text("prompt_id") if session.event else ""
    saved = saving.save(session, reason)
    saving.mark_pending(session)
    return saved


def on_demand(session: Session, remark: str = "") -> Answer:
    """The user asked for a wrap-up. It is saved at once, in case the model cannot answer."""
    if remark:
        saving.carry(session, remarks=[remark])
    loops.excuse_interruption(session)
    saved = begin(session, "asked for by the user")
    return Answer(
        user=f"contextmd: {saved_sentence(session, saved)} Claude is asked to add the remaining steps.",
        model=text.prompt("wrap-up", why="the user has asked to wrap up now", path=saved.path),
    )


def switch(session: Session, tool: str) -> Answer:
    """Hand the work to another tool. No model call is needed, so this works at a rate limit too."""
    saved = saving.save(session, f"handed to {tool}")
    prompt = shlex.quote(text.prompt("other-tool", path=paths.shown(saved.path, session.start_dir)))
    command = f"cd {shlex.quote(session.start_dir)} && {keywords.TOOLS.get(tool, tool)} {prompt}"
    message = f"contextmd: {saved_sentence(session, saved)}\nTo carry on in {tool}:\n{command}"
    if tool not in keywords.TOOLS and not shutil.which(tool):
        return Answer(user=message)  # "hand off to subagents" is meant for the model, so it goes on to it
    call_off(session)
    loops.hand_off(session, f"handed to {tool}.")
    return Answer(reply=message)


def at_stop(session: Session, usage: Usage, reply: str) -> Answer:
    """A Stop that crossed no level, in a session that has a wrap-up behind it."""
    if session.state.wrap == ASKED and session.can_turn_over:
        return close(session, usage, reply)
    finished = claims_done(reply)
    saving.save(session, _reason(usage), reply=reply, status=form.FINISHED if finished else form.UNFINISHED)
    if finished:
        with session.edit() as state:
            state.pending = False
    return Answer()


def close(session: Session, usage: Usage, reply: str) -> Answer:
    """The Stop that ends a wrap-up: add the reply, record and commit where wanted, and tell the user."""
    loop = loop_state.active(session)
    paused = loop if loop and loop.paused == loop_state.FRESH_CONTEXT else None
    finished = claims_done(reply) and not paused  # a loop that goes on has just refuted the claim
    saved, done = record(session, usage, reply, form.FINISHED if finished else form.UNFINISHED)
    with session.edit() as state:
        state.wrap, state.pending, state.model_note = CLOSED, False, ""
    if finished:
        advice = "Claude says the work is finished. Run /clear for a fresh context; this task will not restart."
    else:
        saving.mark_pending(session)
        how = "by itself" if session.settings["queue.auto_start"] else "with your next prompt"
        advice = f"Run /clear, and the work resumes {how} in a fresh context."
        if host.can_clear_itself(session.settings):
            tmux.clear_when_idle(session)
            advice = f"/clear is sent as soon as the prompt is free, and the work resumes {how}."
    if paused:
        done.append(f"{paused.progress()} is paused{'' if usage.compacts else ', because compaction is off'}.")
    return Answer(user="\n".join([f"contextmd: {usage}. {saved_sentence(session, saved)}", *done, advice]))


def record(session: Session, usage: Usage, reply: str, status: str) -> tuple[Handoff, list[str]]:
    """Save the handoff with the reply, commit and update STATE.md; also return what was done."""
    saved = saving.save(session, _reason(usage), reply=reply, status=status)
    saving.carry(session, notes=saved.quoted(form.NOTES))
    state_md = os.path.join(session.workdir, paths.PLANNING, "STATE.md")
    planned = os.path.exists(state_md)
    wanted = session.settings["context.commit_staged"]
    done = []
    if wanted is None:
        loop = loop_state.active(session)
        wanted = planned or bool(loop and loop.paused != loop_state.INTERRUPTED)
    if wanted and (outcome := commit.commit_staged(session.workdir)):
        done.append(outcome)
        saved = saving.save(session, _reason(usage), reply=reply, status=status)
    if planned:
        try:
            where = os.path.relpath(saved.path, session.workdir)
            summary = f"{saved.meta['saved']}, {_reason(usage)}, {status}: {text.line(saved.task, 200)}"
            handoff_section.write(session.workdir, summary, where)
            done.append(f'"{handoff_section.TITLE}" in .planning/STATE.md was updated.')
        except (Error, OSError) as error:
            done.append(f"STATE.md was not updated. {describe(error)}")
    return saved, done


def cut_short(session: Session, usage: Usage) -> Answer:
    """Under `run`: the model has worked on past the wrap-up, so end its turn before Claude Code compacts."""
    record(session, usage, "", form.UNFINISHED)
    return Answer(halt="contextmd: the context is full. The work goes on in a fresh one.")


def rescue(session: Session, event: Event) -> Answer | None:
    """Save the handoff before a compaction, or after an API error has ended the turn."""
    if event.name == "PreCompact" and session.state.run:  # one large step has leapt the wrap-up level
        begin(session, "before a compaction")
        with session.edit() as state:
            state.level, state.level_offset = WRAP_UP, files.size(session.transcript)
        return Answer(reply="contextmd: the work goes on in a fresh context instead.")
    if event.name == "PreCompact":
        now = current(session)
        early = event.text("trigger") == "auto" and not session.state.level and not (now.estimated or now.assumed)
        with session.edit() as state:
            state.call_off()
            state.surprised_at = now.tokens if early and now.left > _WELL_SHORT and now.tokens > _LEAST_LIMIT else 0
        saving.save(session, "before a compaction")
    else:
        saving.save(session, f"API error ({text.line(str(event.data.get('error') or 'unknown'), 40)})")
    return None


def saved_sentence(session: Session, saved: Handoff) -> str:
    sentence = f"The handoff is saved in {paths.shown(saved.path, session.start_dir)}"
    if "problem" in saved.meta:
        return f"{sentence}, but no snapshot could be taken: {saved.meta['problem']}"
    if "snapshot" in saved.meta:
        sentence += ", with a snapshot of the work tree"
    if "left_out" in saved.meta:
        sentence += f" ({text.plural(int(saved.meta['left_out']), 'file')} left out; the handoff says which)"
    return sentence + "."


def call_off(session: Session) -> None:
    with session.edit() as state:
        state.call_off()
