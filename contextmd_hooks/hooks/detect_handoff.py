"""detect-handoff: reads each prompt, and answers the ones that are meant for contextmd."""

from __future__ import annotations

from ..core.protocol import Answer, Event, serve
from ..session import speech
from ..session.state import Session


def handle(event: Event) -> Answer | None:
    prompt = event.text("prompt")
    if event.agent_id or speech.is_machine_text(prompt):
        return None
    session = Session.of(event)
    if session.state.announced:
        from ..session import delivery

        delivery.typed(session, prompt)
    name, arguments = speech.slash_command(prompt)
    answer = None
    if name.startswith("contextmd:"):
        from . import slash

        answer = slash.answer(session, name.removeprefix("contextmd:"), arguments)
    return answer or _ordinary_prompt(session)


def _ordinary_prompt(session: Session) -> Answer | None:
    if not (session.state.pending or session.state.model_note):
        return None
    with session.edit() as state:
        note, state.model_note, state.pending = state.model_note, "", False
    return Answer(model=note)


def main() -> None:
    serve("detect-handoff", "UserPromptSubmit", handle)
