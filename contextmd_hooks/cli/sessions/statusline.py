"""`context-md statusline`. It runs after every message, so like an idle hook it imports next to nothing."""

from __future__ import annotations

import os

from ...claude import transcript
from ...claude.protocol import Event, read_payload
from ...core import fastjson, files, paths, switches
from ...session.context import quota, usage
from ...session.state import loop_state
from ...session.state.store import Session


def saved_file() -> str:
    """Where `install --statusline` keeps the status line that was there before."""
    return paths.data_dir("statusline.json")


def main() -> None:
    parts = []
    payload: dict[str, object] = {}
    try:
        payload = read_payload()
        if not switches.hooks_are_disabled():
            parts.append(_ours(Event(payload, "Status")))
    except Exception as error:
        from ...claude import faults

        faults.failure("statusline", None, error)
        parts.append("contextmd: see context-md doctor")
    if os.path.exists(saved_file()):
        parts.insert(0, _theirs(payload))
    os.write(1, (" │ ".join(filter(None, parts)) + "\n").encode("utf-8", "replace"))
    os._exit(0)


def _ours(event: Event) -> str:
    began = fastjson.mapping(event.data.get("workspace")).get("project_dir")
    event.start_dir = began if isinstance(began, str) and began else event.start_dir
    session = Session.of(event)
    context = fastjson.mapping(event.data.get("context_window"))
    window = fastjson.count(context.get("context_window_size"))
    if window and window != session.state.window:
        with session.edit() as state:
            state.window = window
    quota.record(session, event.data.get("rate_limits"))

    tokens = transcript.total(fastjson.mapping(context.get("current_usage")))
    counted = transcript.Count(tokens, version=event.data.get("version"))
    session.state.model = str(fastjson.mapping(event.data.get("model")).get("id") or session.state.model)
    now = usage.measure(session.transcript, session.settings, session.start_dir, session.state, known=counted)
    parts = [f"context {'~' if now.estimated and now.tokens else ''}{now.percent_left}% left"]
    if loop := loop_state.active(session):
        parts.append(loop.progress() + (" paused" if loop.paused else ""))
    if queued := _queue_length(session.project):
        parts.append(f"queue {queued}")
    short = {"five_hour": "5h", "seven_day": "week"}
    parts += [f"{short[name]} {percent}% used" for name, percent in quota.used(event.data.get("rate_limits")).items()]
    return " · ".join(parts)


def _queue_length(project: str) -> int | str:
    content = files.read_text(paths.project_queue(project)) or ""
    if not content and not os.path.exists(paths.global_queue()):
        return 0
    try:
        if content.startswith("[") and (count := len(fastjson.loads(content))):
            return count  # the usual case, without the queue module's imports
        from ...session.queue.queue_file import Queue

        return len(Queue.of(project).items_for(project))
    except Exception:
        return "unreadable"


def _theirs(payload: dict[str, object]) -> str:
    try:
        command = fastjson.mapping(files.read_object(saved_file()).get("previous")).get("command")
        if not command:
            return ""
        import subprocess

        stdin = fastjson.dumps(payload).encode()
        done = subprocess.run(["sh", "-c", command], input=stdin, capture_output=True, timeout=5, check=False)
    except Exception:
        return ""
    return done.stdout.decode("utf-8", "replace").rstrip("\n")
