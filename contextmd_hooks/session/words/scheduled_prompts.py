"""Scheduled prompts. The model writes them, and they arrive looking exactly like typed ones."""

from __future__ import annotations

from ...core import fastjson, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...claude.protocol import Event
    from ..state.loop_state import Loop
    from ..state.store import Session

_KEPT = 50


def _key(prompt: object) -> str:
    # Stop events cut a scheduled prompt at 1,000 characters.
    return " ".join(str(prompt)[:900].split())[:200]


def remember(session: Session, event: Event) -> None:
    given = [cron.get("prompt") for cron in fastjson.objects(event.data.get("session_crons"))]
    for call in fastjson.objects(event.data.get("tool_calls")):
        if call.get("tool_name") in ("CronCreate", "ScheduleWakeup"):
            given.append(fastjson.mapping(call.get("tool_input")).get("prompt"))
    if new := [key for key in map(_key, filter(None, given)) if key not in session.state.scheduled]:
        with session.edit() as state:
            state.scheduled = (state.scheduled + new)[-_KEPT:]


def is_scheduled(session: Session, prompt: str) -> bool:
    if _key(prompt) in session.state.scheduled:
        return True
    try:
        stored = fastjson.mapping(fastjson.loads(files.read_text(session.schedule_file) or ""))
    except ValueError:
        return False
    return any(_key(task.get("prompt")) == _key(prompt) for task in fastjson.objects(stored.get("tasks")))


def until_was_not_typed(session: Session, loop: Loop) -> bool:
    """The second guard, before `--until` first runs: by now the transcript says who sent the prompt."""
    from ...claude import digest, transcript
    from . import keywords

    rows = transcript.backwards(session.transcript, (b"until",), loop.transcriptOffset)
    origins = [
        digest.from_machine(row)
        for _, row in rows
        if row.get("type") == "user"
        for words in transcript.texts(transcript.blocks(row))
        if keywords.split_until(words.replace("</command-args>", "").strip())[1] == loop.until
    ]
    return bool(origins) and all(origins)
