"""Work in progress that has gone quiet, and its escalation."""

from __future__ import annotations

import re
import time
from dataclasses import dataclass
from typing import Any

from ...core import clock
from ..store import store, tracker, untrusted
from ..store.model import IN_PROGRESS, Comment, Issue, derived_id
from ..store.repo import Repo
from ..store.store import Draft, Snapshot

HOURS = {"bug": 12, "story": 24, "feature": 48, "epic": 72}
# As a line, a table row, a label, or a heading of GitHub's form with its answer below.
_OWN = re.compile(
    r"(?i)stuck[ _-]threshold(?: ?\(hours\))?[\s:=*_`|]{1,12}(\d{1,6}(?:[.,]\d+)?) ?(d(?:ays?)?\b|m(?:in\w*)?\b)?"
)


@dataclass
class Stuck:
    issue: Issue
    last_activity: float
    idle_hours: float


def threshold(issue: Issue) -> float:
    """In hours."""
    if found := _OWN.search("\n".join([*issue.labels, issue.body])):
        return float(found[1].replace(",", ".")) * {"d": 24, "m": 1 / 60}.get((found[2] or "h")[0].lower(), 1)
    return HOURS.get(issue.type, HOURS["story"])


def find(snapshot: Snapshot) -> list[Stuck]:
    """The longest quiet first. A commit counts as activity even if no hook saw it."""
    now = time.time()
    quiet = [
        i
        for i in snapshot.all()
        if i.status == IN_PROGRESS and now - clock.seconds(i.activity_at) > threshold(i) * 3600
    ]
    committed = _commit_times(snapshot.repo) if quiet else {}
    latest = [(issue, max(clock.seconds(issue.activity_at), committed.get(issue.branch, 0))) for issue in quiet]
    found = [Stuck(issue, at, (now - at) / 3600) for issue, at in latest if now - at > threshold(issue) * 3600]
    return sorted(found, key=lambda entry: entry.last_activity)


def _commit_times(repo: Repo) -> dict[str, int]:
    times: dict[str, int] = {}
    patterns = [f"refs/{place}/{kind}-*" for place in ("heads", "remotes/*") for kind in ("issue", "epic")]
    for line in repo.git("for-each-ref", "--format=%(committerdate:unix) %(refname:lstrip=-1)", *patterns).splitlines():
        at, _, name = line.partition(" ")
        times[name] = max(int(at or 0), times.get(name, 0))
    return times


def escalate(repo: Repo) -> None:
    """The ids follow from the issue's, so two clones that both escalate make one issue and one comment between them."""

    def edit(draft: Draft) -> None:
        for entry in find(draft):
            issue = entry.issue
            if issue.escalation or issue.escalates:
                continue
            since = f"has had no activity since {clock.stamp(entry.last_activity)}, past its limit of {threshold(issue):g} h"
            holder = f" {issue.claim.owner} has it." if issue.claim else ""
            changes = tracker.Changes(
                title=f"Stuck: {_mention(issue)} for {entry.idle_hours:.0f} h",
                body=f"{_mention(issue).capitalize()} {since}.{holder}\n\nTo free it: `context-md issue reopen {issue.number}`",
                labels=("needs:help", "priority:p1"),
            )
            filed = tracker.add(draft, changes, uid=derived_id("escalation", issue.uid), escalates=issue.uid)
            issue.escalation = filed.uid
            words = f"This {since}. An issue labelled needs:help was filed for it."  # whose number may change
            issue.comments.append(Comment(id=derived_id("escalation comment", issue.uid), author=repo.user, body=words))
            draft.put(issue, "escalate", idle_hours=round(entry.idle_hours, 1), role=issue.effective_role)

    store.change(repo, edit)


def _mention(issue: Issue) -> str:
    """GitHub would link `#N` to its own N."""
    linked = issue.github.number if issue.github else 0
    return f"issue #{linked}" if linked == issue.number else f"issue {issue.number}" + f" (#{linked})" * bool(linked)


def describe(snapshot: Snapshot, entry: Stuck) -> dict[str, Any]:
    issue = entry.issue
    escalation = snapshot.by_uid(issue.escalation)
    return {
        "number": issue.number,
        "title": untrusted.title(issue),
        "type": issue.type,
        "claimed_by": issue.claim.owner if issue.claim else None,
        "last_activity": clock.stamp(entry.last_activity),
        "idle_hours": round(entry.idle_hours, 1),
        "threshold_hours": round(threshold(issue), 2),
        "escalation": escalation.number if escalation else None,
    }
