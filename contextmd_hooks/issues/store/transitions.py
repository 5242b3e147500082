"""An issue's life, as one table. It does no I/O, and no other file assigns the fields in `FIELDS`.

    status        meaning
    open          Nobody has it. `Snapshot.is_ready` says whether a run may take it.
    in_progress   Someone has claimed it for one of its roles.
    review        Its last role has handed it in, and it waits to be merged.
    closed        It is done, or was dropped.

Why an open issue has come back is not a status, because release 0.1.0 shares the store and knows only these four.
It is a comment with a notice.
"""

from __future__ import annotations

from ...core import clock
from .model import CLOSED, IN_PROGRESS, OPEN, REVIEW, Claim, Issue

FIELDS = ("status", "claim", "role", "closed_at", "dropped_at", "closed_with", "awaiting_merge", "set_aside")

# Triggers
CLAIMED = "claimed"
RELEASED = "released"  # its worker has stopped, asked a question or died, and handed nothing in
SET_ASIDE = "set aside"  # a run has given up on it
PASSED_ON = "passed on"  # a role other than the last has handed in its work
HANDED_IN = "handed in"  # the last role has
LEFT_FOR_A_PERSON = "left for a person"  # no run is to merge it
REJECTED = "rejected"
MERGE_FAILED = "merge failed"  # it conflicts with its base, or fails its gate together with it
PART_MERGED = "part merged"  # the base has its documents, but its engineer or its children are not done
FINISHED = "finished"  # the base has its work, its children are closed, or a person says that it is done
DROPPED = "dropped"  # it was closed without its work
REOPENED = "reopened"

# From each status, where each trigger leads. A trigger that is not listed changes nothing.
# fmt: off
TRANSITIONS = {
    OPEN: {
        CLAIMED: IN_PROGRESS, RELEASED: OPEN, SET_ASIDE: OPEN,
        PASSED_ON: OPEN, HANDED_IN: REVIEW, REJECTED: OPEN,
        PART_MERGED: OPEN, FINISHED: CLOSED, DROPPED: CLOSED, REOPENED: OPEN,
    },
    IN_PROGRESS: {
        CLAIMED: IN_PROGRESS, RELEASED: OPEN, SET_ASIDE: IN_PROGRESS,
        PASSED_ON: OPEN, HANDED_IN: REVIEW, REJECTED: OPEN,
        PART_MERGED: OPEN, FINISHED: CLOSED, DROPPED: CLOSED, REOPENED: OPEN,
    },
    REVIEW: {
        CLAIMED: IN_PROGRESS, SET_ASIDE: REVIEW, LEFT_FOR_A_PERSON: REVIEW,
        PASSED_ON: OPEN, HANDED_IN: REVIEW, REJECTED: OPEN, MERGE_FAILED: OPEN,
        PART_MERGED: OPEN, FINISHED: CLOSED, DROPPED: CLOSED, REOPENED: OPEN,
    },
    CLOSED: {
        FINISHED: CLOSED, REOPENED: OPEN,
    },
}
# fmt: on

# After a failed merge, and while a worker mends that, the run's wish to merge it stands.
_STILL_AWAITS_MERGE = (CLAIMED, RELEASED, SET_ASIDE, MERGE_FAILED, HANDED_IN)
_STILL_SET_ASIDE = (RELEASED,)


def allows(issue: Issue, trigger: str) -> bool:
    return trigger in TRANSITIONS.get(issue.status, {})


def apply(issue: Issue, trigger: str, role: str = "") -> None:
    """Move the issue. `role` is the one that has it from now on, if that changes."""
    if not allows(issue, trigger):
        return
    issue.status = TRANSITIONS[issue.status][trigger]
    issue.role = role or issue.role
    if issue.status != IN_PROGRESS:
        issue.claim = None
    if trigger not in _STILL_AWAITS_MERGE:
        issue.awaiting_merge = False
    if trigger not in _STILL_SET_ASIDE:
        issue.set_aside = ""
    issue.closed_at = (issue.closed_at or clock.stamp()) if issue.status == CLOSED else ""
    issue.dropped_at = issue.closed_at if trigger == DROPPED else ""


def claim(issue: Issue, new_claim: Claim, role: str) -> None:
    apply(issue, CLAIMED, role)
    issue.claim = new_claim


def set_aside(issue: Issue, log_path: str) -> None:
    if allows(issue, SET_ASIDE):
        apply(issue, SET_ASIDE)
        issue.set_aside = log_path


def hand_in(issue: Issue, role: str, to_merge: bool) -> None:
    apply(issue, HANDED_IN, role)
    issue.awaiting_merge = to_merge


def close(issue: Issue, *, is_done: bool, at: str = "") -> None:
    """`at` is when it happened, if that was not now."""
    trigger = FINISHED if is_done else DROPPED
    if at and issue.status != CLOSED:
        issue.closed_at = at
    issue.closed_with = ""
    apply(issue, trigger)


def as_closed(*, is_done: bool) -> dict[str, str]:
    """The fields of a new issue that is closed from the start."""
    now = clock.stamp()
    return {"status": CLOSED, "closed_at": now, "dropped_at": "" if is_done else now}


def close_with_children(issue: Issue, children_digest: str, *, is_done: bool) -> None:
    close(issue, is_done=is_done)
    issue.closed_with = children_digest


def reopen_for_a_child(issue: Issue) -> None:
    apply(issue, REOPENED)
    issue.closed_with = ""
