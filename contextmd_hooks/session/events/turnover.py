"""What follows a finished turn in the terminal: queueing its Next Up command, and clearing for the next item."""

from __future__ import annotations

from ...claude import host, messages, tmux
from ...claude.protocol import Answer, Event
from ...core import fastjson, text
from ...core.paths import project_queue
from ..queue import delivery
from ..queue.queue_file import Queue
from ..state.store import Session
from ..words import next_up


def after_turn(session: Session, event: Event) -> Answer:
    if not host.attended() or session.state.pending:
        return Answer()
    reply = event.text("last_assistant_message")
    command = next_up.command(reply) if session.settings["queue.follow_next_up"] else ""
    answer, queued = _follow(session, command) if command else (Answer(), False)
    # A question, a running agent or a user who has joined in all mean that the item is not over.
    busy = any(task.get("type") != "shell" for task in fastjson.objects(event.data.get("background_tasks")))
    asks = reply.rstrip().rstrip("*_").endswith("?") or messages.blocked_because(reply)
    item_ended = session.state.item and not session.state.joined_in and not asks
    if (
        (queued or item_ended)
        and not busy
        and host.can_clear_itself(session.settings)
        and delivery.would_start(session)
    ):
        tmux.clear_when_idle(session)
        answer.add(Answer(user="contextmd: clearing for the next queued item."))
    return answer


def _follow(session: Session, command: str) -> tuple[Answer, bool]:
    queue = Queue(project_queue(session.project))
    if any(item.text == command for item in queue.items()):
        return Answer(), True
    with session.edit() as state:
        state.followed = [*state.followed[-50:], command]
    if state.followed.count(command) > next_up.MAX_REPEATS:
        return Answer(user=f"contextmd: {text.line(command)} keeps being named next, so it is not queued again."), False
    queue.add(command, first=True)
    return Answer(user=f"contextmd: queued {text.line(command)}. /clear starts it."), True
