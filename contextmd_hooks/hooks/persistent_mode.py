"""persistent-mode: keeps a loop going until its work is checked. With `--every-stop` it answers all other Stops too."""

from __future__ import annotations

import sys

from ..claude import host, protocol
from ..claude.answer import Answer
from ..claude.events import Stop
from ..session.state.store import Session
from . import shared_stop


def on_stop(event: Stop) -> Answer:
    if not event.mod:
        host.remove_idle_flag()
    session = Session.of(event)
    if "--every-stop" in sys.argv or session.going_loop():
        return shared_stop.answer(session, event)
    return Answer()


HANDLERS: protocol.Handlers = {Stop: on_stop}


def main() -> None:
    protocol.serve("persistent-mode", HANDLERS)
