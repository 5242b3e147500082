"""The mod's way into the library. It is no hook: the mod starts it, and is answered with its next view."""

from __future__ import annotations

from ..claude import protocol
from ..claude.answer import Answer
from ..claude.events import ModCall
from ..session.events import mod_view
from ..session.state.store import Session


def on_call(event: ModCall) -> Answer:
    session = Session.of(event)
    additions: dict[str, object] = {}
    if event.subject != "view" or session.state.clearing:
        from ..session.events import mod_calls  # slow to load, and most calls only ask for the view

        additions = mod_calls.BY_SUBJECT[event.subject](session, event)
    answer = Answer()
    answer.to_mod = mod_view.describe(session) | additions
    return answer


HANDLERS: protocol.Handlers = {ModCall: on_call}


def main() -> None:
    protocol.serve("mod", HANDLERS)
