"""What the model and the user are told about a handoff."""

from __future__ import annotations

from ...claude.answer import MAX_TEXT
from ...core import paths, text
from .handoff_file import CANCELLED, Handoff, quote

# Room for the gaps between the parts of an answer.
_SPARE = 200


def injection(handoff: Handoff, intro: str, beside: str = "") -> str:
    """The prompt `intro`, then as much of the handoff as reaches the model whole when `beside` goes with it."""
    lead = text.prompt(intro, path=handoff.path) + "\n\n"
    return lead + handoff.fitted(MAX_TEXT - _SPARE - text.units(beside) - text.units(lead))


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
    if len(handoff.requests) > 1:
        task += f"\n\nThe latest instruction:\n{quote(text.clip(handoff.requests[-1], 1500))}"
    return text.prompt("wake", task=task, path=handoff.path)


def resuming(handoff: Handoff, start_dir: str) -> str:
    task = text.line(_current_task(handoff), 200)
    return f"contextmd: resuming from {paths.shown(handoff.path, start_dir)}\nTask: {task}"


def _current_task(handoff: Handoff) -> str:
    """After a cancel, the first request may be the very work that must not go on."""
    if handoff.quoted(CANCELLED) and handoff.requests:
        return handoff.requests[-1]
    return handoff.task


def saved(handoff: Handoff, start_dir: str) -> str:
    sentence = f"The handoff is saved in {paths.shown(handoff.path, start_dir)}"
    if "problem" in handoff.meta:
        return f"{sentence}, but no snapshot could be taken: {handoff.meta['problem']}"
    if "snapshot" in handoff.meta:
        sentence += ", with a snapshot of the work tree"
    if "left_out" in handoff.meta:
        sentence += f" ({text.plural(int(handoff.meta['left_out']), 'file')} left out; the handoff says which)"
    return sentence + "."
