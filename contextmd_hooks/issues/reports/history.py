"""Each issue's history, read from the audit log: when it was begun and finished, and what went wrong."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from ...core import fastjson
from ..sharing import claims
from ..store import audit
from ..store.checklist import FAILED
from ..store.model import IN_PROGRESS, OPEN, REVIEW, REVIEWER, ROLES, Issue
from ..store.store import Snapshot

# The key, among the roles, for all of them together.
ALL_ROLES = ""
# How a bug names its cause, such as "introduced by #12".
_BLAME = re.compile(
    r"(?i)\b(?:regress\w*|caused|introduced|broken?)(?: (?:by|in|from|since|of))?:? (?:issue )?#(\d{1,9})\b"
)
# The name of an action, the reason for the release that follows it, and a kind of failure.
SET_ASIDE = "set aside"
# These items of a gate only say again that the work was rejected or not merged.
_REPEATING_ITEMS = ("rejection", "merge")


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
    # When it first went wrong in a way that no later work makes up for.
    failed_at: str = ""
    # When a run first gave up on it. Completing it makes up for that.
    set_aside_at: str = ""
    # It is in review, and only a person can say whether it is good.
    is_in_doubt: bool = False

    @property
    def judged_at(self) -> str:
        """When it counts towards the success rate. Empty while it is under way and nothing has gone wrong."""
        return self.completed_at or self.failed_at or self.set_aside_at

    @property
    def is_a_success(self) -> bool:
        return bool(self.completed_at) and not self.failed_at and not self.is_in_doubt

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
    # Its entries of the audit log, oldest first.
    events: list[audit.Entry] = field(default_factory=list)
    # The last role, other than a reviewer, to claim it or hand it in.
    _author: str = ""
    _claimed_as: str = ""
    _has_hand_in: bool = False
    _is_set_aside: bool = False

    def add_event(self, event: audit.Entry) -> None:
        """Give it the issue's entries of the audit log, oldest first."""
        self.events.append(event)
        action = event["action"]
        at = str(event["at"])
        role = event["role"] if event.get("role") in ROLES else self.role
        merged_at = merge_time(event)

        if action == "claim":
            self._on_claim(role, at)
        elif action == "pass on":
            self._on_hand_in(role, at)
        elif action == "complete":
            self._on_complete(role, at)
        elif merged_at is not None:
            self._on_merge(role, merged_at)
        elif action == "gate":
            self._on_gate(event, role, at)
        elif action == "reject":
            self._on_reject(event, role, at)
        elif action == "merge failed":
            self._on_failed_merge(event, at)
        elif action == "reopen":
            self._on_reopen(event, at)
        elif is_setting_aside(event):
            self._on_set_aside(at)
        elif action == "release" and event.get("why") == claims.DIED:
            self.failures.append(Failure(at, role, "worker died"))
        elif action == "escalate":
            self._on_escalate(role, at)
        elif action == "context":
            self._on_context_file(event, role, at)

    def add_present_state(self) -> None:
        """Call it after the last event. A reopening or a merge takes back what it finds, so no event can say it."""
        issue = self.issue
        if issue.is_dropped and self._author and not self.merged_at:
            self._fail(self._author, issue.closed_at, "closed as not done")
        if issue.status == REVIEW and (issue.changed_tests or issue.set_aside):
            for effort in self._efforts_of(self.role):
                effort.is_in_doubt = True

    def add_bug(self, bug: Issue) -> None:
        """A bug counts only if it was filed after the merge. Every role that had a hand in the work has missed it."""
        if not self.merged_at or bug.created_at < self.merged_at:
            return
        self.bugs.append(bug.number)
        self.failures.append(Failure(bug.created_at, self.role, "bug after merge"))
        for effort in self.efforts.values():
            if effort.completed_at:
                effort.failed_at = effort.failed_at or bug.created_at

    def _on_claim(self, role: str, at: str) -> None:
        self._is_set_aside = False
        self._claimed_as = role
        if role != REVIEWER:
            self._author = role
        for effort in self._efforts_of(role):
            effort.claimed_at = effort.claimed_at or at

    def _on_hand_in(self, role: str, at: str) -> None:
        """It completes the role's effort, whether or not another role follows."""
        if role != REVIEWER or not self._has_hand_in:
            self.role = role
            self._author = role
        self._has_hand_in = True
        _, own = self._efforts_of(role)
        own.completed_at = own.completed_at or at

    def _on_complete(self, role: str, at: str) -> None:
        self._on_hand_in(role, at)
        whole = self.efforts[ALL_ROLES]
        whole.completed_at = whole.completed_at or at

    def _on_merge(self, role: str, merged_at: str) -> None:
        if not self.merged_at or merged_at < self.merged_at:
            self.merged_at = merged_at
        if not self._was_completed():  # it was merged without being handed in
            self._on_complete(role, merged_at)

    def _on_gate(self, event: audit.Entry, role: str, at: str) -> None:
        """A second gate on the same commit is not an attempt."""
        failed = failed_items(event)
        if failed is None:
            return
        attempt = f"{role} {event.get('commit')}"
        efforts = self._efforts_of(role)
        if attempt in self.efforts[ALL_ROLES].attempts:
            return

        for effort in efforts:
            effort.attempts[attempt] = bool(event.get("passed"))
        for name in failed:
            # Items whose names differ only in a number are one kind of failure.
            kind = re.sub(r"\d+", "N", name)
            self.failures.append(Failure(at, role, kind))

    def _on_reject(self, event: audit.Entry, role: str, at: str) -> None:
        author = self._author_of(event.get("commit"))
        self._send_back(author)
        self._fail(author, at, "rejected in review")
        if is_by_the_reviewer_role(event):
            _, review = self._efforts_of(role)
            review.completed_at = review.completed_at or at

    def _author_of(self, commit: object) -> str:
        for hand_in in self.issue.hand_ins:
            if hand_in.commit == commit and hand_in.role in ROLES and hand_in.role != REVIEWER:
                return hand_in.role
        return self._author or self.role

    def _on_failed_merge(self, event: audit.Entry, at: str) -> None:
        if event.get("conflicts"):
            self._send_back(self.role)
            self._fail(self.role, at, "merge conflict")
        else:  # the gate that failed on the merge has been counted as the revision
            self._fail(self.role, at, "failed with its base")

    def _on_reopen(self, event: audit.Entry, at: str) -> None:
        if self._was_completed() and event.get("was") not in (OPEN, IN_PROGRESS):
            self._send_back(self.role)
            self._fail(self.role, at, "reopened")

    def _on_set_aside(self, at: str) -> None:
        """It counts once for each claim, because the release of the claim says it too."""
        if self._is_set_aside:
            return
        self._is_set_aside = True
        role = self._claimed_as or self.role
        self.failures.append(Failure(at, role, SET_ASIDE))
        for effort in self._efforts_of(role):
            effort.set_aside_at = effort.set_aside_at or at

    def _on_escalate(self, role: str, at: str) -> None:
        """It counts once, because each clone may record it."""
        if all(failure.kind != "stuck" for failure in self.failures):
            self.failures.append(Failure(at, role, "stuck"))

    def _on_context_file(self, event: audit.Entry, role: str, at: str) -> None:
        tokens = fastjson.count(event.get("tokens"))
        if not tokens:
            return
        for effort in self._efforts_of(role):
            effort.context_files.append(ContextFile(at, tokens))

    def _send_back(self, role: str) -> None:
        for effort in self._efforts_of(role):
            effort.sent_back += 1

    def _fail(self, role: str, at: str, kind: str) -> None:
        """A failure that keeps the issue from being a success."""
        self.failures.append(Failure(at, role, kind))
        for effort in self._efforts_of(role):
            effort.failed_at = effort.failed_at or at

    def _efforts_of(self, role: str) -> list[Effort]:
        """The two efforts that an event counts towards, which are made if need be: the whole, and the role's."""
        for key in (ALL_ROLES, role):
            if key not in self.efforts:
                self.efforts[key] = Effort()
        return [self.efforts[ALL_ROLES], self.efforts[role]]

    def _was_completed(self) -> bool:
        return ALL_ROLES in self.efforts and bool(self.efforts[ALL_ROLES].completed_at)


def is_setting_aside(event: audit.Entry) -> bool:
    """Release 0.1.0 records only the release of the claim."""
    return SET_ASIDE in (event["action"], event.get("why"))


def is_by_the_reviewer_role(rejection: audit.Entry) -> bool:
    """Any other rejection names the role that has the issue. A run's own reviewer is an agent, and not a role."""
    return rejection.get("role") == REVIEWER and rejection.get("agent") != REVIEWER


def failed_items(gate: audit.Entry) -> list[str] | None:
    """None if the gate judged nothing new: the work was not committed, or only what had sent it back still held."""
    failed = [name for name, state in fastjson.mapping(gate.get("items")).items() if state == FAILED]
    own = [name for name in failed if name not in _REPEATING_ITEMS]
    if "committed" in failed or (failed and not own):
        return None
    return own


def merge_time(event: audit.Entry) -> str | None:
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
    for history in by_uid.values():
        history.add_present_state()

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
