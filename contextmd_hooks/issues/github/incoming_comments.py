"""Taking GitHub's comments into a draft of the store."""

from __future__ import annotations

from ..sharing.outcome import Outcome
from ..store.comments import Comment
from ..store.model import Issue
from ..store.store import Draft
from ..store.stored import derived_id
from .data import RemoteComment, about_secrets
from .trust import Trust

# In characters for each issue. Outsiders have an allowance of their own, so they cannot use up the team's.
_TEAM_ALLOWANCE = 500_000
_OUTSIDERS_ALLOWANCE = 100_000
# What a comment's other fields count for.
_COMMENT_OVERHEAD = 200


class CommentIntake:
    def __init__(self, draft: Draft, trust: Trust, outcome: Outcome) -> None:
        self._draft = draft
        self._trust = trust
        self._outcome = outcome

    def take(self, issue: Issue, remote: RemoteComment, only_ours: bool) -> None:
        """With `only_ours`, do no more than recognise a comment that we sent."""
        marker = self._trusted_marker(remote)
        known = _known_copy(issue, remote)
        if known:
            if not only_ours and known.body.strip() != remote.text:
                self._edit(issue, known, remote)
            return
        ours = _sent_but_unlinked(issue, marker)
        if ours:
            ours.github_id = remote.id
            self._draft.put(issue, "github", fields=["comments"])
        elif not only_ours:
            self._add(issue, remote, marker)

    def _trusted_marker(self, remote: RemoteComment) -> str:
        """Anyone can type a marker, so an outsider's counts for nothing."""
        if remote.marker and self._trust.is_trusted(remote):
            return remote.marker
        return ""

    def _edit(self, issue: Issue, comment: Comment, remote: RemoteComment) -> None:
        if comment.trusted or _has_room(issue, remote.text, trusted=False, replacing=comment):
            comment.body = remote.text
            self._record(issue, remote)

    def _add(self, issue: Issue, remote: RemoteComment, marker: str) -> None:
        trusted = self._trust.is_trusted(remote)
        if not _has_room(issue, remote.text, trusted):
            if trusted:  # an outsider must not be able to make a sync fail
                self._outcome.problems.append(f"issue {issue.number} has too many comments to take in more")
            return
        comment = Comment(
            id=_id_for(issue, remote, marker),
            author=remote.author,
            at=remote.created_at,
            body=remote.text,
            trusted=trusted,
            github_id=remote.id,
        )
        issue.comments = sorted([*issue.comments, comment], key=lambda each: each.at)
        if trusted:  # an outsider must not be able to make stuck work look alive
            issue.activity_at = max(issue.activity_at, remote.created_at)
        self._record(issue, remote)

    def _record(self, issue: Issue, remote: RemoteComment) -> None:
        self._outcome.secrets += about_secrets(remote.original_text, f"a comment on issue {issue.number}")
        self._outcome.github_pulled.append(issue.number)
        self._draft.put(issue, "comment", github=remote.id)


def _known_copy(issue: Issue, remote: RemoteComment) -> Comment | None:
    for comment in issue.comments:
        if comment.github_id == remote.id:
            return comment
    return None


def _sent_but_unlinked(issue: Issue, marker: str) -> Comment | None:
    """Our own comment, if we posted it and never heard the answer."""
    for comment in issue.comments:
        if not comment.github_id and comment.id == marker:
            return comment
    return None


def _id_for(issue: Issue, remote: RemoteComment, marker: str) -> str:
    """A marker that we do not know is another clone's comment, which will arrive under that id."""
    if marker and not any(comment.id == marker for comment in issue.comments):
        return marker
    return derived_id("github", remote.node_id)


def _has_room(issue: Issue, text: str, trusted: bool, replacing: Comment | None = None) -> bool:
    allowance = _TEAM_ALLOWANCE if trusted else _OUTSIDERS_ALLOWANCE
    used = 0
    for comment in issue.comments:
        if comment.trusted == trusted and comment is not replacing:
            used += len(comment.body) + _COMMENT_OVERHEAD
    return used + len(text) <= allowance
