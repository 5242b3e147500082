"""Applying a loop's done rule at a Stop."""

from __future__ import annotations

from typing import Any

from ...claude import messages, tasks
from ...core import clock, files, text
from ...core.errors import Error
from ..state import loop_state
from ..state.loop_state import Loop
from ..state.store import Session
from . import loop_text
from .control import cancel_is_held, suggestion


class Verdict:
    """`ending` is a reason and a message if the loop is over. Otherwise the model is told `status`."""

    def __init__(
        self, *, ending: tuple[str, str] | None = None, status: str = "", failure: str = "", news: str = ""
    ) -> None:
        self.ending = ending
        self.status = status
        # For the user, in one line each: what went wrong, and what was begun.
        self.failure, self.news = failure, news


def judge(session: Session, loop: Loop, reply: str) -> Verdict:
    """Runs the checks, so it is called with no lock held. Its results are left in `loop`."""
    rule = loop_text.done_rule(loop)
    verdict = Verdict(status=text.prompt("loop-unclaimed"))
    claimed = messages.claims_done(reply)
    if session.state.run and "next up" in reply.lower():
        from ..words import next_up

        # A workflow's step says that it is over by naming the one that follows.
        loop.nextUp = next_up.command(reply) or loop.nextUp
        claimed = claimed or (bool(next_up.command(reply)) and not session.state.wrap)
    if rule == loop_text.ISSUES:
        verdict = _swarm(session, loop)
    elif rule == loop_text.CHECKS and (claimed or not (loop.partialWorkPasses and session.state.wrap)):
        verdict = _checked(session, loop) or _done(session, loop)
    elif rule == loop_text.QUEUE:
        verdict = _pipeline(session, loop, claimed)
    elif claimed:
        verdict = _checked(session, loop) or _open_tasks(session) or _done(session, loop)
    if not verdict.ending and (why := messages.blocked_because(reply)):
        return Verdict(ending=("blocked", f"the model is blocked: {text.line(why, 500)}"))
    return verdict


def _done(session: Session, loop: Loop, what: str = "done") -> Verdict:
    if loop.checks:
        return Verdict(
            ending=("verified", f"{what}, and verified by {loop_text.commands(loop)}{loop_text.place(loop)}.")
        )
    advice = f"To have it checked next time: {suggestion(session)}"
    return Verdict(
        ending=("unverified", f"{what}, by the model's word. It was not verified: no checks are set. {advice}")
    )


def _checked(session: Session, loop: Loop) -> Verdict | None:
    """The first failing check, if there is one."""
    if not loop.checks:
        return None
    from ...checks import running

    began = files.size(session.transcript)

    def cancelled() -> bool:
        now = loop_state.active(session)
        return now is None or now.id != loop.id or cancel_is_held(session, began)

    results: list[dict[str, Any]] = []
    for result in running.run([running.Check(**c) for c in loop.placed_checks()], loop.timeout, is_cancelled=cancelled):
        results.append(
            {
                "name": result.check.name,
                "command": result.check.command,
                "passed": result.passed,
                "exitCode": result.exit_code,
                "seconds": result.seconds,
                "summary": result.summary,
                "output": result.output,
            }
        )
        if not result.passed:
            break
    last = results[-1]
    loop.lastVerification = {"at": clock.stamp(), "passed": last["passed"], "results": results}
    if last["passed"]:
        return None
    summary = last["summary"] + loop_text.place(loop)
    return Verdict(
        status=text.prompt("loop-failed", summary=summary, output=last["output"] or "(nothing)"), failure=summary
    )


def _open_tasks(session: Session) -> Verdict | None:
    if not (items := tasks.open_items(session)):
        return None
    listing = "\n".join(f"- {text.line(item, 150)}" for item in items[:20])
    return Verdict(status=text.prompt("loop-open-tasks", items=listing), failure=text.plural(len(items), "open task"))


def _swarm(session: Session, loop: Loop) -> Verdict:
    from . import swarm

    try:
        found = swarm.survey(session, loop.timeout)
    except Error as error:
        return Verdict(ending=("blocked", error.fact))
    if any(found):
        return Verdict(status=swarm.describe(*found), news=f"{len(found[0])} ready, {len(found[1])} in progress")
    return Verdict(ending=("verified", "no issue is ready or in progress."))


def _pipeline(session: Session, loop: Loop, claimed: bool) -> Verdict:
    from . import pipeline

    try:
        if pipeline.still_queued(loop):
            problem = _checked(session, loop) if claimed else Verdict(status=text.prompt("loop-unclaimed"))
            if problem:
                problem.status = f"{text.clip(pipeline.hold(session, loop), 1500)}\n\n{problem.status}"
                return problem
        elif not claimed:
            loop.lastVerification = {}
        status = pipeline.advance(session, loop)
    except Error as error:
        return Verdict(ending=("blocked", error.fact))
    if status:
        return Verdict(status=status, news=f"next: {text.line(loop.item)}")
    if loop.checks and not loop.lastVerification.get("passed") and (problem := _checked(session, loop)):
        return problem
    return _done(session, loop, "the queue is empty")
