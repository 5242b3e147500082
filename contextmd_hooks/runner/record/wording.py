"""An event in words, for the log and the live view. It does no I/O."""

from __future__ import annotations

from ...core import clock, text
from ...core.redact import redact
from ..results import ItemResult
from . import events
from .events import Event

WAITING = "waiting up to"


def waiting_for(commands: list[str], limit_seconds: float) -> str:
    """A job's action while its loop waits for background commands."""
    action = f"{WAITING} {clock.length(limit_seconds)} (run.idle_minutes) for a background command"
    named = text.line(redact("; ".join(filter(None, commands))))
    return f"{action}: {named}" if named else action


def news(event: Event) -> list[str]:
    """What someone who is watching is told."""
    return [redact(line) for line in _news(event)]


def details(event: Event) -> list[str]:
    """What only the log has."""
    return [redact(line) for line in _details(event)]


def _details(event: Event) -> list[str]:
    kind = event["kind"]
    if kind == events.DETAIL:
        return [event["text"]]
    if kind == events.STEP and "action" in event:
        return [f"  {event['action']}"]
    if kind == events.SESSION_STARTED:
        return [f"session id {event['session_id']}"]
    if kind == events.SESSION_ENDED:
        return [f"session {event['number']} ended: {event['outcome']}"]
    if kind == events.ENDED:
        return [f"{event['status']}: {event['message']}"]
    return []


def _news(event: Event) -> list[str]:
    kind = event["kind"]
    if kind == events.NOTE:
        return [event["text"]]
    if kind == events.SESSION_STARTED:
        return [f"session {event['number']}: {event['about']['item']}"]
    if kind == events.CHECKED:
        failures = [f"check failed: {result['summary']}" for result in event["results"] if not result["passed"]]
        return failures + [f"sent back: {result['refused']}" for result in event["results"] if result.get("refused")]
    if kind == events.REVIEWED and event["review"]:
        return [f"the review finds: {text.line(finding, 500)}" for finding in event["review"]["findings"]]
    if kind == events.ITEM:
        return [ItemResult.from_json(event["item"]).as_note()]
    if kind == events.SAID:
        return [f"the user says: {' '.join(event['words'].split())}"]
    if kind == events.HEARD:
        return ["the model has the user's message"]
    if kind == events.STOP_ASKED:
        return ["stopping now" if event["now"] else "stopping after the step in hand"]
    if kind == events.UNDONE:
        return [f"back to after session {event['to']}" if event["to"] else "back to the start"]
    return []
