"""What the transcript shows the user to have done during a turn. No event tells of these."""

from __future__ import annotations

from ...claude import messages, transcript
from ..state import loop_state, wrap_up
from ..state.records import Loop
from ..state.store import Session
from ..words import commands, keywords


def was_interrupted(session: Session, loop: Loop) -> bool:
    """Esc while the loop is only waiting interrupts nothing of it."""
    if loop_state.status(loop) != loop_state.RUNNING:
        return False
    return transcript.was_interrupted(session.transcript, loop.transcriptOffset)


def cancel_is_held(session: Session, since: int) -> bool:
    """Claude Code holds a slash command, or anything typed during a check, until the turn ends. A loop's never does."""
    if session.state.run:
        return False
    return any(_is_typed_cancel(session, prompt) for prompt in transcript.held_prompts(session.transcript, since))


def cancel_went_unheard(session: Session) -> bool:
    """Whether the user's last word in this turn was a cancel, which no hook has acted on."""
    if session.state.run or wrap_up.phase(session.state) == wrap_up.DECLINED:
        return False
    return _is_typed_cancel(session, transcript.last_mid_turn_prompt(session.transcript))


def _is_typed_cancel(session: Session, sent: str) -> bool:
    if not messages.was_typed(sent, session.state.scheduled, session.start_dir):
        return False
    prompt = messages.without_editor_blocks(sent)
    name, _ = messages.slash_command(prompt)
    return name == "contextmd:cancel" or keywords.is_cancel(prompt, session.aliases)


def until_was_not_typed(session: Session, loop: Loop) -> bool:
    """The last guard before `--until` first runs. By now the transcript says who sent the prompt."""
    if not loop.until or loop.lastVerification or session.state.run:
        return False
    prompts = transcript.prompts_holding(session.transcript, "until", loop.transcriptOffset)
    typed = [was_typed for prompt, was_typed in prompts if loop.until in _untils_in(session, prompt)]
    return bool(typed) and not any(typed)


def _untils_in(session: Session, prompt: str) -> list[str]:
    """`--until` may stand first in the task, so the prompt is also read less its command, and less its mode."""
    readings = [prompt]
    command = commands.recognise(prompt, session.aliases)
    if command:
        _, after_the_mode = commands.first_word(command.arguments)
        readings += [command.arguments, after_the_mode]
    return [keywords.split_until(reading)[1] for reading in readings]
