"""Each issue's history, read from the audit log: when it was begun and finished, and what went wrong."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...core import fastjson
from ..sharing import claims
from ..store import audit
from ..store.model import FAILED, IN_PROGRESS, ROLES, Issue
from ..store.store import Snapshot

# The key, among the roles, for all of them together.
ALL_ROLES = ""
# How a bug names its cause, such as "introduced by #12".
_BLAME = re.compile(
    r"(?i)\b(?:regress\w*|caused|introduced|broken?)(?: (?:by|in|from|since|of))?:? (?:issue )?#(\d{1,9})\b"
)
# The reasons for releasing a claim that count as failures, each with its kind of failure.
_FAILED_RELEASES = {"set aside": "set aside", claims.DIED: "worker died"}


class Failure(NamedTuple):
    at: str
    role: str
    kind: str


class ContextFile(NamedTuple):
    at: str
    tokens: int


@dataclass
class Effort:
    """What one role put into an issue, or all of them together."""

    # Each is the time when it first happened.
    claimed_at: str = ""
    completed_at: str = ""
    # Whether each commit that was put to the gate passed it the first time, in order.
    attempts: dict[str, bool] = field(default_factory=dict)
    sent_back: int = 0
    context_files: list[ContextFile] = field(default_factory=list)

    @property
    def revisions(self) -> int:
        failed_attempts = sum(not passed for passed in self.attempts.values())
        return failed_attempts + self.sent_back


@dataclass
class History:
    issue: Issue
    # The role that answers for the result: the last to hand in work other than a review.
    role: str
    merged_at: str = ""
    # By role, and under ALL_ROLES for the whole.
    efforts: dict[str, Effort] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    # The numbers of the bugs that were traced to it after its merge.
    bugs: list[int] = field(default_factory=list)

    def add_event(self, event: dict[str, Any]) -> None:
        """Give it the issue's entries of the audit log, oldest first."""
        action = event["action"]
        at = str(event["at"])
        role = event["role"] if event.get("role") in ROLES else self.role
        merged_at = _merge_time(event)

        if action == "claim":
            self._on_claim(role, at)
        elif action == "complete":
            self._on_complete(role, at)
        elif merged_at is not None:
            self._on_merge(role, merged_at)
        elif action == "gate":
            self._on_gate(event, role, at)
        elif action == "reject":
            self._on_reject(at)
        elif action == "reopen":
            self._on_reopen(event)
        elif action == "release":
            self._on_release(event, role, at)
        elif action == "escalate":
            self._on_escalate(role, at)
        elif action == "context":
            self._on_context_file(event, role, at)

    def add_bug(self, bug: Issue) -> None:
        """A bug counts against the issue only if it was filed after the merge."""
        if self.merged_at and self.merged_at <= bug.created_at:
            self.bugs.append(bug.number)
            self.failures.append(Failure(bug.created_at, self.role, "bug after merge"))

    def _on_claim(self, role: str, at: str) -> None:
        for effort in self._efforts_of(role):
            effort.claimed_at = effort.claimed_at or at

    def _on_complete(self, role: str, at: str) -> None:
        if role != "reviewer" or not self._was_completed():
            self.role = role
        for effort in self._efforts_of(role):
            effort.completed_at = effort.completed_at or at

    def _on_merge(self, role: str, merged_at: str) -> None:
        if not self.merged_at or merged_at < self.merged_at:
            self.merged_at = merged_at
        if not self._was_completed():  # it was merged without being handed in
            self._on_complete(role, merged_at)

    def _on_gate(self, event: dict[str, Any], role: str, at: str) -> None:
        """A gate on uncommitted work is not an attempt. Nor is a second gate on the same commit."""
        items = fastjson.mapping(event.get("items"))
        if items.get("committed") == FAILED:
            return
        attempt = f"{role} {event.get('commit')}"
        efforts = self._efforts_of(role)
        if attempt in self.efforts[ALL_ROLES].attempts:
            return

        for effort in efforts:
            effort.attempts[attempt] = bool(event.get("passed"))
        for name, state in items.items():
            if state == FAILED:
                # Items whose names differ only in a number are one kind of failure.
                kind = re.sub(r"\d+", "N", name)
                self.failures.append(Failure(at, role, kind))

    def _on_reject(self, at: str) -> None:
        self._send_back()
        self.failures.append(Failure(at, self.role, "rejected in review"))

    def _on_reopen(self, event: dict[str, Any]) -> None:
        if self._was_completed() and event.get("was") != IN_PROGRESS:
            self._send_back()

    def _on_release(self, event: dict[str, Any], role: str, at: str) -> None:
        kind = _FAILED_RELEASES.get(str(event.get("why")))
        if kind:
            self.failures.append(Failure(at, role, kind))

    def _on_escalate(self, role: str, at: str) -> None:
        """It counts once, because each clone may record it."""
        if all(failure.kind != "stuck" for failure in self.failures):
            self.failures.append(Failure(at, role, "stuck"))

    def _on_context_file(self, event: dict[str, Any], role: str, at: str) -> None:
        tokens = fastjson.count(event.get("tokens"))
        if not tokens:
            return
        for effort in self._efforts_of(role):
            effort.context_files.append(ContextFile(at, tokens))

    def _send_back(self) -> None:
        for effort in self._efforts_of(self.role):
            effort.sent_back += 1

    def _efforts_of(self, role: str) -> list[Effort]:
        """The two efforts that an event counts towards, which are made if need be: the whole, and the role's."""
        return [self.efforts.setdefault(key, Effort()) for key in (ALL_ROLES, role)]

    def _was_completed(self) -> bool:
        return any(effort.completed_at for effort in self.efforts.values())


def _merge_time(event: dict[str, Any]) -> str | None:
    """Any event may tell of a merge. A merge that gives no time of its own happened when it was recorded."""
    if "merged_at" in event:
        merged_at = event["merged_at"]
        return merged_at if isinstance(merged_at, str) else None
    return str(event["at"]) if event["action"] == "merge" else None


def read_all(snapshot: Snapshot) -> list[History]:
    issues = snapshot.all()
    by_uid = {issue.uid: History(issue, issue.effective_role) for issue in issues}

    events = sorted(audit.events(snapshot.repo), key=lambda event: str(event["at"]))
    for event in events:
        history = by_uid.get(str(event["uid"]))
        if history:
            history.add_event(event)

    by_github_number = {issue.github.number: issue for issue in issues if issue.github}
    bugs = [issue for issue in issues if issue.type == "bug"]
    for bug in bugs:
        for uid in _blamed_uids(bug, snapshot, by_github_number):
            if uid in by_uid:
                by_uid[uid].add_bug(bug)
    return list(by_uid.values())


def _blamed_uids(bug: Issue, snapshot: Snapshot, by_github_number: dict[int, Issue]) -> set[str]:
    """The bug's parent, and the issues that its text names as its cause."""
    uses_github_numbers = bug.github is not None and bug.github.imported
    uids = {bug.parent}
    for digits in _BLAME.findall(f"{bug.title}\n{bug.body}"):
        number = int(digits)
        issue = by_github_number.get(number) if uses_github_numbers else snapshot.find(number)
        if issue:
            uids.add(issue.uid)
    return uids
