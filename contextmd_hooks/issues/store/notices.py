"""The comments that send an issue back or hold it: a rejection, a failed merge, a question, a reopening.

They are comments so that every release merges them without loss, shows them, and gives them to a worker.
"""

from __future__ import annotations

from ...core import clock, text
from . import changes, roles, transitions
from .comments import FAILED_MERGE, QUESTION, REJECTION, REOPENING, WITHDRAWAL, WORKER, Comment, Notice
from .model import Issue
from .store import Draft
from .texts import checked_text, cleaned

_LONGEST_QUESTION = 6000
_MOST_FILES = 100


def rejection(draft: Draft, issue: Issue, commit: str, feedback: str, agent: str = "", role: str = "") -> Comment:
    """A comment that turns `commit` down. The caller may change its author, and then gives it to `reject`.

    By default it goes to the role that did the work.
    """
    notice = Notice(kind=REJECTION, role=role or roles.author_of(issue, commit))
    _identify(draft, issue, notice, commit)
    heading = f"The work at {commit[:12]} is rejected." if commit else "The work in progress is rejected."
    return _comment(draft, heading, feedback, notice, agent)


def _identify(draft: Draft, issue: Issue, notice: Notice, commit: str) -> None:
    notice.commit = commit
    notice.tree = draft.repo.git.resolve(f"{commit}^{{tree}}")
    if not notice.tree and issue.gate and issue.gate.commit == commit:
        notice.tree = issue.gate.tree  # this clone has not fetched the work
    notice.patch_id = changes.patch_id(draft.repo, issue, commit)


def identify_rejected_work(draft: Draft, issue: Issue, commit: str) -> Issue:
    """Complete the rejections that were made of work in progress, which only this clone has."""
    for comment in issue.standing_notices:
        if commit and comment.notice and comment.kind == REJECTION and not comment.commit:
            _identify(draft, issue, comment.notice, commit)
            draft.put(issue, "identify", commit=commit)
    return issue


def reject(draft: Draft, issue: Issue, comment: Comment, **facts: object) -> Issue:
    """Open the issue again for the role that is to mend it."""
    transitions.apply(issue, transitions.REJECTED, comment.notice.role if comment.notice else "")
    return record_rejection(draft, issue, comment, **facts)


def record_rejection(draft: Draft, issue: Issue, comment: Comment, **facts: object) -> Issue:
    """As `reject`, but whoever has the issue keeps it."""
    return _add(draft, issue, comment, "reject", commit=comment.commit, **facts)


def withdraw(draft: Draft, issue: Issue, rejections: list[Comment], reason: str) -> Issue:
    notice = Notice(kind=WITHDRAWAL, withdraws=[comment.id for comment in rejections])
    words = f"The work may be handed in as it is. {reason}"
    return _add(draft, issue, _comment(draft, "The rejection is withdrawn.", words, notice), "withdraw")


def explain_reopening(draft: Draft, issue: Issue, reason: str) -> Issue:
    notice = Notice(kind=REOPENING, commit=issue.certificate.commit if issue.certificate else "")
    return _add(draft, issue, _comment(draft, "This is open again.", reason, notice), "comment")


def fail_merge(draft: Draft, issue: Issue, reason: str, conflicts: list[str]) -> Issue:
    base_commit = draft.repo.base_of(issue).tip
    notice = Notice(kind=FAILED_MERGE, commit=issue.head, base_commit=base_commit, files=conflicts[:_MOST_FILES])
    comment = _comment(draft, f"The work at {issue.head[:12]} was not merged.", reason, notice)
    transitions.apply(issue, transitions.MERGE_FAILED, roles.author_of(issue, issue.head))
    return _add(draft, issue, comment, "merge failed", commit=issue.head, conflicts=len(conflicts))


def ask(draft: Draft, issue: Issue, question: str, comments_seen: int) -> Issue:
    """`comments_seen` is how many comments by people the worker had."""
    heading = f"The {issue.effective_role} has a question. Any comment here answers it."
    notice = Notice(kind=QUESTION, comments_seen=comments_seen)
    comment = _comment(draft, heading, text.tail(cleaned(question), _LONGEST_QUESTION), notice, WORKER)
    return _add(draft, issue, comment, "ask")


def _comment(draft: Draft, heading: str, words: str, notice: Notice, agent: str = "") -> Comment:
    body = f"{heading}\n\n{checked_text(words, 'comment').strip()}"
    return Comment(author=draft.repo.user, agent=agent or draft.repo.agent, body=body, notice=notice)


def _add(draft: Draft, issue: Issue, comment: Comment, action: str, **facts: object) -> Issue:
    issue.comments.append(comment)
    issue.activity_at = clock.stamp()
    return draft.put(issue, action, **{"role": issue.effective_role, "agent": comment.agent, **facts})
