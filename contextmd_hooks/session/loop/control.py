"""Starting, pausing, cancelling and carrying over a loop."""

from __future__ import annotations

import time

from ...claude import messages, transcript
from ...claude.protocol import Answer, Event, valid_session_id
from ...core import clock, files, paths, text
from ...core.errors import Error
from ..state import loop_state
from ..state.loop_state import INTERRUPTED, Loop
from ..state.store import Session
from ..words import keywords, scheduled_prompts
from . import loop_text

STALE = "stale", "nothing happened for two hours."
_DEFAULT_TASKS = {
    "ultraqa": "Make the checks pass.",
    "pipeline": "Work through the queue.",
    "swarm": "Work through the ready issues.",
}


def prepare(session: Session, mode: str, task: str, until: str = "") -> Loop:
    """A new loop with its commands fixed, not yet stored."""
    settings = session.settings
    named = [(name, settings[f"checks.{name}"].strip()) for name in ("build", "test", "lint")]
    checks = [{"name": name, "command": command, "cwd": session.workdir} for name, command in named if command]
    if until:
        # Typed commands are relative to where the session began, which may be below the project's root.
        cwd = session.start_dir if session.workdir == session.project else session.workdir
        checks = [{"name": "until", "command": until, "cwd": cwd}]
    loop = Loop(
        mode=mode,
        active=True,
        id=str(time.time_ns()),
        task=text.clip(task or _DEFAULT_TASKS.get(mode, "") or (until and f"Make `{until}` pass."), 50_000),
        startedAt=clock.stamp(),
        projectDir=session.workdir,
        reinforcement_count=0,
        maxReinforcements=settings["loop.max_reinforcements"],
        until=until,
        checks=checks,
        timeout=settings["checks.timeout"],
        otherCli=settings["loop.other_cli"],
        transcriptOffset=files.size(session.transcript),
    )
    loop.touch(session.event)
    rule = loop_text.done_rule(loop)
    if not loop.task:
        raise Error(f"{mode} needs a task.", '/contextmd:loop make the tests pass --until "pytest -q"')
    if rule == loop_text.CHECKS and not checks:
        raise Error(f'{mode} needs something to check. Add --until "COMMAND", or set one:', suggestion(session))
    if mode == "hulw" and not loop.otherCli:
        raise Error("hulw needs to know your other coding CLI.", 'context-md config loop.other_cli "opencode run"')
    return loop


def suggestion(session: Session) -> str:
    from ...checks import suggestions

    command = suggestions.suggest(session.workdir).get("test", "YOUR TEST COMMAND")
    return f'context-md config checks.test "{command}"'


def start(session: Session, mode: str, request: str) -> Answer:
    """Start a loop because the user typed `request`."""
    task, until = keywords.split_until(request)
    loop = prepare(session, mode, task, until)
    status = ""
    if loop_text.done_rule(loop) == loop_text.QUEUE:
        from . import pipeline

        status = pipeline.begin(session, loop)
    if loop_text.done_rule(loop) == loop_text.ISSUES:
        from . import swarm

        if not any(found := swarm.survey(session, 20)):
            raise Error("swarm has nothing to do: no issue is ready.", "context-md issue list")
        status = swarm.describe(*found)
    told = [f"contextmd: {mode} started, for up to {loop.maxReinforcements} rounds. {loop_text.checked_by(loop)}"]
    if loop.item:
        told.append(pipeline.queue_of(loop).listing(session.start_dir))
    if "--until" in task:
        told.append('--until was left in the task. As a check it goes at the end, in quotes: --until "pytest -q"')
    with session.edit() as state:
        if old := loop_state.active(session):
            old.end("replaced", f"replaced by {mode}.")
            loop_state.save(session, old)
            told.append(f"It replaces {old.mode} ({text.line(old.task, 60)}).")
        loop_state.save(session, loop)
        state.call_off()
    return Answer(
        user="\n".join([*told, loop_text.HOW_TO_CANCEL]), model=f"{loop_text.brief(loop)}\n\n{status}".strip()
    )


def cancel(session: Session) -> Loop | None:
    """Cancel the session's loop and any pending wrap-up. Returns the loop, if there was one."""
    with session.edit() as state:
        state.call_off()
        state.item = ""
        if loop := loop_state.active(session):
            loop.end("cancelled", "cancelled.")
            loop.cancelledAt = loop.deactivatedAt
            loop_state.save(session, loop)
    return loop


def on_prompt(session: Session, event: Event, prompt: str, typed: bool) -> Answer | None:
    """Any other prompt, in a session that has or had a loop."""
    with session.lock():
        loop = loop_state.load(session)
        if loop is None:
            return None
        loop.lastStop = ""
        answer = _react(session, event, loop, prompt, typed) if loop.active else None
        loop_state.save(session, loop)
    return answer


def _react(session: Session, event: Event, loop: Loop, prompt: str, typed: bool) -> Answer | None:
    if loop.stale:
        loop.end(*STALE)
        return Answer(user=f"contextmd: {loop_text.summary(loop)}")
    turn = event.text("prompt_id")
    answer = None
    if typed and keywords.is_continue(prompt, lambda: session.settings["loop.aliases"]):
        loop.paused, loop.idleStops, loop.transcriptOffset = "", 0, files.size(session.transcript)
        answer = Answer(user=f"contextmd: {loop.progress()} goes on.", model=loop_text.brief(loop))
    elif loop.paused:
        loop.paused = INTERRUPTED if typed else loop.paused
        return None
    elif not loop.waiting and (
        was_interrupted(session, loop) or (typed and turn and loop.promptId and turn != loop.promptId)
    ):
        return pause_after_interrupt(loop).add(Answer(model=text.prompt("loop-paused", mode=loop.mode)))
    loop.touch(event)
    return answer


def was_interrupted(session: Session, loop: Loop) -> bool:
    rows = transcript.backwards(session.transcript, (messages.INTERRUPTED.encode(),), loop.transcriptOffset)
    said = (words for _, row in rows if row.get("type") == "user" for words in transcript.texts(transcript.blocks(row)))
    return any(words.startswith(messages.INTERRUPTED) for words in said)


def cancel_is_held(session: Session, since: int) -> bool:
    """Claude Code keeps a slash command, or anything typed during a check, until the turn ends, and a loop's does not."""
    held = [] if session.state.run else transcript.held_prompts(session.transcript, since)
    typed = (p for p in held if not messages.is_machine_text(p) and not scheduled_prompts.is_scheduled(session, p))
    return any(
        messages.slash_command(prompt)[0] == "contextmd:cancel"
        or keywords.is_cancel(prompt, lambda: session.settings["loop.aliases"])
        for prompt in typed
    )


def pause_after_interrupt(loop: Loop) -> Answer:
    loop.paused = INTERRUPTED
    return Answer(user=f'contextmd: {loop.progress()} is paused, as you interrupted it. "continue" takes it up again.')


def excuse_interruption(session: Session) -> None:
    """The user pressed Esc only to ask for a handoff, and wants the loop to go with it."""
    with session.lock():
        if loop := loop_state.active(session):
            loop.transcriptOffset, loop.lastStop = files.size(session.transcript), ""
            loop.touch(session.event)
            loop_state.save(session, loop)


def session_ended(session: Session, reason: str) -> None:
    with session.lock():
        if (loop := loop_state.active(session)) is None:
            return
        if reason == "clear" and not session.state.pending:
            loop.end("cleared", "the session was cleared.")
        elif reason != "clear":
            loop.paused = loop.paused or INTERRUPTED
        loop_state.save(session, loop)


def hand_off(session: Session, message: str) -> None:
    """End the session's loop, if it has one, because something else has taken the work over."""
    with session.lock():
        if loop := loop_state.active(session):
            loop.end("handed_off", message)
            loop_state.save(session, loop)


def carry_over(previous: Session, session: Session) -> Loop | None:
    """Move a loop to the session that continues its work.

    It comes from the state folder and never from the handoff file, which the model can write.
    """
    with previous.lock():
        if (loop := loop_state.active(previous)) is None:
            return None
        moved = Loop(**vars(loop))
        moved.paused = INTERRUPTED if loop.paused == INTERRUPTED else ""
        moved.promptId = moved.lastStop = ""
        moved.transcriptOffset = moved.idleStops = 0
        moved.touch()
        with session.lock():
            loop_state.save(session, moved)
        hand_off(previous, "carried on in a fresh context.")
    return moved


def reintroduce(session: Session, loop: Loop) -> Answer:
    """The loop, for a context that has been cleared or compacted."""
    brief = loop_text.brief(loop)
    if loop.item:
        from . import pipeline

        brief += "\n\n" + text.clip(pipeline.hold(session, loop), 1500)
    if loop.paused:
        return Answer(user=f'contextmd: {loop.progress()} is paused. "continue" takes it up again.')
    return Answer(user=f"contextmd: {loop.progress()} carries on.", model=brief)


def everywhere(project: str | None = None) -> list[tuple[Session, Loop]]:
    """The active loops of every session, or of one project's."""
    found = []
    for name in filter(valid_session_id, paths.entries(paths.state_dir())):
        try:
            session = Session(name)
            loop = loop_state.active(session)
        except Error:
            continue  # one session's unreadable state must not keep the others from being cancelled
        if loop and (project is None or paths.inside(loop.projectDir, project)):
            found.append((session, loop))
    return found
