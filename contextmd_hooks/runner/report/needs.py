"""What a run needs from its owner. It does no I/O."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from ...claude import tool_approval
from ...core import text
from ...session.words import markers
from ..record.entries import SessionEntry
from ..record.history import History
from ..results import IN_REVIEW, SET_ASIDE, SUCCESSES, ItemResult

QUESTION = "question"
DENIED = "denied"
CHANGED_TESTS = "changed_tests"
DISTURBED = "disturbed"
UNCHECKED = "unchecked"
OPEN_ITEMS = "open_items"
OPEN_BOXES = "open_boxes"
UNHEARD = "unheard"
NEW_ITEMS = "new_items"
UNCOMMITTED = "uncommitted"
TO_REVIEW = "in_review"

_MOST_LINES = 20


class Need(NamedTuple):
    kind: str
    title: str
    text: str
    # What to do about it.
    advice: str = ""


def find(history: History, run_id: str, is_live: bool) -> list[Need]:
    questions = history.open_questions()
    latest = history.last_of_each_item()
    needs = [_question(session, run_id, len(questions) == 1) for session in questions]
    needs += _denials(_under_the_latest_permissions(history))
    needs += [_changed_tests(session, run_id) for session in latest if _has_doubtful_tests(session)]
    needs += _disturbed(history, run_id)
    needs += _open_items(history, is_live)
    needs += _in_review(history)
    needs += [_open_boxes(session) for session in latest if session.open_boxes and session.result]
    needs += _about_the_plan(history)
    if not is_live:
        needs += _unchecked(history, run_id)
        needs += _unheard(history)
    return needs


def gist(question: str) -> str:
    return text.line(markers.closing_question(question) or text.tail(question, 200), 200)


def _question(session: SessionEntry, run_id: str, is_the_only_one: bool) -> Need:
    title = f'Session {session.number} asks, about "{session.subject.item}"'
    how = "To answer" if is_the_only_one else "A message goes to every item, so name the one that you answer"
    advice = f'{how}: context-md runs say {run_id} "YOUR ANSWER"'
    if session.subject.issue and not session.denied:
        advice = f'To answer, from any clone: context-md issue comment {session.subject.issue} --body "YOUR ANSWER"'
    return Need(QUESTION, title, session.note, advice)


def _is_in_review(item: ItemResult) -> bool:
    return item.issue is not None and item.detail.startswith(IN_REVIEW)


def _in_review(history: History) -> list[Need]:
    items = [item for item in history.items if _is_in_review(item)]
    if not items:
        return []
    number = items[0].issue if len(items) == 1 else "N"
    advice = f"Read it with context-md issue diff {number}, then use issue merge {number} or issue reject {number}."
    lines = [f"{text.line(item.task)} - {item.detail}" for item in items]
    return [Need(TO_REVIEW, f"{text.plural(len(items), 'issue')} left in review", _first(lines), advice)]


def _under_the_latest_permissions(history: History) -> list[SessionEntry]:
    """The user may have carried the run on with more of them."""
    since = 0.0
    for earlier, later in zip(history.invocations, history.invocations[1:]):
        if _passed_on(earlier.arguments) != _passed_on(later.arguments):
            since = later.started
    return [session for session in history.standing() if session.started >= since]


def _passed_on(arguments: list[str]) -> list[str]:
    return arguments[arguments.index("--") :] if "--" in arguments else []


def _denials(sessions: list[SessionEntry]) -> list[Need]:
    calls: Counter[str] = Counter()
    tools: dict[str, None] = {}  # an ordered set
    for session in sessions:
        for denial in session.denied:
            calls[denial["call"] or denial["tool"]] += denial["times"]
            tools[denial["tool"]] = None
    if not calls:
        return []
    lines = [call if times == 1 else f"{call} ({times} times)" for call, times in calls.most_common()]
    advice = f"To allow that, add after --: {tool_approval.arguments_to_allow(list(tools))}"
    return [Need(DENIED, f"Claude Code denied {text.plural(sum(calls.values()), 'tool call')}", _first(lines), advice)]


def _has_doubtful_tests(session: SessionEntry) -> bool:
    was_approved = session.review is not None and session.review["approved"]
    is_told_with_its_issue = session.result is not None and _is_in_review(session.result)
    return bool(session.doubt) and not was_approved and not is_told_with_its_issue


def _changed_tests(session: SessionEntry, run_id: str) -> Need:
    title = f'Look at the tests of "{session.subject.item}"'
    doubt = f"{session.doubt[0].upper()}{session.doubt[1:]}."
    unnamed = [path for path in session.changed_tests if path not in doubt]
    return Need(CHANGED_TESTS, title, _first([doubt, *unnamed]), f"To see them: context-md runs diff {run_id}")


def _disturbed(history: History, run_id: str) -> list[Need]:
    """An issue's worktree holds nothing of the user's."""
    lines = [f"{path}, which no commit holds, is gone" for path in history.changes.get("uncommitted_deleted", ())]
    advice = f"An undo brings back what a checkpoint holds: context-md runs undo {run_id} --to 0" if lines else ""
    for session in history.standing():
        if session.subject.issue:
            continue
        lines += [f"Session {session.number} {change}" for change in session.git_changes]
        deleted = [name.removesuffix(" (deleted)") for name in session.left_out if name.endswith(" (deleted)")]
        lines += [f"Session {session.number} removed {path}, which no checkpoint holds" for path in deleted]
    if not lines:
        return []
    return [Need(DISTURBED, "The run has touched what was yours", _first(lines), advice)]


def _open_items(history: History, is_live: bool) -> list[Need]:
    """A live run has yet to reach those that are only unfinished."""
    items = [item for item in history.items if item.status not in SUCCESSES]
    if is_live:
        items = [item for item in items if item.status == SET_ASIDE]
    if not items:
        return []
    lines = [_about_an_open_item(history, item) for item in items[:_MOST_LINES]]
    return [Need(OPEN_ITEMS, f"{text.plural(len(items), 'item')} not done", _first(lines, len(items)))]


def _about_an_open_item(history: History, item: ItemResult) -> str:
    if any(session.is_for(item) for session in history.open_questions()):
        return item._replace(detail="it waits for your answer").as_note()
    for session in history.answered_questions():
        if session.is_for(item):
            return item._replace(detail=f"it gets your message next. It asked: {gist(session.note)}").as_note()
    return item.as_note()


def _unchecked(history: History, run_id: str) -> list[Need]:
    """An item was verified, and then unfinished work on another changed the same tree."""
    standing = history.standing()
    finishers = [session for session in standing if session.finished_its_item and session.checks]
    if not finishers or finishers[-1].subject.issue:
        return []
    last = finishers[-1].number
    later = [session for session in standing if session.number > last]
    if not any(session.changes.get("files_changed") for session in later):
        return []
    what = f"The checks passed after session {last}. Later sessions changed files, and left their item unfinished."
    checks = [check for session in later for check in session.checks]
    if checks and not checks[-1]["passed"]:
        what += f" At the last check, {checks[-1]['summary']}."
    advice = f"To go back to what passed: context-md runs undo {run_id} --to {last}"
    return [Need(UNCHECKED, "The files as they are now are not verified", what, advice)]


def _open_boxes(session: SessionEntry) -> Need:
    return Need(OPEN_BOXES, f'"{session.subject.item}" left something open', f"{session.open_boxes} stayed open.")


def _about_the_plan(history: History) -> list[Need]:
    plan = history.latest.plan
    remarks = [remark for invocation in history.invocations for remark in invocation.plan.get("remarks", ())]
    needs = []
    if plan.get("new"):
        title = f"{text.plural(len(plan['new']), 'new item')} appeared in {plan['file']} during the run"
        advice = "Read them first. Running the command again does them."
        needs.append(Need(NEW_ITEMS, title, _first([text.line(label) for label in plan["new"]]), advice))
    if remarks:
        needs.append(Need(UNCOMMITTED, "Not everything was committed with its item", _first(remarks), "git status"))
    return needs


def _unheard(history: History) -> list[Need]:
    heard = max((session.heard for session in history.sessions.values()), default=0)
    messages = [text.line(message.text, 300) for message in history.said[heard:]]
    if not messages:
        return []
    return [Need(UNHEARD, "No session has had this from you yet", _first(messages))]


def _first(lines: list[str], total: int = 0) -> str:
    more = max(total, len(lines)) - _MOST_LINES
    return "\n".join([*lines[:_MOST_LINES], f"and {more:,} more"] if more > 0 else lines)
