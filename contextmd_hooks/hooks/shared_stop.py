"""The way from a Stop to its handler, which two of the executables share.

The plugin runs only `persistent-mode --every-stop`. Registered by hand, or by a session that began under
release 0.1.0, both run at once. Then persistent-mode answers a loop's Stops, and context-monitor the others.
"""

from __future__ import annotations

from ..claude.answer import Answer
from ..session.events import bookkeeping, idle

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..claude.events import Stop
    from ..session.state.store import Session


def belongs_to_a_loop(session: Session) -> bool:
    """This stays true if persistent-mode was quicker, and has already ended or paused the loop."""
    loop = session.latest_loop()
    return loop is not None and (loop.is_going or bool(loop.lastStop))


def answer(session: Session, event: Stop) -> Answer:
    if event.in_subagent:
        return Answer()
    reading = bookkeeping.note_stop(session, event)
    may_go_on_to_next_item = session.settings["queue.follow_next_up"] or bool(session.state.item)
    loop_is_going = session.going_loop() is not None
    if idle.stop(session.state, reading.level, event.reply, loop_is_going, may_go_on_to_next_item):
        return Answer()
    from ..session.events import stop

    return stop.handle(session, event, reading)
