"""Taking in "changes requested" on an issue's pull request, as a rejection of the work that was reviewed.

Reviews are asked for at every pull, because a merge relies on them and no list says which have changed.
"""

from __future__ import annotations

from typing import NamedTuple

from ...core import text
from ..sharing.outcome import Outcome
from ..store import notices, texts
from ..store.model import OPEN, REVIEW, Issue
from ..store.store import Draft, Snapshot
from ..store.stored import derived_id
from .api import GitHub, Refused
from .data import LineComment, RemotePull, RemoteReview
from .trust import Trust

_CHANGES_REQUESTED = "CHANGES_REQUESTED"
# Either ends its author's earlier requests. An approval that a later push has outdated is listed as dismissed.
_WITHDRAWALS = ("APPROVED", "DISMISSED")
# A worker that has begun would not hear of a review, so for its issue the review waits until the hand-in.
_CAN_BE_SENT_BACK = (REVIEW, OPEN)
_LONGEST_FEEDBACK = texts.MAX_BODY // 2


class _Request(NamedTuple):
    """A request for changes by someone with write access."""

    issue_uid: str
    pull_number: int
    review: RemoteReview
    line_comments: list[LineComment]


class Reviews:
    """`read` asks GitHub, so that the store is not locked meanwhile. `take` changes a draft."""

    def __init__(self, github: GitHub, trust: Trust) -> None:
        self._github = github
        self._trust = trust
        self._requests: list[_Request] = []
        # The pull requests that were found by their branch, by the issue's uid.
        self.found_pulls: dict[str, RemotePull] = {}

    def read(self, snapshot: Snapshot, outcome: Outcome) -> None:
        for issue in snapshot.all():
            try:
                pull_number = self._pull_number(issue)
                if pull_number:
                    self._read_pull(issue, pull_number)
            except Refused as refusal:
                outcome.problems.append(f"the reviews of issue {issue.number} cannot be read. {refusal.fact}")
                outcome.reviews_not_read.append(issue.number)

    def _pull_number(self, issue: Issue) -> int:
        """The pull request whose reviews matter now; 0 if there is none."""
        link = issue.github
        if link is None or issue.status not in _CAN_BE_SENT_BACK:
            return 0
        if issue.status == OPEN:
            return 0 if issue.is_merged else link.pull_request
        return link.pull_request or self._find_pull(issue)

    def _find_pull(self, issue: Issue) -> int:
        """A hand-in forgets the pull request, and a person may have opened one."""
        for item in self._github.get("pulls", head=f"{self._github.owner}:{issue.branch}", state="all"):
            pull = RemotePull.model_validate(item)
            if pull.state == "open" or pull.head.sha == issue.head:
                self.found_pulls[issue.uid] = pull
                return pull.number
        return 0

    def _read_pull(self, issue: Issue, pull_number: int) -> None:
        listed = [RemoteReview.model_validate(item) for item in self._github.pages(f"pulls/{pull_number}/reviews")]
        new = [review for review in _standing(listed) if not _is_taken(issue, review)]
        trusted = [review for review in new if self._trust.is_trusted(review)]
        if not trusted:
            return
        # The list for a single review gives places in the diff, and this one gives lines.
        comments = [LineComment.model_validate(item) for item in self._github.pages(f"pulls/{pull_number}/comments")]
        for review in trusted:
            its_own = [comment for comment in comments if comment.pull_request_review_id == review.id]
            line_comments = [comment for comment in its_own if self._trust.is_trusted(comment)]
            self._requests.append(_Request(issue.uid, pull_number, review, line_comments))

    def take(self, draft: Draft, outcome: Outcome) -> None:
        for request in self._requests:
            issue = draft.by_uid(request.issue_uid)
            if issue and _applies(request.review, issue):
                _reject(draft, issue, request)
                outcome.github_pulled.append(issue.number)


def _standing(reviews: list[RemoteReview]) -> list[RemoteReview]:
    """The requests for changes that have not been withdrawn. GitHub lists reviews oldest first."""
    standing: list[RemoteReview] = []
    for review in reviews:
        if review.state == _CHANGES_REQUESTED:
            standing.append(review)
        elif review.state in _WITHDRAWALS:
            standing = [earlier for earlier in standing if earlier.author != review.author]
    return standing


def _comment_id(review: RemoteReview) -> str:
    return derived_id("github review", review.node_id)


def _is_taken(issue: Issue, review: RemoteReview) -> bool:
    comment_id = _comment_id(review)
    return any(comment.id == comment_id for comment in issue.comments)


def _applies(review: RemoteReview, issue: Issue) -> bool:
    if issue.status not in _CAN_BE_SENT_BACK or _is_taken(issue, review):
        return False
    merged_at = issue.github.merged_at if issue.github else ""
    was_merged_all_the_same = bool(merged_at) and merged_at >= (review.submitted_at or "")
    return not was_merged_all_the_same


def _reject(draft: Draft, issue: Issue, request: _Request) -> None:
    """It is the reviewed commit that is turned down, so later work that already meets the review can come back."""
    review = request.review
    commit = review.commit_id or issue.head
    comment = notices.rejection(draft, issue, commit, _feedback(issue, request))
    comment.id = _comment_id(review)
    comment.author = review.author
    comment.agent = ""
    # GitHub has it already. A review's id as `github_id` could be mistaken for a comment's.
    comment.refused = True
    notices.reject(draft, issue, comment, by=review.author, synced_by=draft.repo.user, pull_request=request.pull_number)


def _feedback(issue: Issue, request: _Request) -> str:
    review = request.review
    parts = [review.text] if review.text else []
    parts += [f"{_place(comment)}: {comment.text}" for comment in request.line_comments]
    if not parts:
        parts.append(f"Changes were requested on pull request {request.pull_number}, with no reason given.")
    if review.commit_id and review.commit_id != issue.head:
        parts.append(f"This review is of {review.commit_id[:12]}, and the work last handed in is {issue.head[:12]}.")
    return text.clip("\n\n".join(parts), _LONGEST_FEEDBACK)


def _place(comment: LineComment) -> str:
    """The original lines are those of the commit that was reviewed. A comment on a whole file has none."""
    last = comment.original_line or comment.line
    if not last:
        return comment.path
    lines = f"{comment.original_start_line}-{last}" if comment.original_start_line else str(last)
    if comment.side == "LEFT":
        return f"{comment.path}:{lines} (before the change)"
    return f"{comment.path}:{lines}"
