"""What a run's session is told first."""

from __future__ import annotations

from ..claude.answer import Answer
from ..core import text
from ..session.events.actions import loops, taking_up
from ..session.handoff import carried
from ..session.state.records import Loop, Opening
from ..session.state.store import Session
from .assignment import Assignment
from .journal import Progress

# One hook's answer has to hold these, the loop's brief and at least the start of a handoff.
_LONGEST_FEEDBACK = 3000
_ROOM_FOR_MESSAGES = 3000


def write(assignment: Assignment, session: Session, loop: Loop, progress: Progress, previous: Session | None) -> int:
    """`previous` is the session whose handoff it starts from. Returns how many of the user's messages it will have had."""
    run = assignment.run
    with run.record.lock:
        run.record.refresh()
        history = run.record.history
        offset = run.record.offset
        said = [message.words for message in history.said]
        previous_entry = history.by_id(previous.id) if previous else None
    with session.edit() as state:
        state.run_record = run.record.path
        state.run_offset = offset
    # The handoff has those that the session before it had.
    new_messages = said[previous_entry.heard :] if previous_entry else said
    carried.add_remarks(session, new_messages)

    rules = Answer(model=text.prompt("unattended")).add(loops.reintroduce(session, loop))
    # An issue has its findings among its news, which also knows if a person has withdrawn them.
    news = assignment.escort.news() if assignment.gated else _about_findings(progress.findings)
    rules.add(Answer(model=_feedback(progress, news, is_first=previous is None)))
    if progress.was_undone:
        rules.add(Answer(model=text.prompt("run-undone")))
    rules.add(Answer(model=_about_messages(new_messages, run.log_path)))

    _with_what_came_before(session, assignment.prompt, previous, rules).save(session.opening_file)
    return len(said)


def _about_findings(findings: list[str]) -> str:
    if not findings:
        return ""
    return text.prompt("review-findings", findings="\n".join(f"- {finding}" for finding in findings))


def _feedback(progress: Progress, news: str, is_first: bool) -> str:
    parts = []
    if progress.inspection:
        parts.append(text.prompt("run-inspection", findings=text.clip(progress.inspection, _LONGEST_FEEDBACK)))
    elif news:
        parts.append(text.clip(news, _LONGEST_FEEDBACK))
    if progress.last_failure:
        room = _LONGEST_FEEDBACK // 3 if parts else _LONGEST_FEEDBACK
        parts.append(text.prompt("run-retry", reason=text.clip(progress.last_failure, room, keep_start=0.4)))
    if is_first and not parts:
        parts.append(progress.first_failure)
    return "\n\n".join(parts)


def _about_messages(messages: list[str], log_path: str) -> str:
    if not messages:
        return ""
    shown = messages[-1:]
    for message in reversed(messages[:-1]):
        if text.units("".join([message, *shown])) > _ROOM_FOR_MESSAGES:
            break
        shown.insert(0, message)
    about = text.prompt("run-said-earlier", messages="\n\n".join(shown))
    if len(shown) < len(messages):
        about += "\n\n" + text.prompt("run-said-cut", path=log_path)
    return about


def _with_what_came_before(session: Session, prompt: str, previous: Session | None, rules: Answer) -> Opening:
    if previous:
        return taking_up.opening(session, taking_up.inherit(session, previous), rules)
    carried.add_request(session, prompt)
    notes = taking_up.notes_of_the_run(session)
    return Opening(model=rules.model, parts=[notes, rules.model] if notes else [])
