"""How a loop ends once its work is accepted: verified, or why not. It does no I/O."""

from __future__ import annotations

from ...core import text
from ..state import loop_state
from ..state.records import ABOUT_TESTS, Loop, Work
from . import loop_text
from .endings import Ending

NOTHING_CHANGED = "no file was changed, and the check already passed"
_REASONS_SHOWN = 600


def doubt(work: Work) -> str:
    """Why passing checks do not verify this work. Empty if they do."""
    if work.doubt and work.reasons:
        return f"{work.doubt}. The model's reasons: {text.line(work.reasons, _REASONS_SHOWN).rstrip('.')}"
    if work.doubt and ABOUT_TESTS in work.asked:
        return f"{work.doubt}. The model gave no reason"
    if work.doubt:
        return work.doubt
    if work.changed_nothing:
        return NOTHING_CHANGED
    return ""


def left_open(work: Work) -> str:
    return f"{work.open_boxes} stayed open" if work.open_boxes else ""


def refused(loop: Loop, work: Work) -> Ending | None:
    if loop.strict and work.doubt:
        return Ending(loop_state.CHANGED_TESTS, f"it failed under checks.strict: {doubt(work)}.")
    return None


def checked(loop: Loop, what: str, doubts: list[str], remarks: list[str]) -> Ending:
    """`what` has happened, as in "done"."""
    if doubts:
        return Ending(loop_state.UNVERIFIED, _sentences(f"{what}, but not verified: {'; '.join(doubts)}", *remarks))
    verified = f"{what}, and verified by {loop_text.commands(loop)}{loop_text.place(loop)}"
    return Ending(loop_state.VERIFIED, _sentences(verified, *remarks))


def unchecked(what: str, remarks: list[str], command_to_set_a_check: str) -> Ending:
    facts = _sentences(f"{what}, by the model's word", *remarks, "It was not verified: no checks are set")
    return Ending(loop_state.UNVERIFIED, f"{facts} To have it checked next time: {command_to_set_a_check}")


def _sentences(*parts: str) -> str:
    return " ".join(f"{part}." for part in parts)
