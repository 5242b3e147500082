"""detect-handoff: reads each prompt, and answers the ones that are meant for contextmd."""

from __future__ import annotations

import time

from ..claude import messages
from ..claude.protocol import Answer, Event, serve
from ..session.state.store import ASKED, CLOSED, FRESH_SECONDS, Session
from ..session.words import keywords


def handle(event: Event) -> Answer | None:
    prompt = event.text("prompt")
    if event.agent_id or keywords.context_limit_stop(event):
        return None
    session = Session.of(event)
    typed = _was_typed(session, prompt)
    if typed and session.state.announced:
        from ..session.queue import delivery

        delivery.typed(session, prompt)
    if typed and (answer := _command(session, prompt)):
        return answer

    answer = Answer()
    if session.has_had_loop():
        from ..session.loop import control

        answer.add(control.on_prompt(session, event, prompt, typed))
    if typed:
        answer.add(_new_work(session, prompt, event.text("prompt_id")))
        if mode := keywords.lacks_colon(prompt):
            answer.add(Answer(user=f'contextmd: no loop was started. For one, begin with "{mode}:".'))
    return answer if answer.user or answer.model else None


def _was_typed(session: Session, prompt: str) -> bool:
    if session.state.run or messages.is_machine_text(prompt):
        return False
    if session.may_have_schedule():
        from ..session.words import scheduled_prompts

        return not scheduled_prompts.is_scheduled(session, prompt)
    return True


def _command(session: Session, prompt: str) -> Answer | None:
    def aliases() -> dict[str, str]:
        return dict(session.settings["loop.aliases"])

    name, arguments = messages.slash_command(prompt)
    if name.startswith("contextmd:"):
        name = name.removeprefix("contextmd:")
    elif prompt[:200].lstrip().startswith("contextmd:"):
        return None  # one of our own messages, pasted back
    elif (session.state.wrap or session.has_had_loop()) and keywords.is_cancel(prompt, aliases):
        name = "cancel word"
    elif request := keywords.mode_request(prompt, aliases):
        name, arguments = "keyword", " ".join(request)
    elif (tool := keywords.handoff_request(prompt)) is not None:
        name, arguments = "switch" if tool else "handoff", tool
    else:
        return None
    from ..session.events import commands

    return commands.answer(session, name, arguments)


def _new_work(session: Session, prompt: str, turn: str) -> Answer | None:
    """An ordinary prompt: the user is working on, so `/clear` no longer means "resume"."""
    stored = session.state
    hint = bool(stored.level and not stored.hinted and keywords.asks_broad_search(prompt))
    if not (stored.pending or stored.model_note or hint or stored.clearing or stored.item or stored.wrap == ASKED):
        return None
    from ..session.state import loop_state

    with session.edit() as state:
        answer = Answer(model=state.model_note)
        if state.pending and state.wrap == CLOSED and not loop_state.active(session):  # they were told otherwise
            answer.user = 'contextmd: /clear now starts afresh. To carry the work over, say "handoff" first.'
        state.model_note, state.pending, state.hinted = "", False, state.hinted or hint
        state.clearing, state.joined_in = "", True
        if turn and turn != state.wrap_turn:
            state.call_off()
        if 0 < state.item_finished < time.time() - FRESH_SECONDS:
            state.item = ""  # what follows is other work, and finishing it is not finishing the item
    if hint:
        from ..core import text

        answer.add(Answer(model=text.prompt("delegate-hint")))
    return answer


def main() -> None:
    serve("detect-handoff", "UserPromptSubmit", handle)
