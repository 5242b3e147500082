"""Work in progress that has gone quiet, and its escalation."""

from __future__ import annotations

import re
import time
from typing import Any, NamedTuple

from ...core import clock
from ..store import store, tracker, untrusted
from ..store.comments import ESCALATION, Comment
from ..store.model import IN_PROGRESS, Issue
from ..store.repo import Repo
from ..store.store import Draft, Snapshot
from ..store.stored import derived_id

# How long an issue of each type may be quiet, unless it sets a threshold of its own.
HOURS = {"bug": 12, "story": 24, "feature": 48, "epic": 72}
# It may be written as a line, a table row, a label, or a heading of GitHub's form with its answer below.
_OWN_THRESHOLD = re.compile(
    r"(?i)stuck[ _-]threshold(?: ?\(hours\))?[\s:=*_`|]{1,12}"
    r"(?P<amount>\d{1,6}(?:[.,]\d+)?) ?(?:(?P<days>d(?:ays?)?\b)|(?P<minutes>m(?:in\w*)?\b))?"
)
_HOURS_IN_A_MINUTE = 1 / 60
_ISSUE_BRANCHES = ("refs/heads/issue-*", "refs/heads/epic-*", "refs/remotes/*/issue-*", "refs/remotes/*/epic-*")


class Stuck(NamedTuple):
    issue: Issue
    last_activity: float
    idle_hours: float


def threshold(issue: Issue) -> float:
    """In hours."""
    own = _OWN_THRESHOLD.search("\n".join([*issue.labels, issue.body]))
    if not own:
        return HOURS.get(issue.type, HOURS["story"])

    amount = float(own["amount"].replace(",", "."))
    if own["days"]:
        return amount * 24
    if own["minutes"]:
        return amount * _HOURS_IN_A_MINUTE
    return amount


def find(snapshot: Snapshot) -> list[Stuck]:
    """The longest quiet first. A commit counts as activity even if no hook saw it."""
    now = time.time()
    in_progress = [issue for issue in snapshot.all() if issue.status == IN_PROGRESS]
    quiet = [issue for issue in in_progress if _is_past_threshold(issue, clock.seconds(issue.activity_at), now)]
    if not quiet:
        return []

    commit_times = _latest_commit_times(snapshot.repo)
    found = []
    for issue in quiet:
        last_activity = max(clock.seconds(issue.activity_at), commit_times.get(issue.branch, 0))
        if _is_past_threshold(issue, last_activity, now):
            found.append(Stuck(issue, last_activity, idle_hours=(now - last_activity) / 3600))
    return sorted(found, key=lambda entry: entry.last_activity)


def _is_past_threshold(issue: Issue, last_activity: float, now: float) -> bool:
    return now - last_activity > threshold(issue) * 3600


def _latest_commit_times(repo: Repo) -> dict[str, int]:
    """By the name of each issue's branch, whether it is here or on a remote."""
    listing = repo.git("for-each-ref", "--format=%(committerdate:unix) %(refname:lstrip=-1)", *_ISSUE_BRANCHES)
    times: dict[str, int] = {}
    for line in listing.splitlines():
        seconds, _, branch = line.partition(" ")
        times[branch] = max(int(seconds or 0), times.get(branch, 0))
    return times


def describe(snapshot: Snapshot, entry: Stuck) -> dict[str, Any]:
    """The entry as `--json` prints it."""
    issue = entry.issue
    escalation = snapshot.by_uid(issue.escalation)
    return {
        "number": issue.number,
        "title": untrusted.title(issue),
        "type": issue.type,
        "claimed_by": issue.claim.owner if issue.claim else None,
        "last_activity": clock.stamp(entry.last_activity),
        "idle_hours": round(entry.idle_hours, clock.HOUR_DIGITS),
        "threshold_hours": round(threshold(issue), clock.HOUR_DIGITS),
        "escalation": escalation.number if escalation else None,
    }


def escalate(repo: Repo) -> None:
    """File an issue and a comment for each stuck issue, once. An escalation is never escalated itself."""

    def edit(draft: Draft) -> None:
        for entry in find(draft):
            if not entry.issue.escalation and not entry.issue.escalates:
                _escalate_one(draft, entry, repo)

    store.change(repo, edit)


def _escalate_one(draft: Draft, entry: Stuck, repo: Repo) -> None:
    """The ids follow from the issue's, so two clones that both escalate make one issue and one comment between them."""
    issue = entry.issue
    uid = derived_id("escalation", issue.uid)
    filed = tracker.add(draft, _escalation_issue(entry), uid=uid, escalates=issue.uid)
    issue.escalation = filed.uid

    # The comment does not give the new issue's number, because that may change.
    body = f"This {_has_been_quiet(entry)}. An issue labelled needs:help was filed for it."
    comment_id = derived_id("escalation comment", issue.uid)
    issue.comments.append(Comment(id=comment_id, author=repo.user, agent=ESCALATION, body=body))
    draft.put(issue, "escalate", idle_hours=round(entry.idle_hours, 1), role=issue.effective_role)


def _escalation_issue(entry: Stuck) -> tracker.Changes:
    issue = entry.issue
    mention = _mention(issue)
    body = f"{mention.capitalize()} {_has_been_quiet(entry)}."
    if issue.claim:
        body += f" {issue.claim.owner} has it."
    body += f"\n\nTo free it: `context-md issue reopen {issue.number}`"

    title = f"Stuck: {mention} for {clock.span(entry.idle_hours * 3600)}"
    assignee = issue.assignee or (issue.claim.owner if issue.claim else issue.author)
    return tracker.Changes(title=title, body=body, labels=("needs:help",), priority=1, assignee=assignee)


def _has_been_quiet(entry: Stuck) -> str:
    since = clock.stamp(entry.last_activity)
    return f"has had no activity since {since}, past its limit of {clock.hours(threshold(entry.issue))}"


def _mention(issue: Issue) -> str:
    """GitHub links `#N` to its own issue N, so only GitHub's number is written that way."""
    github_number = issue.github.number if issue.github else 0
    if github_number == issue.number:
        return f"issue #{github_number}"
    if github_number:
        return f"issue {issue.number} (#{github_number})"
    return f"issue {issue.number}"
