"""Each issue's story, read from the audit log: when it was begun and finished, and what went wrong."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...core import fastjson
from ..sharing import claims
from ..store import audit
from ..store.model import FAILED, ROLES, Issue
from ..store.store import Snapshot

_BLAMES = re.compile(
    r"(?i)\b(?:regress\w*|caused|introduced|broken?)(?: (?:by|in|from|since|of))?:? (?:issue )?#(\d{1,9})\b"
)
_RELEASES = {"set aside": "set aside", claims.DIED: "worker died"}


class Failure(NamedTuple):
    at: str
    role: str
    kind: str


@dataclass
class Effort:
    """What one role put into an issue, or all of them together."""

    claimed_at: str = ""
    completed_at: str = ""
    # Whether each commit that was put to the gate passed it the first time, in order.
    attempts: dict[str, bool] = field(default_factory=dict)
    sent_back: int = 0
    contexts: list[tuple[str, int]] = field(default_factory=list)

    @property
    def revisions(self) -> int:
        return sum(not passed for passed in self.attempts.values()) + self.sent_back


@dataclass
class Story:
    issue: Issue
    # The role that answers for the result: the last to hand in work other than a review.
    role: str
    merged_at: str = ""
    # By role, and under "" for the whole.
    efforts: dict[str, Effort] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    bugs: list[int] = field(default_factory=list)

    def _of(self, role: str) -> list[Effort]:
        return [self.efforts.setdefault(key, Effort()) for key in ("", role)]

    @property
    def _completed(self) -> bool:
        return any(effort.completed_at for effort in self.efforts.values())

    def read(self, event: dict[str, Any]) -> None:
        action, at = event["action"], str(event["at"])
        role = event["role"] if event.get("role") in ROLES else self.role
        if action == "claim":
            for effort in self._of(role):
                effort.claimed_at = effort.claimed_at or at
        elif action == "complete":
            self._complete(role, at)
        elif isinstance(merged_at := event.get("merged_at", at if action == "merge" else None), str):
            self.merged_at = min(self.merged_at or merged_at, merged_at)
            if not self._completed:  # it was merged without being handed in
                self._complete(role, merged_at)
        elif action == "gate":
            self._gate(event, at, role)
        elif action == "reject" or (action == "reopen" and self._completed and event.get("was") != "in_progress"):
            for effort in self._of(self.role):
                effort.sent_back += 1
            self.failures += [Failure(at, self.role, "rejected in review")] if action == "reject" else []
        elif action == "release" and (kind := _RELEASES.get(str(event.get("why")))):
            self.failures.append(Failure(at, role, kind))
        elif action == "escalate" and all(f.kind != "stuck" for f in self.failures):  # each clone may record it
            self.failures.append(Failure(at, role, "stuck"))
        elif action == "context" and (tokens := fastjson.count(event.get("tokens"))):
            for effort in self._of(role):
                effort.contexts.append((at, tokens))

    def _complete(self, role: str, at: str) -> None:
        if role != "reviewer" or not self._completed:
            self.role = role
        for effort in self._of(role):
            effort.completed_at = effort.completed_at or at

    def _gate(self, event: dict[str, Any], at: str, role: str) -> None:
        """A gate on work that is not yet committed is a look, not an attempt. Nor is asking twice two attempts."""
        items, key = fastjson.mapping(event.get("items")), f"{role} {event.get('commit')}"
        if items.get("committed") != FAILED and key not in self._of(role)[0].attempts:
            for effort in self._of(role):
                effort.attempts[key] = bool(event.get("passed"))
            self.failures += [
                Failure(at, role, re.sub(r"\d+", "N", name)) for name, state in items.items() if state == FAILED
            ]


def stories(snapshot: Snapshot) -> list[Story]:
    found = {issue.uid: Story(issue, issue.effective_role) for issue in snapshot.all()}
    for event in sorted(audit.events(snapshot.repo), key=lambda event: str(event["at"])):
        if story := found.get(str(event["uid"])):
            story.read(event)
    on_github = {issue.github.number: issue for issue in snapshot.all() if issue.github}
    for bug in (issue for issue in snapshot.all() if issue.type == "bug"):
        named = on_github.get if bug.github and bug.github.imported else snapshot.find
        blamed = (named(int(number)) for number in _BLAMES.findall(f"{bug.title}\n{bug.body}"))
        for uid in {bug.parent, *(issue.uid for issue in blamed if issue)} & found.keys():
            if "" < (story := found[uid]).merged_at <= bug.created_at:
                story.bugs.append(bug.number)
                story.failures.append(Failure(bug.created_at, story.role, "bug after merge"))
    return list(found.values())
