"""A loop over a plan. `context-md` keeps the fixed list, ticks and commits, and the loop holds the item in hand."""

from __future__ import annotations

from typing import Any, NamedTuple

from ...claude import transcript
from ...core import paths, text
from ...core.errors import Error
from ...planning.plans import ledger
from ..queue import holding
from ..state.records import Loop
from ..state.store import Session
from ..words.options import PlanOptions
from . import loop_text, own_command

# The prompt's hook has 30 s. That of a Stop has 300 s besides the checks, and a commit may be tried twice.
_SECONDS = 20
_SECONDS_TO_HAND_IN = 260
_SECONDS_TO_COMMIT = 100
_LONGEST_ITEM = 6_000
_LONGEST_REMINDER = 1_500


class Step(NamedTuple):
    # Lines for the user.
    news: list[str] = []
    # The item to do now: its `label`, `text`, `number` and `total`, and the `path` of a file that holds `whole`.
    item: dict[str, Any] = {}
    # The same with the plan's text around it.
    whole: str = ""
    # With no item to do: why others are still open, if any are.
    held_back: str = ""
    was_repaired: bool = False
    # Of the work that was handed in: its `status` and `detail`, or else a `reason` and `evidence`.
    landed: dict[str, str] = {}
    refusal: dict[str, str] = {}


def begin(session: Session, loop: Loop, goal: str, options: PlanOptions) -> Step:
    _require_no_other_holder(session, loop)
    earlier = session.active_loop()
    _note_interrupt(session, earlier)
    doubts_ticks = bool(earlier and earlier.plan == loop.plan and earlier.workedInThePause)
    loop.planRequest = {
        "goal": goal,
        "per": options.per,
        "commits": options.commits,
        "commit_seconds": _SECONDS_TO_COMMIT,
    }
    checks = [check["command"] for check in loop.checks]
    step = _take(session, loop, "begin", request=loop.planRequest, checks=checks, doubts_ticks=doubts_ticks)
    if not step.item:
        raise Error(f"{options.file} has nothing to do: {why_nothing_is_left(step)}.")
    holding.hold_for_loop(loop.plan, session)
    return step


def why_nothing_is_left(step: Step) -> str:
    return step.held_back or "every item is ticked or optional"


def guard(session: Session, loop: Loop) -> Step:
    return _take(session, loop, "guard", label=loop.item)


def pause(session: Session, loop: Loop) -> Step:
    """From now on, what changes is the user's."""
    return _take(session, loop, "pause", label=loop.item)


def hand_in(session: Session, loop: Loop, status: str, detail: str) -> Step:
    about = {"label": loop.item, "status": status, "detail": detail, "commands": loop_text.commands(loop)}
    return _take(session, loop, "hand_in", _SECONDS_TO_HAND_IN, **about)


def resume(session: Session, loop: Loop) -> Step:
    """After a pause. The item to do may be another now."""
    _require_no_other_holder(session, loop)
    _note_interrupt(session, loop)
    return _take(session, loop, "resume", label=loop.item, request=loop.planRequest, doubts_ticks=loop.workedInThePause)


def end(session: Session, loop: Loop) -> list[str]:
    """Returns lines for the user. If this is never called, the next command on the plan does the same."""
    if holding.holder(loop.plan, other_than=session):
        return []
    try:
        _note_interrupt(session, loop)
        return _take(session, loop, "end").news
    except (Error, OSError) as error:
        return [f"warning: {paths.shown(loop.plan, session.start_dir)} could not be looked at: {error}"]


def _require_no_other_holder(session: Session, loop: Loop) -> None:
    holder = holding.holder(loop.plan, other_than=session)
    if holder:
        raise Error(f"{holder} is already working through {paths.shown(loop.plan, session.start_dir)}.")


def _note_interrupt(session: Session, loop: Loop | None) -> None:
    """No hook hears of the tool step that Esc cuts short, but what it wrote is the model's work."""
    if loop is None or not loop.plan:
        return
    interrupted_at = transcript.first_interrupted_at(session.transcript, loop.transcriptOffset)
    if interrupted_at:
        ledger.note_life(loop.plan, interrupted_at)


def _take(session: Session, loop: Loop, name: str, seconds: float = _SECONDS, **arguments: object) -> Step:
    folder = session.start_dir if paths.inside(session.start_dir, loop.projectDir) else loop.projectDir
    return Step(**own_command.ask(["plan", "step", name, loop.plan], folder, seconds, arguments))


def first_description(step: Step) -> str:
    return _fitted(step.whole, step.item, _LONGEST_ITEM)


def description(item: dict[str, Any]) -> str:
    """For a context that may have seen the text around it already."""
    return _fitted(item["text"], item, _LONGEST_ITEM)


def reminder(session: Session, loop: Loop) -> str:
    """The item in hand again, in short."""
    holding.hold_for_loop(loop.plan, session)
    return _fitted(loop.planItem["text"], loop.planItem, _LONGEST_REMINDER)


def _fitted(content: str, item: dict[str, Any], limit: int) -> str:
    return f"{text.clip(content, limit, keep_start=0.6)}\n\n{text.prompt('plan-pointer', path=item['path'])}"
