"""The short texts about a handoff: what starts the model's turn, and what the user is told."""

from __future__ import annotations

from ...core import paths, text
from .conversation import REPLY, USER
from .handoff_file import CANCELLED, Handoff
from .markdown import quote


def wake(handoff: Handoff) -> str:
    cancelled = handoff.quoted(CANCELLED)
    if cancelled:
        return text.prompt(
            "wake-after-cancel",
            latest=quote(text.clip(_current_task(handoff), 3_000)),
            cancelled=quote(text.clip(cancelled, 1_500)),
            path=handoff.path,
        )
    task = quote(text.clip(handoff.task, 3_000))
    return text.prompt("wake", task=task + latest_message(handoff), path=handoff.path)


def latest_message(handoff: Handoff) -> str:
    """A paragraph to add, if the user's last words have had no reply and are not the task."""
    latest = _unanswered(handoff)
    if not latest or handoff.task in latest:
        return ""
    return f"\n\nThe user's latest message:\n{quote(text.clip(latest, 1500))}"


def _unanswered(handoff: Handoff) -> str:
    """The user's last message, unless a reply has closed its turn."""
    spoken = [message for message in handoff.messages if message.speaker in (USER, REPLY)]
    return spoken[-1].text if spoken and spoken[-1].speaker == USER else ""


def resuming(handoff: Handoff, start_dir: str) -> str:
    task = text.line(_current_task(handoff), 200)
    return f"contextmd: resuming from {paths.shown(handoff.path, start_dir)}\nTask: {task}"


def _current_task(handoff: Handoff) -> str:
    """After a cancel, the task may be the very work that must not go on."""
    if handoff.quoted(CANCELLED) and handoff.requests:
        return handoff.requests[-1]
    return handoff.task


def saved(handoff: Handoff, start_dir: str) -> str:
    sentence = f"The handoff is saved in {paths.shown(handoff.path, start_dir)}"
    if "problem" in handoff.meta:
        sentence += f", but no snapshot could be taken: {handoff.meta['problem'].rstrip('.')}"
    elif "snapshot" in handoff.meta:
        sentence += ", with a snapshot of the work tree"
    if "left_out" in handoff.meta:
        sentence += f" ({text.plural(int(handoff.meta['left_out']), 'file')} left out; the handoff says which)"
    if "not_updated" in handoff.meta:
        sentence += f". Its notes or its journal were not updated: {handoff.meta['not_updated'].rstrip('.')}"
    return sentence + "."
