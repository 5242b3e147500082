"""What the model and the user are told about a handoff."""

from __future__ import annotations

from ...claude.answer import MAX_TEXT
from ...core import paths, text
from .handoff_file import Handoff, quote

# Room for the gaps between the parts of an answer.
_SPARE = 200


def injection(handoff: Handoff, intro: str, beside: str = "") -> str:
    """The prompt `intro`, then as much of the handoff as reaches the model whole when `beside` goes with it."""
    lead = text.prompt(intro, path=handoff.path) + "\n\n"
    return lead + handoff.fitted(MAX_TEXT - _SPARE - text.units(beside) - text.units(lead))


def wake(handoff: Handoff) -> str:
    task = quote(text.clip(handoff.task, 3_000))
    if len(handoff.requests) > 1:
        task += f"\n\nThe latest instruction:\n{quote(text.clip(handoff.requests[-1], 1500))}"
    return text.prompt("wake", task=task, path=handoff.path)


def resuming(handoff: Handoff, start_dir: str) -> str:
    return f"contextmd: resuming from {paths.shown(handoff.path, start_dir)}\nTask: {text.line(handoff.task, 200)}"


def saved(handoff: Handoff, start_dir: str) -> str:
    sentence = f"The handoff is saved in {paths.shown(handoff.path, start_dir)}"
    if "problem" in handoff.meta:
        return f"{sentence}, but no snapshot could be taken: {handoff.meta['problem']}"
    if "snapshot" in handoff.meta:
        sentence += ", with a snapshot of the work tree"
    if "left_out" in handoff.meta:
        sentence += f" ({text.plural(int(handoff.meta['left_out']), 'file')} left out; the handoff says which)"
    return sentence + "."
