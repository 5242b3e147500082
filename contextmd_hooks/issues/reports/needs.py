"""What an issue needs from a person, and where it stands in a few words."""

from __future__ import annotations

from typing import NamedTuple

from ...checks.issue_progress import numbered
from ...claude import tool_approval
from ...core import text
from ..store import blockers, untrusted
from ..store.comments import FAILED_MERGE, REJECTION, Comment
from ..store.model import CLOSED, OPEN, REVIEW, Issue
from ..store.store import Snapshot

# The kinds of need.
QUESTION = "question"
IN_REVIEW = "review"
REJECTED = "rejected"
CONFLICT = "conflict"
SET_ASIDE = "set aside"
DROPPED_DEPENDENCY = "dependency not done"
APPROVAL = "approval"
# The most pressing comes first.
HEADINGS = {
    QUESTION: "Waiting for an answer",
    IN_REVIEW: "Waiting for review",
    REJECTED: "Rejected",
    CONFLICT: "Merge failed",
    SET_ASIDE: "Set aside by a run",
    DROPPED_DEPENDENCY: "Depends on work that was not done",
    APPROVAL: "Waiting for approval",
}

_LONGEST_TEXT = 300


class Need(NamedTuple):
    """The fields are keys in the JSON of `status`, `dashboard` and `issue show`."""

    kind: str
    number: int
    title: str
    text: str
    # What to type next.
    command: str


def find(snapshot: Snapshot) -> list[Need]:
    found = [need for issue in snapshot.all() if (need := of(snapshot, issue))]
    return sorted(found, key=lambda need: list(HEADINGS).index(need.kind))


def of(snapshot: Snapshot, issue: Issue) -> Need | None:
    """None also while a worker has it."""
    if issue.status == REVIEW:
        return _in_review(snapshot, issue)
    if issue.status != OPEN:
        return None
    number = issue.number
    if not issue.vetted:
        return _need(APPROVAL, issue, f"{issue.author} has no write access.", f"issue approve {number}")
    question = issue.open_question
    if question:
        need = _need(QUESTION, issue, _question_in_short(question), f'issue comment {number} --body "YOUR ANSWER"')
        if issue.standing(REJECTION):
            way_out = f"If the rejection was a mistake: context-md issue reject {number} --withdraw"
            return need._replace(text=f"{need.text} {way_out}")
        return need
    sent_back = _last_send_back(issue)
    if sent_back or issue.set_aside:
        return _not_finished(issue, sent_back)
    dropped = snapshot.dropped_dependencies(issue)
    if dropped:
        words = (
            f"It depends on {numbered(dropped)}, closed as not done, so no run merges it. If that work is not needed:"
        )
        return _need(DROPPED_DEPENDENCY, issue, words, f"issue close {dropped[0]} --done")
    return None


def _need(kind: str, issue: Issue, words: str, command: str) -> Need:
    return Need(kind, issue.number, untrusted.title(issue), text.line(words, _LONGEST_TEXT), f"context-md {command}")


def _question_in_short(question: Comment) -> str:
    """A model asks at the end of its reply."""
    words = " ".join(question.words.split())
    return words if len(words) <= _LONGEST_TEXT else "…" + words[1 - _LONGEST_TEXT :]


def _last_send_back(issue: Issue) -> Comment | None:
    if not issue.comments:
        return None
    return next((each for each in reversed(issue.standing_notices) if each.kind in (REJECTION, FAILED_MERGE)), None)


def _not_finished(issue: Issue, sent_back: Comment | None) -> Need:
    gave_up = f"A run could not finish it. Its clone has the reason in {issue.set_aside}"
    if sent_back is None:
        return _need(SET_ASIDE, issue, gave_up, f"subagent spawn {issue.number}")

    kind = REJECTED if sent_back.kind == REJECTION else CONFLICT
    words = f"Rejected by {sent_back.signature}: {sent_back.words}" if kind == REJECTED else sent_back.words
    if issue.set_aside:
        return _need(kind, issue, f"A run could not mend it. {words}", f"subagent spawn {issue.number}")
    return _need(kind, issue, words, arguments_to_run(issue))


def arguments_to_run(issue: Issue) -> str:
    merge = " --merge" if issue.awaiting_merge else ""
    return f"run --issues --only {issue.number}{merge} -- {tool_approval.EXAMPLE_ARGUMENTS}"


def _in_review(snapshot: Snapshot, issue: Issue) -> Need:
    number = issue.number
    blocking = blockers.of(issue)
    if blocking:
        return _need(IN_REVIEW, issue, f"It is not merged while it has {blocking[0]}.", f"issue show {number}")
    if issue.set_aside:
        words = f"A run could not merge it. Its clone has the reason in {issue.set_aside}"
        return _need(SET_ASIDE, issue, words, f"issue merge {number}")

    doubt = issue.doubt or _missing_work(snapshot, issue)
    words = f"{doubt[0].upper()}{doubt[1:]}. " if doubt else ""
    return _need(IN_REVIEW, issue, f"{words}Read it, then merge or reject it.", f"issue diff {number}")


def status_in_words(snapshot: Snapshot, issue: Issue) -> str:
    """The status, with whatever holds the issue up or has sent it back."""
    remark = _remark(snapshot, issue)
    return f"{issue.status} ({remark})" if remark else issue.status


def _remark(snapshot: Snapshot, issue: Issue) -> str:
    if issue.status == CLOSED:
        return "not done" if issue.is_dropped else ""
    if not issue.vetted:
        return "needs approval"
    if blockers.of(issue):
        return "blocked"
    if issue.open_question:
        return "asks a question"
    if issue.set_aside:
        return "set aside"
    if issue.status == REVIEW:
        return "changed tests" if issue.changed_tests else _missing_work(snapshot, issue)
    return _missing_work(snapshot, issue) or _what_it_waits_for(snapshot, issue) or _why_it_is_back(issue)


def _missing_work(snapshot: Snapshot, issue: Issue) -> str:
    dropped = snapshot.dropped_dependencies(issue)
    return f"its dependency {numbered(dropped)} was not done" if dropped else ""


def _what_it_waits_for(snapshot: Snapshot, issue: Issue) -> str:
    waiting = snapshot.waiting_on(issue)
    if waiting:
        return f"waits on {numbered(waiting)}"
    if issue.status == OPEN and snapshot.is_left_to_its_children(issue):
        return "waits on its children"
    return ""


def _why_it_is_back(issue: Issue) -> str:
    sent_back = _last_send_back(issue)
    if sent_back:
        return "rejected" if sent_back.kind == REJECTION else "merge failed"
    if issue.status == OPEN and issue.hand_ins and issue.hand_ins[-1].role != issue.effective_role:
        return f"{issue.effective_role} is next"
    return ""
