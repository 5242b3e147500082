"""What a worker must hear first of an issue that has come back: feedback, a failed merge, an answer."""

from __future__ import annotations

from ...core import text
from ..store.comments import FAILED_MERGE, QUESTION, REJECTION, REOPENING, Comment
from ..store.model import Issue


def for_the_worker(issue: Issue) -> str:
    parts = []
    rejections = [comment for comment in issue.standing_notices if comment.kind == REJECTION]
    if rejections:
        parts.append(text.prompt("issue-rejected", feedback=_quoted(rejections[::-1])))
    reopening = issue.standing(REOPENING)
    if reopening:
        parts.append(text.prompt("issue-reopened", reason=_quoted([reopening])))
    failed_merge = issue.standing(FAILED_MERGE)
    if failed_merge:
        parts.append(text.prompt("issue-merge-failed", reason=failed_merge.words))

    question = issue.standing(QUESTION)
    if question and question.notice:
        answers = [comment for comment in issue.comments if comment.is_by_the_team][question.notice.comments_seen :]
        if answers:  # it is the latest news, and may settle a rejection's feedback
            parts.insert(
                0, text.prompt("issue-answered", question=text.tail(question.words, 600), answer=_quoted(answers))
            )
    return "\n\n".join(parts)


def _quoted(comments: list[Comment]) -> str:
    return "\n\n".join(f"From {comment.signature}:\n{comment.words}" for comment in comments)
