"""What has happened to an issue, in plain words: its audit log and its comments together, less the bookkeeping."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...core import text
from ..store.audit import Entry
from ..store.comments import ASSISTANT, ESCALATION, FAILED_MERGE, QUESTION, REJECTION, RUN, WITHDRAWAL, WORKER, Comment
from ..store.model import CLOSED, REVIEW, REVIEWER
from . import history
from .history import History

# How a step is marked. Most are not.
GOOD = "good"
BAD = "bad"
ASKING = "asking"

_AGENTS = {
    RUN: "{}'s run",
    WORKER: "{}'s worker",
    REVIEWER: "The reviewer of {}'s run",
    ASSISTANT: "Claude Code, for {},",
}
# The action that is logged with each kind of comment.
_ACTIONS = {"": "comment", REJECTION: "reject", FAILED_MERGE: "merge failed", QUESTION: "ask", WITHDRAWAL: "withdraw"}
_FIELD_NAMES = {"body": "text"}
# A run releases an issue for these reasons after another step has said so.
_TOLD_REASONS = ("it asks a question", history.SET_ASIDE)


class Step(NamedTuple):
    at: str
    words: str
    tone: str = ""
    # What was written with it.
    quote: str = ""
    # The files that conflicted.
    files: tuple[str, ...] = ()


def of(past: History) -> list[Step]:
    """Oldest first. An untrusted comment is left out."""
    # Stamps are whole seconds, so the place in the log settles the order within one.
    placed = list(_comment_steps(past))
    taken = {place for place, _ in placed}
    for place, event in _news(past.events):
        step = None if place in taken else _event_step(event)
        if step:
            placed.append((place, step))
    placed.sort(key=lambda pair: (pair[1].at, pair[0]))
    return [step for _, step in placed]


def _comment_steps(past: History) -> Iterator[tuple[int, Step]]:
    """Each with the place of the entry that logged it."""
    unused = dict(enumerate(past.events))
    is_asked = False
    for comment in past.issue.comments:
        place = _place_of(comment, unused, default=len(past.events))
        event = unused.pop(place, {})
        if not comment.trusted:
            continue
        is_an_answer = is_asked and comment.is_by_the_team and not comment.kind
        yield place, _comment_step(comment, event, is_an_answer)
        is_asked = comment.kind == QUESTION or (is_asked and not comment.is_by_the_team)


def _place_of(comment: Comment, events: dict[int, Entry], default: int) -> int:
    action = "escalate" if comment.agent == ESCALATION else _ACTIONS.get(comment.kind, "comment")
    for place, event in events.items():
        if event["action"] == action and str(event["at"]) >= comment.at:
            return place
    return default


def _comment_step(comment: Comment, event: Entry, is_an_answer: bool) -> Step:
    at = comment.at
    who = _who(comment.author, comment.agent)
    files = tuple(comment.notice.files) if comment.notice else ()
    if comment.kind == REJECTION:
        return Step(at, _rejected(who, event), BAD, comment.words)
    if comment.kind == FAILED_MERGE and files:
        count = event.get("conflicts")
        listed = text.plural(count if isinstance(count, int) else len(files), "file")
        return Step(at, f"The merge failed: it conflicts in {listed}.", BAD, files=files)
    if comment.kind == FAILED_MERGE:
        return Step(at, "The merge failed.", BAD, comment.words)
    if comment.kind == QUESTION:
        return Step(at, f"The {event.get('role', WORKER)} asked a question.", ASKING, comment.words)
    if comment.kind == WITHDRAWAL:
        return Step(at, f"{who} withdrew the rejection.", quote=comment.words)
    if comment.agent == ESCALATION:
        return Step(at, "It was escalated as stuck.", BAD, comment.words)
    return Step(at, f"{who} {'answered' if is_an_answer else 'commented'}.", quote=comment.words)


def _news(events: list[Entry]) -> Iterator[tuple[int, Entry]]:
    """Each with its place, but for those that only say again what another has said."""
    told = set()
    claims = 0
    for place, event in enumerate(events):
        claims += event["action"] == "claim"
        fact = ""
        if history.is_setting_aside(event):
            fact = f"set aside after claim {claims}"
        elif history.merge_time(event):
            fact = f"merged after claim {claims}"
        elif event["action"] == "gate":
            fact = f"gate on {event.get('commit')} failed {history.failed_items(event)}"

        if not fact or fact not in told:
            told.add(fact)
            yield place, event


def _event_step(event: Entry) -> Step | None:
    merged_at = history.merge_time(event)
    if merged_at:  # whoever logged it may only have noticed it
        return Step(merged_at, f"It was merged into {event.get('base') or 'its base'}.", GOOD)
    at = str(event["at"])
    who = _who(str(event.get("by") or "Someone"), str(event.get("agent") or ""))
    setback = _setback(event, who)
    if setback:
        return Step(at, setback, BAD)
    words = _progress(event, who) or _upkeep(event, who)
    return Step(at, words) if words else None


def _setback(event: Entry, who: str) -> str:
    action = event["action"]
    if history.is_setting_aside(event):
        return "A run gave up on it, and set it aside."
    if action == "gate":
        failed = history.failed_items(event)
        return f"The gate failed: {', '.join(failed)}." if failed else ""
    if action == "reject":  # release 0.1.0 keeps the feedback only in the review's file
        return _rejected(who, event)
    if action == "reopen" and event.get("was") in (REVIEW, CLOSED):
        return f"{who} reopened it."
    if action == "close" and event.get("done") is False:
        return (
            "It closed with its children, not all of them done."
            if "children" in event
            else f"{who} closed it as not done."
        )
    return ""


def _progress(event: Entry, who: str) -> str:
    action = event["action"]
    role = event.get("role", WORKER)
    if action == "create":
        return f"{who} filed it."
    if action == "import":
        return "It came in from GitHub."
    if action == "claim":
        return f"{who} claimed it as {role}."
    if action == "pass on":
        return f"The {role} passed it on to the {event.get('to', 'next role')}."
    if action == "complete":
        return f"The {role} handed it in for review."
    if action == "unmerged":
        return "The run left the merge to a person."
    if action == "close" and "children" in event:
        return "It closed with the last of its children."
    if action == "close":
        return f"{who} closed it{' as done' if event.get('done') else ''}."
    return ""


def _upkeep(event: Entry, who: str) -> str:
    action = event["action"]
    if action == "edit":
        return f"{who} changed its {_fields(event)}."
    if action == "approve":
        return f"{who} approved its text."
    if action == "release" and event.get("why") not in _TOLD_REASONS:
        return f"The {event.get('role', WORKER)}'s claim ended: {event.get('why')}."
    if action == "reopen":
        return f"{who} freed it for another worker."
    if action == "undo":
        return "A run's work on it was undone."
    if action == "child opened":
        return "It opened again, for one of its children."
    if action == "renumber":
        return f"A sync gave it a new number. It was issue {event.get('was')}."
    return ""


def _fields(edit: Entry) -> str:
    names = edit.get("fields")
    if not isinstance(names, list):
        return "fields"
    return ", ".join(_FIELD_NAMES.get(str(name), str(name)) for name in names)


def _rejected(who: str, event: Entry) -> str:
    if history.is_by_the_reviewer_role(event):
        return f"{who} rejected the work, as reviewer."
    return f"{who} rejected the work."


def _who(name: str, agent: str) -> str:
    return _AGENTS.get(agent, "{}").format(name)
